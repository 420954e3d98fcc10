"""`prune` over a whole home, our old Dagster runs included, and its daily schedule."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import dagster as dg

from inbox_assets.errors import InboxError
from inbox_assets.home.former import former_feeds
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.models import Model
from inbox_assets.home.project import Project
from inbox_assets.orchestration import runs
from inbox_assets.orchestration.assets import fail_with
from inbox_assets.orchestration.events import feed_events, standing_layers
from inbox_assets.orchestration.models import model_events
from inbox_assets.orchestration.names import FEED_TAG, prefixed
from inbox_assets.privacy.prune import Pruned, prune_feed, prune_model
from inbox_assets.publishing.export import export
from inbox_assets.publishing.locked_feed import opened

_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


def prune(
    inbox: Inbox,
    project: Project,
    instance: dg.DagsterInstance,
    names: Sequence[str],
    *,
    dry_run: bool,
) -> tuple[list[Pruned], list[InboxError]]:
    """With no `names`: every feed, every model and the runs."""
    pruned, errors = [], []
    former = former_feeds(inbox)
    # A feed whose file has only gone astray keeps all that it has, until it is retired.
    retired = {name: each for name, each in former.items() if each.retired}
    for name in names or [*project.feeds, *retired]:
        try:
            feed = retired[name].read(inbox) if name in retired else project.feed(name)
            with opened(inbox, feed) as locked:
                pruned += prune_feed(locked, dry_run=dry_run)
        except InboxError as error:
            errors.append(error)
    if not names:
        for model in project.models.values():
            pruned += prune_model(inbox, model, dry_run=dry_run)
        pruned += _prune_runs(inbox, project, instance, dry_run=dry_run)
    export(inbox)
    return pruned, errors


def _prune_runs(
    inbox: Inbox, project: Project, instance: dg.DagsterInstance, *, dry_run: bool
) -> Iterator[Pruned]:
    if (keep := project.settings.keep.runs) is None:
        return
    models: dict[str, Model] = {model.key: model for model in project.models.values()}
    names = [*project.feeds, *models, "inbox"]
    old = dg.RunsFilter(
        tags={FEED_TAG: names}, statuses=_ENDED, updated_before=inbox.clock.now() - keep
    )
    days: dict[str, set[date]] = defaultdict(set)
    for run in instance.get_runs(old):
        name = run.tags[FEED_TAG]
        yield Pruned(name, "runs", run.run_id)
        if dry_run:
            continue
        kinds = {
            dg.DagsterEventType.ASSET_MATERIALIZATION,
            dg.DagsterEventType.ASSET_CHECK_EVALUATION,
        }
        for entry in instance.all_logs(run.run_id, of_type=kinds):
            event = (
                entry.asset_materialization or entry.get_dagster_event().asset_check_evaluation_data
            )
            if event.partition:
                days[name].add(date.fromisoformat(event.partition))
        instance.compute_log_manager.delete_logs(prefix=[run.run_id])
        instance.delete_run(run.run_id)
    # A run takes its events with it, so the days that it spoke for are told again, with no run.
    for name, own in days.items():
        with inbox.lock(name, "load"):
            if name in models:
                events = model_events(inbox, models[name], instance, [(day, "rows") for day in own])
            else:
                again = [event for day in own for event in standing_layers(inbox, name, day)]
                events = feed_events(inbox, project.feeds[name], instance, again)
            for each in events:
                instance.report_runless_asset_event(each)


def prune_schedule(project: Project) -> dg.ScheduleDefinition:
    home = project.home

    @dg.op(name=prefixed("prune_home"))
    def prune_home(context: dg.OpExecutionContext) -> None:
        with Inbox(home, run_id=context.run.run_id) as inbox, runs.alive(home, context.run.run_id):
            pruned, errors = prune(inbox, Project.read(home), context.instance, (), dry_run=False)
        context.log.info(f"Files, days and runs deleted: {len(pruned)}.")
        fail_with(errors)

    @dg.job(name=prefixed("prune"), executor_def=dg.in_process_executor, tags={FEED_TAG: "inbox"})
    def job() -> None:
        prune_home()

    return dg.ScheduleDefinition(
        name=prefixed("prune_daily"),
        description="Deletes what is older than `keep` says. Without `keep`, nothing.",
        job=job,
        cron_schedule="30 3 * * *",
        execution_timezone=project.settings.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
