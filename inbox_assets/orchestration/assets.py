"""A feed's three layers as one step, so that one pass over a file fills them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

import dagster as dg

from inbox_assets import tasks
from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.errors import InboxError
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.paths import Home
from inbox_assets.home.project import Project, prepared_errors
from inbox_assets.ledger.delivery import days_between
from inbox_assets.orchestration import private, runs, specs
from inbox_assets.orchestration.events import feed_events, standing_layers
from inbox_assets.orchestration.names import ENGINE, FEED_TAG, TASK_TAG, inbox_key, prefixed
from inbox_assets.preparation import prepare
from inbox_assets.progress import Progress
from inbox_assets.publishing.locked_feed import opened
from inbox_assets.words import at_most


def feed_assets(home: Home, feed: Feed, progress: Progress | None = None) -> dg.AssetsDefinition:
    @dg.multi_asset(
        name=prefixed("feed", feed.name),
        specs=list(specs.asset_specs(feed)),
        check_specs=list(specs.check_specs(feed)),
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={ENGINE},
    )
    def assets(context: dg.AssetExecutionContext) -> Iterator[Any]:
        task, (first, last) = _task(context), day_range(context)
        with step(context, home, feed.name, progress) as inbox:
            with (
                tasks.logged(inbox, task, feed.name, first, last) as done,
                # The feed file as it is now, which may be newer than these definitions.
                opened(inbox, today := home.feed(feed.name)) as locked,
            ):
                tasks.work(locked, task, first, last, done)
                if arrived := sum(n for key, n in done.counts.items() if key.startswith("files_")):
                    yield dg.AssetMaterialization(inbox_key(feed.name), metadata={"files": arrived})
                also = _told_again(inbox, today, task, first, last, failed=bool(done.errors))
                yield from feed_events(inbox, today, context.instance, also)
            fail_with(done.errors)

    return assets


@contextmanager
def step(
    context: dg.AssetExecutionContext, home: Home, name: str, progress: Progress | None
) -> Iterator[Inbox]:
    run_id = context.run.run_id
    if FEED_TAG not in context.run.tags:
        context.instance.add_run_tags(run_id, {FEED_TAG: name})
    runs.show_task_log()
    try:
        with (
            getattr(context.resources, ENGINE).get_connection() as engine,
            Inbox(home, engine=engine, run_id=run_id, progress=progress) as inbox,
            runs.alive(home, run_id),
        ):
            try:
                yield inbox
            finally:
                private.unplan_checks(context.instance, run_id)
            if prepared_errors(home, home.stamp()) is None:
                prepare(inbox, Project.read(home))
    except InboxError as error:
        fail_with([error])


def day_range(context: dg.AssetExecutionContext) -> tuple[date, date]:
    span = context.partition_key_range
    return date.fromisoformat(span.start), date.fromisoformat(span.end)


def fail_with(errors: list[InboxError]) -> None:
    if errors:
        texts = at_most(list(dict.fromkeys(map(str, errors))), 20)
        raise dg.Failure("\n".join(texts), allow_retries=False) from None


def _task(context: dg.AssetExecutionContext) -> tasks.Task:
    """Any run that we did not ask for ourselves is a backfill of what it selects."""
    if context.run.tags.get(TASK_TAG) == "load":
        return "load"
    layers = {Layer.read(key.path[-1])[1] for key in context.selected_asset_keys}
    return "checks" if not layers else "summarise" if layers == {Layer.OZET} else "backfill"


def _told_again(
    inbox: Inbox, feed: Feed, task: tasks.Task, first: date, last: date, *, failed: bool
) -> Iterator[tuple[date, str]]:
    """A day of a failed run that gets no event shows as failed, though nothing happened to it."""
    if task == "load" and not failed:
        return
    troubled = {delivery.day for delivery in inbox.ledger.open(feed.name)}
    held = {day for delivery in inbox.ledger.needing_review(feed.name) for day in delivery.days}
    for day in days_between(first, last):
        for event in standing_layers(inbox, feed.name, day, held=day in held):
            if event[1] == "checks" or (task == "load" and day not in troubled):
                yield event
