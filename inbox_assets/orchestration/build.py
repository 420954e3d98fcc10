"""A home as Dagster definitions."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from inbox_assets.config.feed import Feed
from inbox_assets.health.problem import shown_at
from inbox_assets.health.survey import survey
from inbox_assets.home.project import Project
from inbox_assets.orchestration import sensors, specs
from inbox_assets.orchestration.assets import feed_assets
from inbox_assets.orchestration.events import as_text, verdict_text
from inbox_assets.orchestration.folder_changes import folder_change_sensor
from inbox_assets.orchestration.housekeeping import prune_schedule
from inbox_assets.orchestration.look_over import arrival_verdict
from inbox_assets.orchestration.models import calendar_of, model_asset
from inbox_assets.orchestration.names import ENGINE, ON_TIME, inbox_key, prefixed
from inbox_assets.warehouse import sql

_EVERY_LOOP = 1
"""Dagster's daemon comes round every 5 s, and would skip a turn for a sensor that asks for 5."""
_FEW_FEEDS = 8


def resources() -> dict[str, Any]:
    return {ENGINE: DuckDBResource(database=":memory:", connection_config=dict(sql.SETTINGS))}


def executor(project: Project) -> dg.ExecutorDefinition:
    if not project.settings.broker:
        return dg.in_process_executor
    from inbox_assets.serving.cluster import worker_executor

    return worker_executor(project.settings)


def job_of(name: str, assets: dg.AssetsDefinition, how: dg.ExecutorDefinition) -> Any:
    selection = dg.AssetSelection.assets(*assets.keys)
    return dg.define_asset_job(prefixed("load", name), selection, executor_def=how)


def definitions(project: Project) -> dg.Definitions:
    live, how, models = sensors.Live(project), executor(project), project.models
    # An idle tick costs Dagster about 0.1 s. Many feeds tick rarely, and share one quick sensor.
    many = len(project.feeds) > _FEW_FEEDS
    interval = 4 * len(project.feeds) if many else _EVERY_LOOP
    assets: list[Any] = []
    jobs, watchers, checks = [], [sensors.health_sensor(live, 60 if many else 10)], []
    for name, feed in project.feeds.items():
        layers = feed_assets(project.home, feed)
        assets += [specs.inbox_spec(feed), layers]
        checks.append(_on_time(live, name))
        jobs.append(job_of(name, layers, how))
        watchers.append(sensors.feed_sensor(live, feed, jobs[-1], _pace(feed, interval)))
    if many:
        watchers.append(
            folder_change_sensor(live, dict(zip(project.feeds, jobs, strict=True)), _EVERY_LOOP)
        )
    for name, model in models.items():
        assets.append(model_asset(project, model))
        jobs.append(job_of(model.key, assets[-1], how))
        watchers.append(sensors.model_sensor(live, name, calendar_of(project, model), jobs[-1]))
    for name, key in _broken(project):
        description = as_text("**This file cannot be used.**", project.errors[name])
        assets.append(dg.AssetSpec(key, group_name=key.path[0], description=description))
        watchers.append(
            sensors.broken_sensor(live, name, "_".join(key.path).removesuffix("_gelen"))
        )
        checks += [] if key.path[0] == "models" else [_on_time(live, name)]
    if not assets:
        assets.append(dg.AssetSpec("no_feeds_yet", description=project.home.how_to_start()))
        return dg.Definitions(assets=assets)
    return dg.Definitions(
        assets=assets,
        asset_checks=checks,
        jobs=jobs,
        sensors=watchers,
        schedules=[prune_schedule(project)],
        resources=resources(),
    )


def _pace(feed: Feed, interval: int) -> int:
    """Seconds between ticks. A feed that says when it is scanned is not slowed by the others."""
    if isinstance(poll := feed.files.poll, timedelta):
        return max(_EVERY_LOOP, min(int(poll.total_seconds()) - 5, 25))
    return 25 if poll else interval if feed.source.type == "folder" else max(25, interval)


def _broken(project: Project) -> Iterator[tuple[str, dg.AssetKey]]:
    taken = {inbox_key(name) for name in project.feeds}
    taken |= {dg.AssetKey(["models", name]) for name in project.models}
    for name in project.errors:
        if (key := dg.AssetKey(shown_at(name))) not in taken:
            taken.add(key)
            yield name, key


def _on_time(live: sensors.Live, name: str) -> dg.AssetChecksDefinition:
    @dg.asset_check(
        asset=dg.AssetKey(shown_at(name)),
        name=ON_TIME,
        description="No file is late or left waiting, and the feed file and the source work.",
    )
    def check() -> dg.AssetCheckResult:
        project, inbox = live.now()
        verdict = arrival_verdict(name, survey(inbox, project).problems)
        return dg.AssetCheckResult(passed=verdict.passed, description=verdict_text(verdict))

    return check
