"""An erasure by a value that `ham` does not hold."""

import json

import pytest

from inbox_assets.errors import ConfigError
from tests.support.home import IZMIR, ORDERS, day, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
MAIL = {"name": "mail", "sql": "customer || '@shop'"}
LENIENT = {"rejected": {"max": 1}}


@pytest.mark.parametrize(
    ("keys", "column", "value"),
    [
        ({"derived": [MAIL]}, "mail", "ada@shop"),
        ({"derived": [MAIL]}, "customer", "ada"),
        (
            {"columns": [ID, AMOUNT, CUSTOMER | {"map": {"ada": "p-1", "cem": "p-2"}}]},
            "customer",
            "p-1",
        ),
    ],
)
def test_it_reaches_good_rejected_held_back_and_later_rows(home, keys, column, value):
    def send(number, *rows):
        records = [dict(zip(("order_id", "customer", "amount"), row, strict=True)) for row in rows]
        # All on one line.
        home.deliver(day(number), json.dumps(records))

    home.feed(gates=LENIENT, **keys)
    send(2, (1, "cem", 1), (2, "ada", 2), (3, "ada", "x"))
    send(3, (1, "ada", "x"), (2, "cem", "x"))
    home.erase(column, value, unloaded=True)
    send(4, (1, "ada", 4), (2, "cem", 5))
    assert "ada" not in home.stored_text() and value not in home.stored_text()
    assert home.amounts("ham") == ["1", "x", "5"]
    assert home.everywhere() == [] and home.disagreements() == []
    home.backfill()
    assert home.amounts() == ["1.00", "5.00"]


def test_it_is_refused_while_days_lack_the_column(home):
    home.deliver()
    home.feed(derived=[MAIL])
    with pytest.raises(ConfigError, match="inbox-assets backfill orders"):
        home.erase("mail", "c1@shop")
    home.backfill()
    home.erase("mail", "c1@shop")
    home.run()
    assert home.amounts("ham") == ["5.00"]


@pytest.mark.parametrize(("column", "left"), [("customer", [(None,)] * 2), ("holder", [])])
def test_a_column_that_is_derived_from_a_field_goes_with_it(home, column, left):
    home.feed(fields={"name": "^Holder (.+)"}, derived=[{"name": "holder", "sql": "fields.name"}])
    home.deliver(IZMIR, "Holder ada\n" + orders([1]))
    home.erase(column, "ada")
    home.deliver(day(3), "Holder ada\n" + orders([2]))
    assert home.sql("select holder from orders.temiz") == left
    assert "ada" not in home.stored_text()
