"""A ledger in Postgres, and workers that share a home."""

import gzip
import os
import shutil
from contextlib import closing, suppress

import psutil
import psycopg2
import pytest

from inbox_assets.clock import Clock
from tests.crashes.forks import leftovers
from tests.released.make_home import TODAYS
from tests.released.test_old_homes import differences_from_todays_schema, unpacked
from tests.simulation.player import play
from tests.simulation.writer import history
from tests.support import dagster_view as ui
from tests.support.home import SampleHome
from tests.support.served import eventually, family, kill, served

FEEDS = ["orders", "alpha", "beta", "gamma"]


def test_a_sqlite_ledger_moves_over_with_one_command(home, postgres):
    home.deliver()
    home.deliver("orders_izmir_20260303.csv", amounts=["x"])
    before = home.sql("from inbox.files")
    home.settings(ledger=postgres)
    assert "move-ledger" in home.cli("run", code=2).stderr
    assert "2 deliveries" in home.cli("move-ledger").stdout
    home.drop()
    home.cli("run")
    assert home.sql("from inbox.files where delivery < 3") == before
    assert (home.states()[2:], home.kinds(), home.disagreements()) == (
        ["skipped"],
        ["quarantined"],
        [],
    )
    assert ui.materialized(home, "orders", "ozet") == ["2026-03-02"]
    assert not any(
        b"Zq7password" in path.read_bytes() for path in home.root.rglob("*") if path.is_file()
    )
    home.settings()
    assert "in Postgres" in home.cli("run", code=2).stderr


def test_a_released_ledger_in_postgres_opens_whole_and_goes_on(tmp_path, postgres):
    home = unpacked(TODAYS.with_name("ledger-1-tables-2.tar.gz"), tmp_path)
    home.home.ledger.unlink()
    home.settings(ledger=postgres)
    dump = gzip.decompress(TODAYS.with_name("ledger-1.postgres.sql.gz").read_bytes()).decode()
    with closing(psycopg2.connect(os.environ["LEDGER_URL"])) as database, database:
        database.cursor().execute(dump)
    assert (home.amounts(), home.disagreements()) == (["3.00", "4.00", "6.00"], [])
    with home.open() as (inbox, _), inbox.ledger.database.reading() as connection:
        assert differences_from_todays_schema(connection) == []
    home.run()
    home.roll_back(part="izmir")
    assert home.amounts() == ["1.00", "2.00", "6.00", "8.00"]
    home.cli("rename", "orders", "sales")
    assert home.disagreements("sales") == []


@pytest.mark.parametrize("seed", range(4))
def test_a_history_keeps_the_promise_on_postgres(tmp_path, postgres, seed):
    (tmp_path / "home").mkdir()
    SampleHome(tmp_path / "home", feed=False).settings(ledger=postgres)
    assert play(tmp_path, *history(seed))["finished"]


def test_a_machine_on_which_the_locks_do_not_hold_does_no_work(home, tmp_path, postgres):
    home.settings(ledger=postgres)
    home.clock = Clock()
    home.drop()
    with home.open() as (inbox, _):
        # A copy has the same files and locks of its own, as a share mounted with `nolock` has.
        other = SampleHome(shutil.copytree(home.root, tmp_path / "other"), feed=False)
        with inbox.serving():
            for command in ("run", "worker"):
                assert "does not hold here" in other.cli(command, code=2).stderr
            assert len(other.files("gelen")) == 1
            home.run()
        # It is let in now, and sees that it lacks what was loaded meanwhile.
        assert "stored rows are lost" in other.cli("status", code=1).stdout
    assert home.states() == ["finished"]


@pytest.mark.timeout(480)
def test_two_workers_of_which_one_is_killed_give_the_tables_of_one_machine(
    home, tmp_path, postgres, redis
):
    for size, feed in zip([1_500_000, 5, 6, 7], FEEDS, strict=True):
        home.feed(feed)
        home.drop(amounts=range(size), feed=feed)
        home.drop("orders_izmir_20260303.csv", amounts=[size], feed=feed)
    alone = SampleHome(shutil.copytree(home.root, tmp_path / "alone"), feed=False)
    alone.run()
    home.settings(ledger=postgres, broker=redis)
    with (tmp_path / "workers.log").open("w") as log, served(home):
        workers = [
            home.spawn("worker", "--concurrency", 1, stdout=log, stderr=log) for _ in range(2)
        ]
        try:
            kill(
                eventually(
                    lambda: next(filter(None, map(loading_orders, workers)), None), 240, pause=0.01
                )
            )
            eventually(lambda: home.states() == ["finished"] * 8, 240)
            eventually(lambda: all(run.is_finished for run in ui.runs(home)))
        finally:
            for worker in workers:
                kill(family(worker))
                worker.wait()
    assert not all(run.is_success for run in ui.runs(home))
    for feed in FEEDS:
        for layer in ("ham", "temiz", "ozet"):
            rows = f"select columns(lambda c: c != '_delivery') from {feed}.{layer}"
            digest = f"select count(*), sum(hash(t)) from ({rows}) t"
            assert home.sql(digest) == alone.sql(digest)
        assert home.disagreements(feed) == []
    assert leftovers(home) == []


def loading_orders(worker):
    """The worker's processes, if one of them has a claimed file of `orders` open."""
    processes = family(worker)
    for process in processes:
        with suppress(psutil.Error):
            if any("/orders/isleniyor/" in file.path for file in process.open_files()):
                return processes
    return None
