"""`doctor --verify` finds what ledger 1 got wrong, and its advice puts it right."""

import shutil
from pathlib import Path

import pytest

from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.owning import require_usable
from tests.released.test_old_homes import unpacked
from tests.support.advice import follow, told
from tests.support.exports import daily, ids, ids_of
from tests.support.home import ANKARA, SampleHome


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    archive = Path(__file__).with_name("damaged-by-ledger-1.tar.gz")
    home = unpacked(archive, tmp_path_factory.mktemp("upgraded"))
    with Inbox(home.home, clock=home.clock) as inbox:
        require_usable(inbox)
    return home.root


@pytest.fixture
def damaged(upgraded, tmp_path):
    def with_only(*feeds):
        home = SampleHome(shutil.copytree(upgraded, tmp_path / "home"), feed=False)
        for path in home.root.glob("feeds/*"):
            if path.stem not in feeds:
                path.rename(f"{path}.retired")
        return home

    return with_only


def amounts(home, feed, column="amount"):
    return home.column(f"select {column}::int from {feed}.temiz order by 1")


@pytest.mark.parametrize(
    ("feed", "words", "verb", "rows"),
    [
        ("midnight", "lacks 3 rows of 2026-03-0", "backfill", list(range(72))),
        ("rolling", "lacks 6 rows of 2026-03-0", "backfill", list(range(6, 126))),
        ("stray", "on line 18", "rollback", ids_of(daily(range(1, 12), 2))),
        ("accounts", "correction or an addition", "rollback", ids_of(daily([7]))),
        ("accounts", "correction", "replay .* --accept", ids_of(daily([7], first_id=5000))),
    ],
)
def test_rows_that_another_delivery_took_are_found(damaged, feed, words, verb, rows):
    home = damaged(feed)
    found = home.disagreements(feed)
    assert words in found[0]
    for finding in found:
        follow(home, finding, verb)
    assert (ids(home, f"{feed}.temiz"), home.disagreements(feed)) == (rows, [])


@pytest.mark.parametrize(
    ("feed", "words", "verb", "rows"),
    [
        ("fault", "nothing has replaced them", "backfill", [1, 2]),
        ("stated", "skipped as a duplicate", "replay", [1]),
        ("imported", "may be the older", "rollback", [2]),
        ("dots", "letter case or dots", "rollback", [1]),
        ("swapped", "stands on 2026-02-03", "backfill", [2]),
        ("ancient", "before the feed's start", "rollback", []),
    ],
)
def test_a_wrong_version_or_day_is_found(damaged, feed, words, verb, rows):
    home = damaged(feed)
    (finding,) = home.disagreements(feed)
    assert words in finding
    follow(home, finding, verb)
    assert (amounts(home, feed), home.disagreements(feed)) == (rows, [])


def test_a_summary_of_only_some_parts_is_found(damaged):
    home = damaged("renamed")
    (finding,) = home.disagreements("renamed")
    follow(home, finding, "backfill")
    assert home.column("select n::int from renamed.ozet") == [110]


def test_sound_feeds_raise_no_alarm_and_a_backfill_changes_none_of_their_rows(damaged):
    home = damaged("sound", "corrected")
    for _ in range(2):
        assert home.disagreements("sound") == home.disagreements("corrected") == []
        assert ids(home, "sound.temiz") == ids_of(daily(range(6), 2))
        assert ids(home, "corrected.temiz") == list(range(9, 17))
        home.backfill()


def test_a_rollback_that_was_cut_off_is_finished_or_blocks_nothing(damaged):
    home = damaged("undone", "blocked")
    assert home.kinds().count("interrupted") == 2
    home.deliver(ANKARA, amounts=["8"], first_id=5, feed="blocked")
    assert (amounts(home, "undone"), amounts(home, "blocked")) == ([1], [7, 8])
    assert "Its rollback was cut off, and its rows still stand" in told(home)
    assert home.disagreements("undone") == home.disagreements("blocked") == []
