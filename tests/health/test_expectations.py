"""When a file is due and late, and when a day is complete."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest

from inbox_assets.corrections.replay import excuse
from tests.support import dagster_view as ui
from tests.support.home import ANKARA, IZMIR, MARCH_2

NUMBERED = {"pattern": r"orders_(?P<day>\d{8})_(?P<part>\d+)\.csv"}


def late_days(home, kind="late"):
    return [str(problem.day) for problem in home.problems() if problem.kind == kind]


def summarised(home):
    return home.column("select day(_day) from orders.ozet order by 1")


@pytest.mark.parametrize(
    ("zone", "expect", "day", "late_at"),
    [
        ("Europe/Berlin", {"by": "08:00"}, "2026-03-28", "2026-03-28 07:00"),
        ("Europe/Berlin", {"by": "08:00"}, "2026-03-29", "2026-03-29 06:00"),
        ("Europe/Berlin", {"by": "01:30", "grace": "2h"}, "2026-03-29", "2026-03-29 02:30"),
        ("Europe/Berlin", {"by": "02:30"}, "2026-03-29", "2026-03-29 01:30"),
        ("Europe/Berlin", {"by": "02:30"}, "2026-10-25", "2026-10-25 00:30"),
        ("Europe/Istanbul", {"by": "00:00"}, "2026-03-25", "2026-03-24 21:00"),
        ("Europe/Istanbul", {"by": "23:45", "grace": "30m"}, "2026-03-25", "2026-03-25 21:15"),
        ("Europe/Istanbul", {"days": "mon-fri"}, "2026-03-25", "2026-03-25 21:00"),
        ("UTC", {"days": "30 6 1 * *"}, "2026-04-01", "2026-04-01 06:30"),
        ("UTC", {"by": "8:00", "days_after": 1}, "2026-03-27", "2026-03-28 08:00"),
        # 23 April is a holiday in Türkiye.
        (
            "UTC",
            {"by": "8:00", "days_after": 1, "arrives_on": "mon-fri", "holidays": "TR"},
            "2026-04-22",
            "2026-04-24 08:00",
        ),
    ],
)
def test_a_file_is_late_from_the_right_second(home, zone, expect, day, late_at):
    home.feed(timezone=zone, expect=expect)
    assert day not in late_days(home)
    home.clock.moment = datetime.fromisoformat(late_at).replace(tzinfo=UTC) - timedelta(seconds=1)
    assert day not in late_days(home)
    home.clock.advance(seconds=1)
    assert day in late_days(home)


def test_weekends_holidays_and_the_old_days_of_a_new_feed_are_not_late(home):
    home.feed(
        start="2021-01-01",
        expect={"by": "08:00", "days": "mon-fri", "holidays": ["TR", "2026-04-21"]},
    )
    home.clock.moment = datetime(2026, 4, 20, 7, tzinfo=UTC)
    assert late_days(home) == []
    home.clock.advance(days=7)
    assert late_days(home) == ["2026-04-20", "2026-04-22", "2026-04-24"]


def test_the_summary_waits_for_every_part_that_is_due(home):
    parts = [
        "IZMIR",
        "ankara",
        {"name": "bursa", "first": "2026-03-03"},
        {"name": "adana", "days": "sat"},
    ]
    home.feed(expect={"parts": parts, "by": "08:00", "ready_by": "09:00"})
    home.clock.moment = datetime(2026, 3, 2, 8, 30, tzinfo=UTC)
    home.deliver(IZMIR)
    assert (summarised(home), home.kinds()) == ([], ["late"])
    assert "Not loaded: ankara," in home.problems()[0].message
    home.clock.advance(minutes=30)
    assert home.kinds() == ["late", "not_ready"]
    home.deliver(ANKARA, first_id=10)
    assert (summarised(home), home.kinds()) == ([2], [])


def test_an_incomplete_day_is_published_if_the_feed_or_a_person_says_so(home):
    home.feed(expect={"parts": ["izmir", "ankara"]})
    home.deliver(IZMIR)
    assert (summarised(home), home.kinds("warn")) == ([], ["incomplete"])
    with home.locked() as locked:
        excuse(locked, MARCH_2, actor="t")
    home.feed(expect={"parts": ["izmir", "ankara"], "incomplete": "publish"})
    home.deliver("orders_izmir_20260303.csv", amounts=["1"])
    assert (summarised(home), [p.day for p in home.problems("warn")]) == (
        [2, 3],
        [date(2026, 3, 3)],
    )


def test_a_gap_in_numbered_files_is_flagged(home):
    home.feed(files=NUMBERED, expect={"parts": "sequence"})
    for number in (1, 2, 5):
        home.deliver(f"orders_20260302_{number:03}.csv", first_id=number * 10)
    assert (summarised(home), home.problems("warn")[0].message) == ([], "It lacks 3 to 4.")
    for number in (3, 4):
        home.deliver(f"orders_20260302_{number:03}.csv", first_id=number * 10)
    assert summarised(home) == [2]


def test_numbers_may_run_on_from_day_to_day(home):
    home.feed(files=NUMBERED, expect={"parts": "sequence", "sequence": "running"})
    home.deliver("orders_20260302_41.csv", first_id=10)
    home.deliver("orders_20260303_43.csv", first_id=30)
    assert summarised(home) == [2]
    home.deliver("orders_20260302_42.csv", first_id=20)
    assert summarised(home) == [2, 3]


def test_a_manifest_says_what_makes_its_day_complete(home):
    home.feed(expect={"manifest": r"manifest_(?P<day>\d{8})\.txt"})
    home.deliver(IZMIR)
    home.deliver("manifest_20260302.txt", f"file;rows\n{IZMIR};2\nwhat?;2\n")
    assert "Line 3" in home.reason()
    home.deliver("manifest_20260302.txt", f"file;rows\n{IZMIR};2\n{ANKARA};2\n")
    assert (summarised(home), home.kinds()) == ([], [])
    home.deliver(ANKARA, first_id=10)
    assert (summarised(home), home.disagreements()) == ([2], [])


def test_lateness_shows_in_dagster_in_status_and_on_the_page(home, tmp_path):
    today = datetime.now(UTC).date()
    home.feed(expect={"by": "00:00"})
    home.drop(f"orders_izmir_{today - timedelta(days=1):%Y%m%d}.csv")
    home.drop(f"orders_izmir_{today - timedelta(days=2):%Y%m%d}<b>.csv", amounts=["x"])
    assert "due by" in home.cli("run", code=1).stdout
    assert str(today) in ui.last_check(home, "on_time", ("orders", "gelen")).description
    feed = json.loads(home.cli("status", "--json", "--days", 4, code=1).stdout)["metadata"][
        "feeds"
    ]["orders"]
    assert list(feed["calendar"].values()) == ["none", "quarantined", "loaded", "late"]
    assert "Q ■ L" in home.cli("status", code=1).stdout
    home.cli("status", "--html", tmp_path / "page.html", code=1)
    page = (tmp_path / "page.html").read_text()
    assert f'title="{today}: late"' in page and "&lt;b&gt;.csv" in page
    home.cli("dismiss", "orders", "--day", today)
    assert ui.last_check(home, "on_time", ("orders", "gelen")).passed
