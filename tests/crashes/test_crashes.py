"""Killed processes and full disks. After a restart, nobody has to help."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

from tests.crashes.forks import leftovers
from tests.support import dagster_view as ui
from tests.support.served import eventually, kill, served

CHECKOUT = Path(__file__).parents[2]


def module(name, *arguments):
    words = [sys.executable, "-m", f"tests.crashes.{name}", *map(str, arguments)]
    done = subprocess.run(words, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("story", ["Intake", "NewColumns", "Rollback", "Erasure", "Sweep"])
def test_a_kill_before_any_durable_step(tmp_path, story):
    assert int(module("steps", story, tmp_path)) >= 10


def test_a_short_soak():
    assert "none lost or doubled" in module("soak", "--kills", 15)


@pytest.mark.parametrize("largest", [20_000, 1_000_000], ids=["the ledger", "the tables"])
def test_a_full_disk_leaves_the_file_claimed_and_the_next_run_finishes_it(home, largest):
    """The system refuses to let any file grow past a size, so the writes really fail."""
    home.drop()
    home.cli("run")
    home.drop(amounts=[f"{n * 7919 % 1_000_003}.25" for n in range(300_000)])
    home.scan()
    full = home.spawn(
        "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (largest,) * 2)
    )
    _, told = full.communicate()
    assert (full.returncode, "Traceback" in told, "disk" in told) == (2, False, True), told
    assert (home.amounts(), len(home.files("isleniyor")), home.files("hatali")) == (
        ["10.00", "5.00"],
        1,
        [],
    )
    home.cli("run")
    assert home.column("select orders from orders.ozet") == [300_000]
    assert leftovers(home) == home.problems() == []


@pytest.mark.timeout(420)
def test_killing_a_run_the_daemon_or_all_of_serve_blocks_no_feed(home):
    def at_work():
        """The feed's lock is ours, so a run that has reached its step waits there."""
        eventually(lambda: list(home.home.private.glob("locks/runs/*-" + "?" * 12)))

    def loaded(count):
        eventually(lambda: home.states() == ["finished"] * count)
        eventually(lambda: all(run.is_finished for run in ui.runs(home)))

    with home.open() as (inbox, _):
        with served(home) as server:
            with inbox.lock("orders", "load"):
                home.drop("orders_izmir_20260301.csv", amounts=[1])
                at_work()
                words = {process: " ".join(process.cmdline()) for process in server.family()}
                victims = [
                    p
                    for p, line in words.items()
                    if "spawn_main" in line or "dagster._daemon" in line
                ]
                assert len(victims) == 2
                kill(victims)
            loaded(1)
            with inbox.lock("orders", "load"):
                home.drop("orders_izmir_20260302.csv", amounts=[2])
                at_work()
                kill(server.family())
        with served(home):
            loaded(2)
            home.feed("stock")
            home.drop(feed="stock")
            loaded(3)
    assert [run.is_success for run in ui.runs(home)] == [False, True, False, True, True]
