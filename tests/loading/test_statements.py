"""Files that cover several days, fields, and control totals."""

import io
import itertools
import os
import shutil
import zipfile

import pytest

from inbox_assets.warehouse import spool

BANK = {
    "files": {"pattern": r".*\.csv", "day_from": "on"},
    "columns": [{"name": "on", "type": "date"}, {"name": "amount", "type": "decimal"}],
    "key": None,
    "fields": {
        "opening": {"pattern": "^Devir;(.+)", "type": "decimal"},
        "closing": {"pattern": "^Bakiye;(.+)", "type": "decimal"},
    },
    "gates": {"totals": ["opening + sum(amount) = closing", "opening = previous.closing"]},
}


def statement(opening, moves, closing=None):
    closing = opening + sum(amount for _, amount in moves) if closing is None else closing
    rows = "".join(f"{day:02}.03.2026;{amount},00\n" for day, amount in moves)
    return f"Devir;{opening},00\non;amount\n{rows}Bakiye;{closing},00\n".replace(
        ".03.2026", " Mar 2026"
    )


def by_day(home):
    return home.sql("select day(_day), revenue::int from orders.ozet order by 1")


@pytest.fixture
def bank(home):
    home.feed(**BANK)
    return home


@pytest.mark.parametrize("spilled", [False, True], ids=["in memory", "on disk"])
def test_each_row_goes_to_its_day_and_an_overlap_doubles_none(bank, monkeypatch, spilled):
    if spilled:
        monkeypatch.setattr(spool, "ROW_GROUP_BYTES", 1)
    bank.deliver("a.csv", statement(100, [(6, 1), (8, 2), (9, 3)]))
    bank.deliver("b.csv", statement(101, [(8, 2), (9, 3), (9, 4), (10, 5)]))
    expected = [(6, 1), (7, None), (8, 2), (9, 7), (10, 5)]
    assert (by_day(bank), bank.disagreements()) == (expected, [])
    assert bank.sql("select _file, closing::int from orders.fields order by 1") == [
        ("a.csv", 106),
        ("b.csv", 115),
    ]
    shutil.rmtree(bank.home.folder("orders", "tamam"))
    bank.backfill()
    assert (by_day(bank), bank.problems()) == (expected, [])


def test_a_statement_loads_on_all_of_its_days_or_on_none(bank):
    bank.deliver("a.csv", statement(100, [(6, 1), (7, 2)], closing=104))
    assert by_day(bank) == []
    assert "the left side is 1.00 less" in bank.reason()
    bank.deliver("a.csv", statement(100, [(6, 1), (7, 3)]))
    assert (by_day(bank), bank.problems()) == ([(6, 1), (7, 3)], [])


def test_a_statement_must_continue_the_one_before(bank):
    bank.deliver("1.csv", statement(100, [(2, 1)]))
    bank.deliver("3.csv", statement(103, [(4, 3)]))
    assert "opening = previous.closing" in bank.reason()
    bank.deliver("2.csv", statement(101, [(3, 2)]))
    bank.replay()
    assert (by_day(bank), bank.problems()) == ([(2, 1), (3, 2), (4, 3)], [])


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_statements_that_wait_together_load_in_any_order(bank, order):
    for position, index in enumerate(order):
        path = bank.drop(f"{index}.csv", statement(100 + index, [(2 + index, 1)]))
        os.utime(path, (1e9 + position,) * 2)
    bank.run()
    assert bank.states() == ["finished"] * 4


def test_the_same_statement_on_a_later_day_is_a_plain_duplicate(bank):
    bank.deliver("a.csv", statement(100, [(2, 1)]))
    bank.clock.advance(days=1)
    bank.deliver("b.csv", statement(100, [(2, 1)]))
    assert (bank.states(), bank.problems()) == (["finished", "skipped"], [])


def test_a_statement_with_no_movements_adds_up(bank):
    bank.deliver("a.csv", statement(100, []))
    assert bank.states() == ["finished"]


def test_a_cut_statement_lacks_its_closing_balance(bank):
    bank.deliver("a.csv", statement(100, [(2, 1)]).rpartition("Bakiye")[0])
    assert 'field "closing" was not found' in bank.reason()


def test_a_row_with_no_usable_day_is_rejected_and_kept(bank):
    bank.feed(**BANK | {"fields": None, "gates": {"rejected": {"max": 4}}})
    bank.deliver(
        "a.csv", "on,amount\n2026-03-05,1\n,2\n2026-02-01,3\n2027-01-01,4\nx,5\n2026-03-04,6\n"
    )
    assert bank.sql("select day(_day), code from orders.rejects order by _line") == [
        (4, "required"),
        (4, "before_start"),
        (4, "future"),
        (4, "not_a_date"),
    ]
    assert (len(bank.amounts("ham")), bank.disagreements()) == (6, [])


@pytest.mark.parametrize(("stated", "state"), [("2;15.00", "finished"), ("3;15.00", "quarantined")])
def test_a_control_file_states_the_totals(home, stated, state):
    columns = [{"name": "records", "type": "integer"}, {"name": "total", "type": "decimal"}]
    companion = {"name": "{stem}.ctl", "columns": columns}
    home.feed(
        files={"companion": companion},
        gates={"totals": ["count(*) = records", "sum(amount) = total"]},
    )
    home.deliver()
    assert (home.states(), home.kinds()) == ([], ["waiting"])
    home.deliver("orders_izmir_20260302.ctl", f"records;total\n{stated}\n")
    assert (home.states(), len(home.files("tamam" if state == "finished" else "hatali"))) == (
        [state],
        2,
    )


def test_a_field_may_stand_in_the_companion(home):
    fields = {"records": {"pattern": r"^ROWS=(\d+)", "type": "integer"}}
    home.feed(files={"companion": ".done"}, fields=fields, gates={"totals": "count(*) = records"})
    home.drop("orders_izmir_20260302.csv.done", "ROWS=2\r\n")
    home.deliver()
    assert home.column("select records from orders.fields") == [2]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"export/{name}.csv", text)
    return buffer.getvalue()


def test_a_zips_members_may_be_one_table(home):
    head = "order_id,customer,amount\n"
    home.feed(gates={"rejected": {"max": 1}})
    home.deliver(
        content=zipped(a=head + "1,a,1\n", b="amount;order_id;customer\n2,50;2;b\n3;1;c\n")
    )
    shutil.rmtree(home.home.folder("orders", "tamam"))
    home.backfill()
    assert home.sql("select split_part(_file, '/', -1), amount::text from orders.temiz") == [
        ("a.csv", "1.00"),
        ("b.csv", "2.50"),
    ]
    assert (
        "line 2 of orders_izmir_20260302.csv/export/a.csv"
        in home.column("select message from orders.rejects")[0]
    )


def test_several_tables_load_together_or_not_at_all(home):
    tables = {
        "head": {"columns": [{"name": "id", "type": "integer"}]},
        "items": {"member": r"lines\.csv", "columns": [{"name": "n", "type": "integer"}]},
    }
    home.feed(tables=tables, columns=None, key=None, summary=None)
    home.deliver(content=zipped(head="id\n1\n", lines="n\n1\n2\n"))
    home.deliver(content=zipped(head="id\n7\n", lines="n\n1\nx\n"))
    home.deliver(content=zipped(head="id\n8\n"))
    assert home.states() == ["finished", "quarantined", "quarantined"]
    assert "no file for the table items" in home.reason()
    assert home.sql("from orders.head_temiz, orders.items_ozet select id, rows") == [(1, 2)]
    assert home.column("select value from orders.items_rejects") == ["x"]
