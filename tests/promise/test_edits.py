"""An edit of the feed file moves rows or shows as stale. It never doubles or loses any."""

import json
import shutil
from datetime import UTC, datetime

import pytest

from tests.support.advice import follow, told
from tests.support.exports import daily, day, describe, hourly, ids, ids_of, text
from tests.support.home import ANKARA, IZMIR, ORDERS, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
WRONG = {"start": "2026-01-01", "files": {"day_format": "%Y%d%m"}}


def by_day(home):
    return home.sql("select strftime(_day, '%m-%d'), amount::int from orders.temiz order by all")


def trials(home):
    report = json.loads(home.cli("check", "orders", "--archive", "--json").stdout)
    return [each["result"] for each in report["metadata"]["deliveries"]]


@pytest.mark.parametrize("kept", [True, False], ids=["from files", "from raw rows"])
def test_day_and_month_are_put_right(home, kept):
    home.feed(**WRONG)
    for amount, digits in enumerate(("0302", "0203", "0301", "0303"), 1):
        home.deliver(f"orders_izmir_2026{digits}.csv", amounts=[amount])
    home.feed(start="2026-01-01")
    assert trials(home) == ["changes", "changes", "changes", "same"]
    assert "Their rows may belong on other days" in told(home, "warn")
    if not kept:
        shutil.rmtree(home.home.folder("orders", "tamam"))
    home.deliver(IZMIR, amounts=[9])
    assert by_day(home) == [("01-03", 3), ("02-03", 2), ("03-02", 9), ("03-03", 4)]
    follow(home, told(home, "warn"), "backfill")
    assert by_day(home) == [("02-03", 2), ("03-01", 3), ("03-02", 9), ("03-03", 4)]
    assert home.column("select revenue::int from orders.ozet order by _day") == [2, 3, 9, 4]
    assert home.survey() == [] and (not kept or home.disagreements() == [])


def test_an_import_moves_unless_its_day_was_given(home):
    home.feed(**WRONG)
    home.cli("import", "orders", home.write(f"old/{IZMIR}", orders([1])))
    home.cli("import", "orders", home.write(f"old/{ANKARA}", orders([2])), "--day", "2026-01-15")
    home.feed(start="2026-01-01")
    home.backfill()
    assert (by_day(home), home.survey()) == ([("01-15", 2), ("03-02", 1)], [])


def test_a_file_that_was_held_under_the_wrong_day_replays_on_the_right_one(home):
    home.feed(**WRONG)
    home.deliver(IZMIR, amounts=["1", "x"])
    home.feed(start="2026-01-01", gates={"rejected": {"max": 1}})
    home.replay()
    assert (by_day(home), home.amounts("ham")) == ([("03-02", 1)], ["1", "x"])


@pytest.mark.parametrize("offset", ["Z", ""], ids=["in UTC", "by the wall clock"])
@pytest.mark.parametrize("kept", [True, False], ids=["from files", "from raw rows"])
def test_the_time_zone_of_timestamps_is_put_right(home, kept, offset):
    def export(first, last):
        return text(hourly(first, last)).replace("Z", offset)

    describe(home, "timestamp")
    home.deliver("1.csv", export(0, 48))
    home.deliver("2.csv", export(22, 72))
    describe(home, "timestamp", timezone="Europe/Istanbul")
    assert trials(home) == ["changes"] * 2 and home.kinds("warn") == ["stale"]
    if not kept:
        shutil.rmtree(home.home.folder("orders", "tamam"))
    home.deliver("2.csv", export(22, 73))
    assert ids(home) == ids(home, "orders.ham") == list(range(73))
    days = "select count(*) from orders.temiz where _day != (booked + interval 3 hour)::date"
    assert (home.column(days), home.survey()) == ([0], [])


def arrive(home, of_march, hour, amount):
    home.clock.moment = datetime(2026, 3, of_march, hour, tzinfo=UTC)
    home.deliver("export.csv", amounts=[amount])


def test_the_time_zone_of_arrivals_is_put_right(home):
    home.feed(files={"pattern": ".+"})
    arrive(home, 2, 22, 1)
    home.feed(files={"pattern": ".+"}, timezone="Europe/Istanbul")
    arrive(home, 2, 23, 2)
    assert by_day(home) == [("03-03", 2)]


@pytest.mark.parametrize("more", [{"on_second_file": "replace"}, {"pattern": "export.*"}])
def test_arrivals_move_with_the_time_zone_whatever_else_is_edited(home, more):
    home.feed(files={"pattern": ".+"})
    arrive(home, 2, 22, 1)
    home.feed(files={"pattern": ".+", **more}, timezone="Europe/Istanbul")
    arrive(home, 2, 23, 2)
    assert by_day(home) == [("03-03", 2)]


def test_a_day_that_a_name_gave_stays_when_the_pattern_drops_it(home):
    home.clock.moment = datetime(2026, 3, 5, 22, tzinfo=UTC)
    home.deliver(IZMIR, amounts=[1])
    home.feed(files={"pattern": ".+"}, timezone="Europe/Istanbul")
    home.backfill()
    assert by_day(home) == [("03-02", 1)]


def test_where_all_history_would_shift_a_new_file_waits_for_the_backfill(home):
    home.feed(files={"pattern": ".+"})
    arrive(home, 2, 6, 1)
    arrive(home, 3, 6, 2)
    home.feed(files={"pattern": ".+", "arrival_offset": "-1d"})
    home.clock.advance(days=1)
    home.drop("export.csv", amounts=[3])
    home.scan()
    (error,) = home.load()
    assert by_day(home) == [("03-02", 1), ("03-03", 2)] and home.kinds() == ["retrying"]
    follow(home, error, "backfill")
    assert (by_day(home), home.survey()) == ([("03-01", 1), ("03-02", 2), ("03-03", 3)], [])


@pytest.mark.parametrize(
    ("verb", "rows"),
    [("dismiss", [("03-02", 1), ("03-03", 2)]), ("replay orders --accept", [("03-03", 2)])],
)
def test_a_move_that_would_put_one_days_file_under_anothers_needs_a_person(home, verb, rows):
    home.feed(files={"pattern": ".+"})
    arrive(home, 2, 22, 1)
    arrive(home, 3, 12, 2)
    home.feed(files={"pattern": ".+"}, timezone="Europe/Istanbul")
    home.backfill()
    assert by_day(home) == [("03-02", 1), ("03-03", 2)]
    assert "which removes 1 row of 2026-03-02" in told(home)
    follow(home, told(home), verb)
    home.backfill()
    assert (by_day(home), home.survey()) == (rows, [])


def test_a_move_brings_no_pruned_day_back(home):
    keys = {"keep": {"tables": "17d"}}
    describe(home, "timestamp", **keys)
    home.deliver("1.csv", text(hourly(0, 72)))
    home.prune()
    describe(home, "timestamp", timezone="Europe/Istanbul", **keys)
    home.backfill()
    assert (ids(home), home.disagreements()) == (list(range(45, 72)), [])


@pytest.mark.parametrize("header", ["amount", "Tutar"])
def test_ozet_waits_for_a_backfill_where_a_part_lacks_a_renamed_column(home, header):
    def send(name, amount, id):
        home.deliver(name, f"order_id,customer,{header}\n{id},c,{amount}\n")

    home.feed(columns=[ID, CUSTOMER, AMOUNT | {"aliases": "Tutar"}])
    send(IZMIR, "100.00", 1)
    net = AMOUNT | {"name": "net", "aliases": header}
    home.feed(columns=[ID, CUSTOMER, net], summary={"measures": {"revenue": "sum(net)"}})
    send(ANKARA, "10.00", 2)
    assert home.sql("from orders.ozet") == [] and "`ozet` waits for a backfill" in told(home)
    follow(home, told(home), "backfill")
    assert (home.column("select revenue::text from orders.ozet"), home.survey()) == (["110.00"], [])


def test_tables_whose_names_differ_only_in_case_are_refused(home):
    table = {"columns": [{"name": "id"}]}
    home.feed(tables={"Lines": table, "lines": table}, columns=None, key=None, summary=None)
    assert 'differs from "Lines" only in letter case' in home.cli("run", code=2).stderr


def test_a_file_that_was_accepted_once_empties_no_day_in_a_later_backfill(home):
    describe(home, start="2026-01-02")
    home.deliver("1.csv", text(first := daily(range(1, 6))))
    home.deliver("2.csv", text([*daily([6]), (7, day(0), 1)]))
    home.replay(2)
    describe(home, start="2026-01-01")
    for _ in range(2):
        home.backfill()
        assert ids(home) == ids_of(first, daily([6]))
    assert "which removes 50 rows of 2026-01-02 to 2026-01-06" in told(home)
    follow(home, told(home), "replay orders --accept")
    assert (ids(home), home.problems()) == ([7, *ids_of(daily([6]))], [])


def test_a_held_file_is_not_settled_by_one_for_the_day_that_it_was_taken_for(home):
    home.feed(**WRONG)
    home.deliver("orders_izmir_20260302.csv", amounts=["x"])
    home.feed(start="2026-01-01")
    home.deliver("orders_izmir_20260203.csv", amounts=["2"])
    assert home.kinds() == ["quarantined"]


def test_rows_are_compared_in_a_renamed_column_too(home):
    describe(home)
    home.deliver("0801.csv", text([(1, day(7), 10)]))
    path = home.root / "feeds/orders.yaml"
    renamed = path.read_text().replace('"amount"', '"net", "aliases": "amount"')
    path.write_text(renamed.replace("sum(amount)", "sum(net)"))
    home.deliver("0802.csv", text([(1, day(7), 20)]))
    assert "has none of them" in told(home)
    home.deliver("0803.csv", text([(1, day(7), 10), (2, day(7), 5)]))
    assert home.states() == ["finished", "quarantined", "finished"]
