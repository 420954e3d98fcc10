"""What a person sees who runs a load by hand."""

import os
import pty
import signal
from contextlib import suppress

import dagster as dg
import psutil
import pytest

from tests.support import dagster_view as ui
from tests.support.served import eventually


class Terminal:
    """With `run` started in it."""

    def __init__(self, home):
        self.screen, theirs = pty.openpty()
        self.shown = b""
        self.process = home.spawn(
            "run",
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(theirs)

    def read(self):
        """False once the command has ended."""
        with suppress(OSError):
            self.shown += (more := os.read(self.screen, 4096))
            return bool(more)
        return False

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)
        while self.read():
            pass
        os.close(self.screen)
        assert self.process.wait() == 2, self.shown
        assert b"Traceback" not in self.shown and b"interrupted" in self.shown.lower(), self.shown


def test_a_load_shows_its_progress_and_ctrl_c_loses_nothing(home):
    home.feed("returns")
    for feed in ("orders", "returns"):
        home.drop(feed=feed, amounts=range(1_000_000))
    terminal = Terminal(home)
    while b"Loading " not in terminal.shown:
        assert terminal.read(), terminal.shown
    terminal.press_ctrl_c()
    assert len(ui.runs(home)) == 1, "the other feed was not begun"
    home.run()
    for feed in ("orders", "returns"):
        assert home.column(f"select orders from {feed}.ozet") == [1_000_000]


def test_ctrl_c_before_the_load_is_no_problem_of_the_data(home):
    with home.open() as (inbox, _), inbox.lock("inbox", "load"):
        # After an edit, `run` needs that lock to prepare the home.
        home.feed(description="Edited")
        terminal = Terminal(home)
        waiting = psutil.Process(terminal.process.pid)
        eventually(lambda: waiting.open_files() and waiting.cpu_percent(1) < 5)
        terminal.press_ctrl_c()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("moment", ["PIPELINE_START", "STEP_SUCCESS", "PIPELINE_SUCCESS"])
def test_a_stop_between_the_steps_of_a_run_is_heard(home, monkeypatch, number, moment):
    record = dg.DagsterInstance.handle_new_event

    def record_and_stop(instance, event, **options):
        record(instance, event, **options)
        if event.dagster_event and event.dagster_event.event_type_value == moment:
            signal.raise_signal(number)

    home.feed("returns")
    for feed in ("orders", "returns"):
        home.drop(feed=feed, amounts=range(3))
    with monkeypatch.context() as patch:
        patch.setattr(dg.DagsterInstance, "handle_new_event", record_and_stop)
        assert "Interrupted" in home.cli("run", code=2).output
    assert len(ui.runs(home)) == 1, "the other feed was not begun"
    home.cli("run")
    for feed in ("orders", "returns"):
        assert home.column(f"select orders from {feed}.ozet") == [3]
