"""What partners do every day loads with no person, to exactly the right rows."""

import pytest

from tests.support.exports import daily, day, describe, text
from tests.support.home import ANKARA, IZMIR

KEYS = pytest.mark.parametrize("key", [None, ["id"]], ids=["no key", "a key"])
NAMES = pytest.mark.parametrize("name", ["export.csv", "export_{}.csv"])


def loads_to(home, rows):
    stored = home.sql("select id, booked, amount::int from orders.temiz order by id")
    return (stored, home.problems(), home.disagreements()) == (sorted(rows), [], [])


@KEYS
@NAMES
def test_the_last_thirty_days_in_which_yesterdays_rows_change_their_status(home, key, name):
    def books(today):
        return [(id, on, int(on < day(today))) for id, on, _ in daily(range(today + 1), 2)]

    describe(home, key=key)
    for today in range(29, 32):
        home.deliver(name.format(today), text(books(today)[-60:]))
    assert loads_to(home, books(31)) and home.problems("warn") == []


@KEYS
def test_saturdays_only_pending_row_vanishes(home, key):
    describe(home, key=key)
    saturday, weekdays = (7777, day(9), 1), daily([5, 6, 7, 8, 11, 12], 3)
    home.deliver("monday.csv", text([*weekdays[:-3], saturday]))
    home.deliver("tuesday.csv", text(weekdays[3:]))
    assert loads_to(home, weekdays)


@KEYS
@NAMES
def test_a_month_to_date_export(home, key, name):
    describe(home, key=key)
    for first, today in ((0, 0), (0, 1), (0, 30), (31, 31), (31, 32)):
        home.deliver(name.format(today), text(daily(range(first, today + 1), 2)))
    assert loads_to(home, daily(range(33), 2)) and home.problems("warn") == []


@pytest.mark.parametrize(
    ("key", "name"), [(None, "balance.csv"), (["id"], "balance.csv"), (["id"], "restated.csv")]
)
def test_a_restated_balance_of_one_row(home, key, name):
    describe(home, key=key)
    home.deliver("balance.csv", text([(1, day(3), 100)]))
    home.deliver(name, text([(1, day(3), 90)]))
    assert loads_to(home, [(1, day(3), 90)])


@KEYS
@pytest.mark.parametrize("name", ["march.csv", "march_corrected.csv"])
def test_a_corrected_statement(home, key, name):
    describe(home, key=key)
    rows = daily(range(3))
    home.deliver("march.csv", text(rows))
    home.deliver(name, text(rows := [(0, day(0), 5), *rows[1:]]))
    assert loads_to(home, rows) and home.problems("warn") == []


@pytest.mark.parametrize("kind", ["date", "timestamp"])
def test_a_corrected_file_of_one_day(home, kind):
    describe(home, kind)
    rows = daily([3])
    home.deliver("day.csv", text(rows))
    home.deliver("day.csv", text([(300, day(3), 5), *rows[1:]]))
    assert (home.amounts()[:2], len(home.amounts()), home.survey()) == (["5.00", "1.00"], 10, [])


def test_an_export_goes_on_after_a_column_is_added(home):
    describe(home)
    home.deliver("1.csv", text(daily(range(3))))
    path = home.root / "feeds/orders.yaml"
    path.write_text(path.read_text().replace('"columns": [', '"columns": [{"name": "note"},'))
    wider = text(daily(range(1, 4))).replace("\n", ",x\n").replace("amount,x", "amount,note")
    home.deliver("2.csv", wider)
    assert loads_to(home, daily(range(4)))


def test_a_new_part_of_a_statement(home):
    describe(home, files={"pattern": r"(?P<part>\d+)_.*"})
    home.deliver("0801_a.csv", text(one := daily([7])))
    home.deliver("0802_a.csv", text(other := daily([7], first_id=5000)))
    assert loads_to(home, one + other) and home.problems("warn") == []


def test_a_corrected_file_and_a_new_part_by_name(home):
    home.deliver(IZMIR, amounts=["1"])
    home.deliver("orders_izmir_20260302_corrected.csv", amounts=["2"], first_id=5)
    home.deliver(ANKARA, amounts=["3"], first_id=9)
    assert (home.amounts(), home.survey()) == (["3.00", "2.00"], [])
