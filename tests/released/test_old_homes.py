"""What users stored with any release opens whole, and goes on."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.released.make_home import TODAYS
from tests.support.home import SampleHome


def unpacked(archive, root):
    with tarfile.open(archive) as packed:
        packed.extractall(root, filter="data")
    return SampleHome(root, feed=False)


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("ledger-*.tar.gz")), ids=lambda p: p.name
)
def test_a_released_home_opens_whole_and_goes_on(tmp_path, archive):
    home = unpacked(archive, tmp_path)
    assert (home.amounts(), home.disagreements()) == (["3.00", "4.00", "6.00"], [])
    home.run()
    home.backfill()
    assert home.states() == ["finished", "finished", "quarantined", "finished", "finished"]
    assert home.column("select total::int from models.total order by _day") == [7, 6, 8]
    assert (home.kinds(), home.disagreements()) == (["quarantined"], [])


def test_the_ledgers_tables_change_only_with_its_version(home, tmp_path):
    def tables(of):
        with closing(sqlite3.connect(of.home.ledger)) as ledger:
            return sorted(ledger.execute("select name, sql from sqlite_master"))

    home.run()
    assert tables(home) == tables(unpacked(TODAYS, tmp_path / "old"))


@pytest.mark.parametrize("what", ["ledger", "tables"])
def test_a_home_of_a_later_release_is_refused(home, what):
    home.run()
    if what == "tables":
        home.write(".inbox/tables/FORMAT", "99\n")
    else:
        with closing(sqlite3.connect(home.home.ledger, isolation_level=None)) as ledger:
            ledger.execute("update ledger_version set version = 99")
    assert "Upgrade inbox-assets" in home.cli("status", code=2).stderr
