"""What users stored with any release opens whole, and goes on."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from inbox_assets.ledger import migrations, schema
from inbox_assets.ledger.database import Database
from tests.released.make_home import TODAYS, unpacked
from tests.support.home import IZMIR, orders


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


@pytest.fixture
def format_2(tmp_path):
    return unpacked(TODAYS.with_name("ledger-1-tables-2.tar.gz"), tmp_path)


def test_an_upgrade_keeps_no_replaced_rows_and_no_file_that_an_old_view_would_read(format_2):
    tables = format_2.home.private / "tables"
    assert any(b"inbox_assets.pages" in path.read_bytes() for path in tables.rglob("2*.parquet"))
    assert format_2.amounts() == ["3.00", "4.00", "6.00"]
    assert not any(b"inbox_assets.pages" in path.read_bytes() for path in tables.rglob("*.parquet"))
    assert list(tables.glob("*/*/*.parquet")) == []


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("cut")])
def test_what_was_lost_before_an_upgrade_shows_after_it(format_2, harm):
    harm(format_2.home.private / "tables/orders/temiz/2026-03-02.parquet")
    assert "lost" in format_2.kinds()
    format_2.backfill()
    assert format_2.amounts()[:2] == ["3.00", "4.00"] and format_2.disagreements() == []


def test_tables_that_are_ahead_of_their_ledger_are_not_upgraded(format_2):
    format_2.home.ledger.unlink()
    assert "Put back the latest" in format_2.cli("run", code=2).stderr
    assert (format_2.home.private / "tables/orders/temiz/2026-03-02.parquet").exists()


def test_check_reads_what_stands_in_a_home_that_is_not_upgraded_yet(format_2):
    path = format_2.write(IZMIR, orders([7, 8]))
    assert "would replace 2 rows" in format_2.cli("check", "orders", path).stdout
    assert format_2.cli("sql", "select sum(amount) from orders.temiz").stdout.split()[-1] == "13.00"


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
    """Earlier formats have VARCHAR and INTEGER in places, which hold the same values."""

    def differ(context, _, __, stored, declared):
        return stored.python_type is not getattr(declared, "impl", declared).python_type

    context = MigrationContext.configure(connection, opts={"compare_type": differ})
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
