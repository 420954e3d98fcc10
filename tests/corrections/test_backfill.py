"""Rebuilding days, and editing a feed that has stored days."""

import shutil
from decimal import Decimal

import duckdb
import pytest

from tests.support.home import ANKARA, IZMIR, ORDERS

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
NEXT_DAY = "orders_izmir_20260303.csv"


@pytest.fixture(params=["from files", "from raw rows"])
def backfill(request, home):
    def rebuild():
        if request.param == "from raw rows":
            shutil.rmtree(home.home.folder("orders", "tamam"), ignore_errors=True)
        home.backfill()

    return rebuild


def tables(home):
    return [
        home.sql(f"from orders.{name} order by all") for name in ("ham", "temiz", "ozet", "rejects")
    ]


def test_a_backfill_gives_the_same_rows_also_where_a_later_correction_failed(home, backfill):
    home.feed(gates={"rejected": {"max": 2}})
    home.deliver(ANKARA, "amount;order_id;customer;note\n1.234,50;7;a;n\n1.234;8;b;\nx;9;c;\n1;2\n")
    home.deliver(IZMIR)
    home.deliver(IZMIR, amounts=["x"] * 3)
    before = tables(home)
    backfill()
    backfill()
    assert tables(home) == before
    assert home.amounts() == ["1234.50", "1234.00", "10.00", "5.00"]


def test_a_newly_declared_column_is_filled_from_what_was_kept(home, backfill):
    home.deliver(IZMIR, "order_id,customer,amount,Kupon No\n1,a,1.00,007\n")
    home.feed(columns=[ID, CUSTOMER, AMOUNT, {"name": "coupon", "aliases": "Kupon No"}])
    assert (home.column("select coupon from orders.temiz"), home.kinds("warn")[-1]) == (
        [None],
        "stale",
    )
    backfill()
    assert home.sql("select coupon, _extra from orders.ham") == [("007", {})]
    assert (home.column("select coupon from orders.temiz"), home.kinds("warn")) == (["007"], [])


def test_a_renamed_column_keeps_its_values(home, backfill):
    home.deliver()
    home.feed(columns=[ID, {"name": "buyer", "aliases": "customer"}, AMOUNT])
    backfill()
    assert home.column("select buyer from orders.temiz") == ["c1", "c2"]
    assert "customer" not in [name for name, *_ in home.sql("describe orders.temiz")]


def test_a_part_that_now_fails_keeps_its_rows_until_it_passes_again(home, backfill):
    home.deliver()
    home.feed(columns=[ID, CUSTOMER, AMOUNT | {"min": 6}])
    backfill()
    assert (home.amounts(), home.kinds()) == (["10.00", "5.00"], ["check"])
    assert home.column("select code from orders.rejects") == ["below_min"]
    home.feed(columns=[ID, CUSTOMER, AMOUNT, {"name": "absent"}])
    backfill()
    assert (home.amounts(), home.kinds()) == (["10.00", "5.00"], ["check"])
    home.feed()
    backfill()
    assert (home.amounts(), home.kinds(), home.sql("from orders.rejects")) == (
        ["10.00", "5.00"],
        [],
        [],
    )


@pytest.mark.parametrize(
    ("before", "old", "after", "new"),
    [
        ({"scale": 3}, "1.005", {"scale": 2}, "2.50"),
        ({"scale": 2}, "1.25", {"scale": 4}, "2.1234"),
        ({"scale": 2}, "1.25", {"type": "integer", "scale": None}, "3"),
        ({"type": "integer", "scale": None}, "9007199254740993", {"scale": 2}, "0.10"),
        ({"type": "text", "scale": None}, "007", {"type": "integer", "scale": None}, "8"),
    ],
)
def test_old_days_keep_their_values_when_a_type_changes(home, before, old, after, new):
    home.feed(columns=[ID, CUSTOMER, AMOUNT | before], summary=None)
    home.deliver(amounts=[old])
    home.feed(columns=[ID, CUSTOMER, AMOUNT | after], summary=None)
    home.deliver(NEXT_DAY, amounts=[new])
    stored = home.amounts()
    assert list(map(Decimal, stored)) == [Decimal(old), Decimal(new)]
    assert stored[0] == "007" or old != "007"


def test_a_dropped_column_stays_for_the_days_that_have_it(home):
    home.deliver()
    home.feed(columns=[ID, AMOUNT])
    home.deliver(NEXT_DAY, amounts=["1.00"])
    assert home.column("select customer from orders.temiz order by _day, _line") == [
        "c1",
        "c2",
        None,
    ]


def test_a_comment_makes_no_day_stale(home):
    home.deliver()
    home.write("feeds/orders.yaml", "# A note\n" + (home.root / "feeds/orders.yaml").read_text())
    assert home.problems("warn") == []


def test_a_new_measure_is_computed_from_temiz_alone(home):
    home.deliver()
    home.feed(summary={"measures": {"largest": "max(amount)"}})
    assert home.load("summarise") == []
    assert home.sql("select * exclude (_day) from orders.ozet") == [(Decimal("10.00"),)]


def test_the_tables_exist_before_the_first_file(home):
    names = [f"orders.{name}" for name in ("ham", "temiz", "latest", "ozet", "fields", "rejects")]
    assert [home.sql(f"from {name}") for name in (*names, "inbox.files", "inbox.events")] == [
        []
    ] * 8


def test_an_open_connection_sees_new_and_corrected_days(home):
    home.sql("select 1")
    with duckdb.connect(str(home.home.warehouse), read_only=True) as analyst:
        for name, amount, total in [(IZMIR, "1", 1), (NEXT_DAY, "2", 3), (IZMIR, "5", 7)]:
            home.deliver(name, amounts=[amount])
            assert analyst.sql("select sum(amount) from orders.temiz").fetchall() == [(total,)]


def test_a_newly_declared_path_is_filled_from_what_was_kept(home, backfill):
    home.feed(columns=[ID], summary=None)
    home.deliver(IZMIR, '[{"order_id": 1, "to": {"zip": "01"}}]')
    home.feed(columns=[ID, {"name": "zip", "path": "to/zip", "may_be_absent": True}], summary=None)
    backfill()
    assert home.column("select zip from orders.temiz") == ["01"]
