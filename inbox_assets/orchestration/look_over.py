"""The look over the whole home that ends each pass, with what only Dagster knows added."""

from collections.abc import Iterator, Sequence

import dagster as dg

from inbox_assets import tasks
from inbox_assets.config.model_keys import ModelKey
from inbox_assets.findings import Verdict
from inbox_assets.health.problem import Kind, Problem, Trait, shown_at
from inbox_assets.health.survey import Survey, survey
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.project import Project
from inbox_assets.orchestration import private, runs
from inbox_assets.orchestration.events import evaluation
from inbox_assets.orchestration.names import FEED_TAG, ON_TIME
from inbox_assets.words import at_most


def look_over(inbox: Inbox, project: Project, instance: dg.DagsterInstance) -> Survey:
    # A step may wait long in the queue of a cluster's workers.
    patience = 3600 if project.settings.broker else 180
    runs.end_orphans(instance, project.home, inbox.clock.now().timestamp(), patience)
    if not project.halted:
        tasks.tidy(inbox, [*project.feeds, *(model.key for model in project.models.values())])
    found = survey(inbox, project)
    found.others += _failed_runs(instance, project)
    _show_arrivals(instance, project, found.problems)
    _close_backfills(instance, project, found.problems)
    return found


def arrival_verdict(name: str, problems: Sequence[Problem]) -> Verdict:
    own = [p for p in problems if p.feed == name and Trait.INBOX in p.kind.traits]
    lines = ["\n".join(filter(None, [str(problem), problem.advice])) for problem in own]
    return Verdict(ON_TIME, not own, "\n\n".join(at_most(lines, 20, ": see `inbox-assets status`")))


def _show_arrivals(
    instance: dg.DagsterInstance, project: Project, problems: Sequence[Problem]
) -> None:
    names = [name for name in (*project.feeds, *project.errors) if not isinstance(name, ModelKey)]
    now = [
        evaluation(dg.AssetKey(shown_at(n)), arrival_verdict(n, problems))
        for n in dict.fromkeys(names)
    ]
    keys = [each.asset_check_key for each in now]
    shown = instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
    entries = (
        record.asset_entry for record in instance.get_asset_records([k.asset_key for k in keys])
    )
    arrivals = {
        e.asset_key: e.last_materialization.timestamp for e in entries if e.last_materialization
    }
    for each in now:
        record = shown.get(each.asset_check_key)
        # A result from before the last arrival would show as outdated.
        fresh = record and record.create_timestamp > arrivals.get(each.asset_key, 0)
        last = record and fresh and record.status.value != "PLANNED" and record.evaluation
        if not last or last.description != each.description:
            instance.report_runless_asset_event(each)


def _close_backfills(
    instance: dg.DagsterInstance, project: Project, problems: Sequence[Problem]
) -> None:
    """Dagster fails a backfill that leaves a day empty. A day with no file is no fault."""
    failed = (p for p in problems if p.kind == Kind.CHECK and p.severity == "error")
    failing = {shown_at(problem.feed)[0] for problem in failed}
    sound = {*project.feeds, "models"} - failing
    for backfill in private.failed_backfills(instance):
        own = instance.get_runs(dg.RunsFilter.for_backfill(backfill.backfill_id))
        ours = all(key.path[0] in sound for key in backfill.asset_selection or ())
        if ours and own and all(run.is_success and FEED_TAG in run.tags for run in own):
            private.complete_backfill(instance, backfill)


def _failed_runs(instance: dg.DagsterInstance, project: Project) -> Iterator[Problem]:
    """A failure stands until the next run of its feed or model succeeds."""
    ended = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.SUCCESS]
    names = [*project.feeds, *(model.key for model in project.models.values()), "inbox"]
    failures = instance.get_runs(
        dg.RunsFilter(tags={FEED_TAG: names}, statuses=ended[:1]), limit=200
    )
    for name in {run.tags[FEED_TAG] for run in failures}:
        (last,) = instance.get_runs(dg.RunsFilter(tags={FEED_TAG: name}, statuses=ended), limit=1)
        if last.is_failure:
            message = runs.failure_of(instance, last.run_id)
            yield Problem(Kind.RUN, name, "", message, page=f"/runs/{last.run_id}")
