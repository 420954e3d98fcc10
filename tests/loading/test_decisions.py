"""What a decision puts on record, and which question it asks."""

import pytest

from tests.support.exports import daily, day, describe, ids, ids_of, text


def findings(home):
    with home.open() as (inbox, _):
        return list(inbox.ledger.of_feed("orders"))[-1].outcome.findings


def codes(home):
    return [finding.code for finding in findings(home)]


@pytest.mark.parametrize(
    ("days", "stray", "end", "line"),
    [
        ([10, 11], 8, "earliest", 22),
        ([11], 5, "earliest", 12),
        ([7], 12, "latest", 12),
    ],
)
def test_a_stray_date_that_guts_only_the_first_loaded_day_is_named(home, days, stray, end, line):
    describe(home, gates={"shrink": {"max": "100%"}})
    home.deliver("a.csv", text(daily([9])))
    home.deliver("b.csv", text([*daily(days), (1, day(stray), 1)]))
    (finding,) = findings(home)
    assert (finding.code, finding.line) == ("stray_date", line)
    assert f"Its {end} row" in finding.message


def test_a_file_of_one_day_has_no_stray_date(home):
    describe(home, gates={"shrink": {"max": "100%"}})
    home.deliver("a.csv", text(daily([8, 9, 10])))
    home.deliver("b.csv", text([(1, day(9), 1)]))
    assert codes(home) == ["second_file"]


def test_a_warning_and_a_shrink_verdict_outlast_a_backfill(home):
    describe(home)
    home.deliver("a.csv", text(daily([9])))
    home.deliver("a.csv", text(daily([9], each=8)))
    shrink = "select observed from inbox.checks where gate = 'shrink' and delivery = 2"
    assert (codes(home), home.column(shrink)) == (["fewer_rows"], [8])
    describe(home, key=["id"])
    home.backfill()
    assert (codes(home), home.column(shrink)) == (["fewer_rows"], [8])


def test_a_late_version_says_that_the_later_one_stays(home):
    home.feed(files={"pattern": r"orders_(?P<day>\d{8})_v(?P<version>\d+)\.csv"})
    home.deliver("orders_20260302_v2.csv", amounts=[2])
    assert home.reason() is None
    home.deliver("orders_20260302_v1.csv", amounts=[1])
    assert home.reason() == "A later version is loaded, and stays."


def test_a_late_version_whose_other_days_stand_does_not_say_so(home):
    describe(home, files={"pattern": r"v(?P<version>\d+)\.csv"})
    home.deliver("v2.csv", text(daily([9])))
    home.deliver("v1.csv", text(daily([8, 9])))
    assert (ids(home), home.reason()) == (ids_of(daily([8, 9])), None)


def test_an_export_of_the_last_rows_says_whose_first_day_stays(home):
    describe(home)
    home.deliver("a.csv", text(daily([8, 9])))
    home.deliver("b.csv", text(daily([9, 10])[5:]))
    assert ids(home) == ids_of(daily([8, 9, 10]))
    assert "Its first rows stand already" in home.reason()


@pytest.mark.parametrize(
    ("name", "days", "files", "warns"),
    [
        ("b.csv", [8, 9], {}, True),
        ("A.csv", [8, 9], {}, False),
        ("b.csv", [8], {}, False),
        ("b.csv", [9], {}, False),
        ("b.csv", [8, 9], {"on_second_file": "replace"}, False),
    ],
)
def test_it_warns_where_a_held_file_of_another_name_counts_as_corrected(
    home, name, days, files, warns
):
    describe(home, files=files)
    home.deliver("a.csv", text([*daily([8, 9]), (1, day(9), "x")]))
    home.deliver(name, text(daily(days)))
    assert codes(home) == ["taken_for_correction"] * warns


def test_a_file_that_was_held_for_a_question_is_not_taken_for_corrected(home):
    describe(home)
    home.deliver("a.csv", text(daily([9])))
    home.deliver("b.csv", text(daily([9], first_id=5000)))
    home.deliver("c.csv", text(daily([9], each=11)))
    assert (home.states(), codes(home)) == (["finished", "quarantined", "finished"], [])


def test_a_name_with_its_day_and_part_corrects_a_held_file_with_no_warning(home):
    home.deliver("orders_izmir_20260302.csv", amounts=["x"])
    home.deliver("orders_izmir_20260302_2.csv", amounts=["1"])
    assert (home.states()[-1], codes(home)) == ("finished", [])
