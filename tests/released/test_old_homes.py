"""What users stored with any release opens whole, and goes on."""

import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from inbox_assets.ledger import migrations, schema
from inbox_assets.ledger.database import Database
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


def differences_from_todays_schema(connection):
    context = MigrationContext.configure(connection)
    return compare_metadata(context, schema.metadata)


def test_the_revisions_lead_to_todays_schema(tmp_path):
    home = unpacked(TODAYS.with_name("ledger-1-tables-2.tar.gz"), tmp_path)
    with home.open() as (inbox, _), inbox.ledger.database.reading() as connection:
        assert differences_from_todays_schema(connection) == []
        assert migrations.stored_version(connection) == schema.VERSION


_KILLED_AT_EACH_STATEMENT = """
import itertools, os, sys
from pathlib import Path
import alembic.operations, sqlalchemy as sa
from inbox_assets.ledger.database import Database

for last in itertools.count():
    if not os.fork():
        done = itertools.count()
        sa.event.listen(
            sa.Engine, "after_cursor_execute", lambda *_: next(done) == last and os._exit(9)
        )
        Database(Path(sys.argv[1]))
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.wait()[1])) != 9:
        print(last)
        sys.exit(code)
"""


def test_a_migration_that_is_killed_at_any_step_goes_on_next_time(tmp_path):
    def migrated(home):
        Database(home.home.ledger).close()
        with closing(sqlite3.connect(home.home.ledger)) as ledger:
            return sorted(ledger.iterdump())

    old = TODAYS.with_name("ledger-1-tables-2.tar.gz")
    killed, spared = (unpacked(old, tmp_path / name) for name in ("killed", "spared"))
    words = [sys.executable, "-c", _KILLED_AT_EACH_STATEMENT, killed.home.ledger]
    assert int(subprocess.run(words, check=True, capture_output=True).stdout) > 20
    assert migrated(killed) == migrated(spared)
