"""`fill: down`."""

import random

import pyarrow as pa
import pytest

from inbox_assets.formats.contract import Batch, Fault
from inbox_assets.reading.filling import Filler, filled
from tests.support.home import IZMIR, ORDERS

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
FILLED = [ID, CUSTOMER | {"fill": "down"}, AMOUNT]
TEXT = "order_id,customer,amount\n1,,1\n2,ada,1\n3, ,1\n4,cem,1\n5,,1\n6,,x\n7,,1\n"


def customers(home, layer="temiz"):
    return home.column(f"select customer from orders.{layer} order by _line")


def without_files(home):
    home.tidy(days=1)
    home.prune()
    assert home.files("tamam") == []


def feed(home, columns=FILLED):
    home.feed(columns=columns, gates={"rejected": {"max": 9}}, keep={"tamam": "0s"})


@pytest.mark.parametrize("seed", range(30))
def test_it_is_the_same_wherever_batches_end(seed):
    chance, filler, found, wanted, last = random.Random(seed), Filler(["a"]), [], [], None
    for _ in range(5):
        cells = chance.choices(["x", "y", "", " ", None, "unsplit"], k=chance.randint(1, 5))
        faults = tuple(Fault(n, "ragged_row", "") for n, c in enumerate(cells) if c == "unsplit")
        sent = Batch(pa.array(range(len(cells))), {"a": pa.array(cells, pa.string())}, {}, faults)
        batch = filled(filler.note(sent))
        bad = {fault.row for fault in batch.faults}
        found += ["unsplit" if n in bad else c for n, c in enumerate(batch.cells["a"].to_pylist())]
        for cell in cells:
            last = cell if (cell or "").strip() else last
            wanted.append(last or cell)
    assert found == wanted


def test_ham_keeps_the_cells_as_sent(home):
    feed(home)
    home.deliver(IZMIR, TEXT)
    assert customers(home) == [None, "ada", "ada", "cem", "cem", "cem"]
    assert customers(home, "ham") == ["", "ada", " ", "cem", "", "", ""]
    assert "_above" not in home.column("select column_name from (describe orders.ham)")


def test_nothing_is_carried_past_a_row_that_cannot_be_read(home):
    feed(home)
    home.deliver(IZMIR, "order_id,customer,amount\n1,ada,1\n2,cem,1,9,9\n3,,1\n4,ece,1\n5,,1\n")
    assert customers(home) == ["ada", "ece", "ece"]
    assert home.column("select code from orders.rejects") == ["ragged_row", "nothing_above"]


def test_an_erasure_takes_the_filled_rows_and_a_backfill_gives_them_to_nobody_else(home):
    feed(home)
    home.deliver(IZMIR, TEXT)
    home.erase("customer", "cem")
    home.erase("order_id", "2")
    home.run()
    home.backfill()
    assert home.sql("select order_id, customer from orders.temiz") == [(1, None), (3, "ada")]
    assert "cem" not in home.stored_text() and home.disagreements() == []


def test_it_can_be_switched_on_and_off_after_the_file_is_gone(home):
    feed(home, ORDERS["columns"])
    home.deliver(IZMIR, TEXT)
    without_files(home)
    for columns, third in ((FILLED, "ada"), (ORDERS["columns"], None)):
        feed(home, columns)
        home.backfill()
        assert customers(home)[2] == third


def test_it_is_not_guessed_from_rows_with_gaps(home):
    feed(home, ORDERS["columns"])
    home.deliver(IZMIR, TEXT)
    home.erase("customer", "cem")
    home.run()
    feed(home)
    home.backfill()
    assert "needs all its rows in their order" in home.reason()
    assert customers(home) == [None, "ada", None, None, None]
