"""Our runs: which are under way, which have failed, and which have lost their process."""

import logging
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import dagster as dg
from filelock import FileLock, Timeout

from inbox_assets.home.paths import Home
from inbox_assets.orchestration import private
from inbox_assets.orchestration.names import FEED_TAG, TASK_TAG, Names

_S = dg.DagsterRunStatus
LAUNCHED = [_S.STARTING, _S.STARTED, _S.CANCELING]
UNDER_WAY = [_S.NOT_STARTED, _S.QUEUED, *LAUNCHED]
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
"""Every event is in the UI already, and would bury the JSON lines."""
UNFILLED = "unfilled_days"
"""In the metadata of a step's failure that is no fault of ours."""
STOPPED = "The run was stopped. Nothing is lost: the next one goes on with its work."
Calendar = tuple[date, str]
"""The first day of a feed or a model, and its time zone."""


def load_tags(tag: str, days: Collection[date], of: Calendar, now: datetime) -> dict[str, str]:
    """Ask for the last unbroken stretch. The run takes the earlier days too, and reports each.

    A day inside a run's range that has no file would take the run's outcome as its own.
    """
    start, timezone = of
    if not days or (today := now.astimezone(ZoneInfo(timezone)).date()) < start:
        return {}
    inside = {min(max(day, start), today) for day in days}
    first = last = max(inside)
    while first - timedelta(days=1) in inside:
        first -= timedelta(days=1)
    return {FEED_TAG: tag, TASK_TAG: "load", **range_tags(first, last)}


def range_tags(first: date, last: date) -> dict[str, str]:
    return {private.RANGE_START: str(first), private.RANGE_END: str(last)}


def recent_loads(instance: dg.DagsterInstance, tag: str, limit: int) -> list[dg.RunRecord]:
    loads = dg.RunsFilter(tags={FEED_TAG: tag, TASK_TAG: "load"})
    return list(instance.get_run_records(loads, limit=limit))


def is_under_way(instance: dg.DagsterInstance, tag: str) -> bool:
    return bool(
        instance.get_run_ids(dg.RunsFilter(tags={FEED_TAG: tag}, statuses=UNDER_WAY), limit=1)
    )


def is_ours(instance: dg.DagsterInstance, run: dg.DagsterRun, names: Names) -> bool:
    """Whether all its steps are this home's. We tag, fail and prune no other run."""
    if not run.execution_plan_snapshot_id:
        return False
    plan = instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id)
    return bool(plan) and all(step.key.startswith(names.of("")) for step in plan.steps)


def fault_of(instance: dg.DagsterInstance, run_id: str) -> str | None:
    """Of a failed run, in our own words where we have some. None if it only left days unfilled."""
    entries = instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_FAILURE)
    failures = [entry.get_dagster_event().step_failure_data.user_failure_data for entry in entries]
    faults = [failure for failure in failures if not failure or UNFILLED not in failure.metadata]
    if failures and not faults:
        return None
    # Any other error's text is left to the UI.
    return next(
        (fault.description for fault in faults if fault and fault.description),
        f"Run {run_id[:8]} failed or was stopped. Its files stay claimed, and are tried again.",
    )


def _signs(home: Home) -> Path:
    (directory := home.private / "locks" / "runs").mkdir(parents=True, exist_ok=True)
    return directory


@contextmanager
def alive(home: Home, run_id: str) -> Iterator[None]:
    """A file that is locked while a process works on the run. Unlocked, it says that one died."""
    sign = _signs(home) / run_id
    with FileLock(sign.with_suffix(".lock"), is_singleton=True, thread_local=False) as lock:
        sign.touch()
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                sign.unlink(missing_ok=True)


def end_orphans(instance: dg.DagsterInstance, home: Home, now: float, patience: float) -> None:
    """Fail our runs whose process has died, so that they block nothing.

    One that never reached its step leaves no sign, and is given `patience` seconds to get there.
    """
    signs = _signs(home)
    launched = instance.get_run_ids(dg.RunsFilter(statuses=[_S.NOT_STARTED, *LAUNCHED]))
    for run_id in {*launched, *(path.stem for path in signs.iterdir())}:
        sign = signs / run_id
        with suppress(Timeout), FileLock(sign.with_suffix(".lock"), timeout=0):
            record = instance.get_run_record_by_id(run_id)
            if record and not (run := record.dagster_run).is_finished:
                last = instance.get_records_for_run(run_id, limit=1, ascending=False).records
                quiet = now - (last[0].timestamp if last else record.create_timestamp.timestamp())
                if not sign.exists() and (FEED_TAG not in run.tags or quiet < patience):
                    continue
                if is_ours(instance, run, Names(home.prefix)):
                    instance.report_run_failed(run, "Its process is gone. Its work is tried again.")
            sign.unlink(missing_ok=True)
            with suppress(OSError):
                sign.with_suffix(".lock").unlink()


class _ToStandardError(logging.Handler):
    """To the stream as it is at each line: a worker or a caller may swap it between runs."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            print(record.getMessage(), file=sys.stderr, flush=True)


def show_task_log() -> None:
    """The JSON lines go to standard error, unless the user's own logging has taken them."""
    log = logging.getLogger("inbox_assets.tasks")
    if not log.handlers:
        log.addHandler(_ToStandardError())
        log.setLevel(logging.INFO)
        log.propagate = False
