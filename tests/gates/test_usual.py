"""The gate that learns."""

import random
import shutil
from datetime import date, timedelta

import pytest

from benchmark import usual as scored
from inbox_assets.gates.usual import usual_rows
from tests.support import dagster_view as ui
from tests.support.advice import told
from tests.support.home import SampleHome, orders
from tests.support.pages import words_of

FIRST = date(2026, 2, 16)
MONDAY = FIRST + timedelta(days=21)


def describe(home, usual=True, **keys):
    home.feed(start=str(FIRST), gates={"usual": usual}, **keys)


def send(home, day, share=1.0, scale=1, part="izmir", **keys):
    chance = random.Random(str(day))
    count = int((40 if day.weekday() == 6 else 200) * chance.uniform(0.93, 1.07) * share)
    amounts = [chance.randint(10, 900) * scale for _ in range(count)]
    home.drop(f"orders_{part}_{day:%Y%m%d}.csv", orders(amounts, **keys))


def said(home):
    """Of the last delivery."""
    query = "select passed, expected_min is not null from inbox.checks where gate = 'usual'"
    return home.sql(f"{query} order by delivery")[-1]


@pytest.fixture(scope="module")
def three_weeks(tmp_path_factory):
    describe(home := SampleHome(tmp_path_factory.mktemp("usual")))
    for number in range(21):
        send(home, FIRST + timedelta(days=number))
    home.run()
    home.tidy(hours=2)
    return home


@pytest.fixture
def home(three_weeks, tmp_path):
    shutil.copytree(three_weeks.root, tmp_path / "home")
    home = SampleHome(tmp_path / "home", feed=False)
    home.clock.advance(hours=2)
    return home


def test_it_is_silent_until_it_has_seen_each_weekday_twice_and_knows_sundays(home):
    query = "select passed, expected_min is not null from inbox.checks where gate = 'usual'"
    assert home.sql(f"{query} order by day") == [(True, False)] * 14 + [(True, True)] * 7


@pytest.mark.parametrize(
    ("days", "keys", "words"),
    [
        (0, {"share": 0.5}, "rows, where"),
        (0, {"share": 2}, "rows, where"),
        (0, {"share": 0}, "It has 0 rows"),
        (0, {"share": 0.2}, "rows, where"),
        (6, {"share": 5}, "rows, where"),
        (0, {"scale": 100}, 'A typical "amount" is'),
        (0, {"customer": ""}, '"customer" is empty in 100% of its rows'),
    ],
)
def test_it_warns_and_says_what_it_saw_and_expected(home, days, keys, words):
    send(home, MONDAY + timedelta(days), **keys)
    home.run()
    assert said(home) == (False, True) and set(home.states()) == {"finished"}
    assert words in told(home, "warn") and "is usual" in told(home, "warn")


def test_it_gets_used_to_a_lasting_change(home):
    for number in range(8):
        send(home, MONDAY + timedelta(number), share=3, scale=100)
    home.run()
    passed = home.column("select passed from inbox.checks where gate = 'usual' order by day")
    assert passed[21:] == [False] * 4 + [True] * 4


def test_a_holiday_and_a_new_part_are_not_judged(home):
    describe(home, expect={"holidays": [str(MONDAY)]})
    send(home, MONDAY, share=0.1)
    send(home, MONDAY + timedelta(1), share=0.1, part="bursa", first_id=900)
    home.run()
    assert home.column("select count(*) from inbox.checks where not passed") == [0]


def test_as_an_error_it_holds_the_file_back_and_a_backfill_does_not_judge_again(home):
    send(home, MONDAY, share=0.5)
    home.run()
    describe(home, {"severity": "error", "of": "sum(amount)"})
    home.backfill()
    assert not told(home) and said(home) == (False, True)
    send(home, MONDAY + timedelta(1), scale=3)
    home.run()
    assert home.states()[-1] == "quarantined" and "`sum(amount)` is" in home.reason()
    (page,) = home.root.glob("data/orders/hatali/*.html")
    assert "unlike the earlier ones Expected at most" in words_of(page)
    home.replay(23)
    assert home.states()[-1] == "finished"


def test_a_correction_is_judged_by_earlier_days_and_takes_its_place_in_the_history(home):
    send(home, MONDAY, share=0.5)
    home.run()
    send(home, MONDAY)
    home.run()
    assert said(home) == (True, True) and not told(home, "warn")


def test_it_remembers_the_days_that_are_pruned(home):
    describe(home, keep={"tables": "12d"})
    home.prune()
    assert home.column("select count(distinct _day) from orders.temiz")[0] < 5
    send(home, MONDAY, share=0.5)
    home.run()
    assert said(home) == (False, True)


def test_no_value_of_a_personal_column_is_kept(home):
    with home.open() as (inbox, _):
        figures = inbox.ledger.by_id([1])[1].figures
    assert [name for name in figures if "typical" in name] == ["/typical/amount"]
    describe(home, {"of": "max(length(customer))"})
    assert "reads a personal column" in told(home)


def test_it_knows_the_rows_from_before_it_was_switched_on(tmp_path):
    describe(home := SampleHome(tmp_path), usual=False)
    for number in range(14):
        send(home, FIRST + timedelta(days=number))
    home.run()
    describe(home)
    send(home, FIRST + timedelta(days=14), share=0.5)
    home.run()
    assert said(home) == (False, True)


def test_dagster_gets_the_rows_beside_their_range(home):
    send(home, MONDAY, share=0.5)
    home.cli("run")
    shown = ui.metadata(home, "orders", "ham", day=MONDAY)
    assert shown["rows"] < shown["rows_usual_min"] < 200 < shown["rows_usual_max"]
    check = ui.last_check(home, "usual")
    assert (check.passed, check.severity.name) == (False, "WARN")
    assert check.metadata["expected_min"].value == shown["rows_usual_min"]


def test_it_meets_its_target_on_the_public_series(public_data):
    halved, doubled, false = scored.rates(scored.births(public_data / "daily-counts/us-births.csv"))
    assert min(halved, doubled) >= 0.97 and false <= 0.015


@pytest.mark.parametrize(
    ("name", "series"), scored.own_series(400).items(), ids=lambda x: str(x)[:20]
)
def test_other_series_give_few_false_alarms(name, series):
    halved, doubled, false = scored.rates(series)
    assert false <= 0.015
    assert min(halved, doubled) >= 0.9 or name.startswith(("Ten", "Days that vary"))


@pytest.mark.parametrize("step", [7, 30])
def test_weekly_and_monthly_files_are_learnt_too(step):
    days = [FIRST + timedelta(step * number) for number in range(13)]
    least, most = usual_rows([(day, 1000 + day.day) for day in days[:-1]], days[-1])
    assert 510 < least < 1000 < 1031 < most < 2000
