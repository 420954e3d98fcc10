"""Under `day_from`, a delivery takes other rows' place only on evidence."""

import json
import shutil

import pytest

from inbox_assets.warehouse import spool
from tests.support.advice import follow, told
from tests.support.exports import daily, day, describe, hourly, ids, ids_of, text

ISTANBUL = {"timezone": "Europe/Istanbul"}


def quiet(home):
    return home.survey() == home.disagreements() == []


def test_files_cut_at_another_zones_midnight_keep_every_row(home):
    describe(home, "timestamp", **ISTANBUL)
    for n in range(3):
        home.deliver(f"{n}.csv", text(hourly(24 * n, 24 * n + 24)))
    assert ids(home) == ids(home, "orders.ham") == list(range(72))
    assert home.column("select orders from orders.ozet order by _day") == [21, 24, 24, 3]
    assert quiet(home)


def one_line_of_json(rows):
    return json.dumps([dict(zip(("id", "booked", "amount"), row, strict=True)) for row in rows])


@pytest.mark.parametrize("spilled", [False, True], ids=["in memory", "on disk"])
@pytest.mark.parametrize("spell", [text, one_line_of_json])
def test_a_rolling_export_cut_at_six_has_each_row_once(home, monkeypatch, spell, spilled):
    if spilled:
        monkeypatch.setattr(spool, "ROW_GROUP_BYTES", 1)
    describe(home, "timestamp")
    for n in range(3):
        home.deliver(f"{n}.csv", spell(hourly(24 * n + 6, 24 * n + 78)[::-1]))
    assert ids(home) == ids(home, "orders.ham") == list(range(6, 126))
    assert home.column("select rows_replaced from inbox.files order by delivery") == [0, 48, 48]
    home.backfill()
    home.roll_back(day(63))
    assert ids(home) == ids(home, "orders.ham") == list(range(6, 102))
    shutil.rmtree(home.home.folder("orders", "tamam"))
    home.backfill()
    assert (ids(home), home.survey()) == (list(range(6, 102)), [])


def test_a_rolling_export_within_one_day_keeps_the_rows_before_it(home):
    describe(home, "timestamp")
    home.deliver("export.csv", text(hourly(0, 6)))
    home.deliver("export.csv", text(hourly(3, 9)))
    assert ids(home) == list(range(9))
    assert "counts as a rolling export" in told(home, "warn")


def test_a_corrected_file_also_takes_away_its_first_and_last_row(home):
    describe(home, "timestamp")
    home.deliver("a.csv", text(hourly(8, 18)))
    home.deliver("a.csv", text(hourly(9, 17)))
    assert ids(home) == list(range(9, 17))
    assert "lacks 2 rows of 2026-03-01" in told(home, "warn")
    follow(home, told(home, "warn"), "rollback")
    assert ids(home) == list(range(8, 18))


def test_overlapping_files_that_are_declared_to_add_are_noticed(home):
    describe(home, "timestamp", files={"on_second_file": "add"})
    home.deliver("1.csv", text(hourly(6, 54)))
    home.deliver("2.csv", text(hourly(30, 78)))
    assert "Rows that stand in more than one part" in told(home, "warn")
    home.roll_back(day(60), "2.csv")
    describe(home, "timestamp")
    home.deliver("2.csv", text(hourly(30, 78)))
    assert ids(home) == list(range(6, 78))


def test_the_ledger_holds_no_instant_of_a_personal_column(home):
    booked = {"name": "booked", "type": "timestamp", "personal": True}
    columns = [{"name": "id", "type": "integer"}, booked, {"name": "amount", "type": "decimal"}]
    home.feed(files={"pattern": ".*", "day_from": "booked"}, columns=columns, key=None)
    for n in range(2):
        home.deliver(f"{n}.csv", text(hourly(24 * n + 6, 24 * n + 78)))
    assert ids(home) == list(range(6, 102))
    assert b"1772344800" not in home.home.ledger.read_bytes()


@pytest.mark.parametrize("files", [{}, {"on_second_file": "replace"}])
def test_a_stray_date_is_held_with_its_line_and_the_days_that_it_would_empty(home, files):
    describe(home, files=files)
    home.deliver("all.csv", text(history := daily(range(1, 55))))
    export = daily(range(25, 56))
    home.deliver("last_30.csv", text([*export[:7], (7, day(0), 1), *export[7:]]))
    assert (ids(home), home.kinds()) == (ids_of(history), ["quarantined"])
    assert "240 rows of 2026-01-02 to 2026-01-25" in told(home) and "on line 9" in told(home)
    assert "which removes 540 rows of 2026-01-02 to 2026-02-24" in told(home)
    home.deliver("last_30.csv", text(export))
    assert ids(home) == ids_of(daily(range(1, 56))) and quiet(home)


def test_a_date_that_strays_forward_is_named_too(home):
    describe(home)
    home.deliver("all.csv", text(daily(range(40))))
    home.deliver("again.csv", text([*daily(range(20)), (77, day(30), 1)]))
    assert "Its latest row, on line 202" in told(home)


def test_a_back_dated_row_is_held_with_what_accepting_would_remove(home):
    describe(home)
    home.deliver("1.csv", text(daily([1], 100)))
    home.deliver("2.csv", text(second := [*daily([2], 100), (5000, day(1), 1)]))
    assert "It has 1 row" not in told(home)
    assert "To load it as it is, which removes 100 rows of 2026-01-02:" in told(home)
    follow(home, told(home), "replay orders --accept")
    assert ids(home) == ids_of(second)
    assert home.sql("select rows_replaced, replaced_by from inbox.files order by delivery") == [
        (0, [2]),
        (100, []),
    ]


ONE, OTHER = daily([7]), daily([7], first_id=5000)


@pytest.mark.parametrize(("answer", "files"), [("add", [ONE, OTHER]), ("replace", [OTHER])])
def test_another_accounts_file_for_the_same_date_is_a_question(home, answer, files):
    describe(home)
    home.deliver("Hareketler_0801.csv", text(ONE))
    home.deliver("Hareketler_0802.csv", text(OTHER))
    assert ids(home) == ids_of(ONE)
    assert f"`files.on_second_file: {answer}`" in told(home)
    describe(home, files={"on_second_file": answer})
    follow(home, told(home), "replay orders --failed")
    home.backfill()
    assert ids(home) == ids_of(*files) and quiet(home)


def test_the_question_never_advises_add_where_rows_come_back(home):
    describe(home)
    home.deliver("a.csv", text(ONE))
    home.deliver("b.csv", text([*ONE[:2], *OTHER[2:]]))
    assert "has 2 of them" in told(home) and "on_second_file: add" not in told(home)


@pytest.mark.parametrize(
    ("names", "key"), [(("export.csv",) * 2, None), (("0801.csv", "0802.csv"), ["id"])]
)
def test_where_only_a_name_or_a_row_number_comes_back_it_warns(home, names, key):
    describe(home, key=key)
    for name, amount in zip(names, (1, 2), strict=True):
        home.deliver(name, second := text((n, day(7), amount) for n in range(3)))
    said = told(home, "warn")
    assert "no row came back" in said and "on_second_file: add" in said
    assert ("a name of its own" in said) == (key is None)
    follow(home, said, "rollback")
    describe(home, key=key, files={"on_second_file": "add"})
    home.deliver("0802.csv", second)
    assert sorted(home.amounts()) == ["1.00"] * 3 + ["2.00"] * 3


@pytest.mark.parametrize("others", [[], [(2, day(4), 1), (3, day(5), 1)]])
def test_a_key_that_moves_out_of_the_files_days_is_named_with_both(home, others):
    describe(home, key=["id"])
    home.deliver("a.csv", text([(1, day(3), 1), *others]))
    home.deliver("a.csv", text([*others, (1, day(5), 1)]))
    assert "1 key on 2026-01-06 that an earlier file has on 2026-01-04" in told(home, "warn")
    home.deliver("a.csv", text(whole := [(9, day(3), 1), *others, (1, day(5), 1)]))
    assert ids(home) == ids_of(whole)


def test_a_key_with_the_day_in_it_may_repeat_daily(home):
    describe(home, key=["_day", "id"])
    for n in range(2):
        home.deliver("balance.csv", text([(1, day(n), n)]))
    assert ids(home) == [1, 1] and quiet(home)


def test_the_last_hundred_rows_leave_the_day_that_they_cut_into(home):
    describe(home)
    books = daily(range(14))
    for end in (105, 118, 131):
        home.deliver(f"{end}.csv", text(books[end - 100 : end]))
    assert ids(home) == ids_of(books[5:131]) and quiet(home)
    home.roll_back(day(0))
    assert ids(home) == ids_of(books[18:131])


def test_imported_history_goes_under_the_later_export_that_has_arrived(home):
    describe(home, key=["id"])
    home.deliver("new.csv", text((id, on, 2) for id, on, _ in daily(range(2, 6), 1)))
    home.import_([home.write("old/export.csv", text(daily(range(4), 1)))])
    home.run()
    assert home.amounts() == ["1.00"] * 2 + ["2.00"] * 4 and quiet(home)


def test_an_earlier_file_is_not_put_under_a_later_one_without_evidence(home):
    describe(home)
    home.deliver("0801.csv", text([*ONE, (9, day(7), "x")]))
    home.deliver("0802.csv", text(OTHER))
    assert "counts as the correction of" in told(home, "warn")
    describe(home, gates={"rejected": {"max": 1}})
    home.replay()
    assert "would give way to" in told(home)
    describe(home, gates={"rejected": {"max": 1}}, files={"on_second_file": "add"})
    home.replay()
    assert ids(home) == ids_of(ONE, OTHER)
