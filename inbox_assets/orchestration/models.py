"""A model as an asset."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

import dagster as dg

from inbox_assets import tasks
from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.errors import ConfigError
from inbox_assets.findings import Verdict
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.models import Model
from inbox_assets.home.project import Project
from inbox_assets.ledger.delivery import days_between
from inbox_assets.modelling import build
from inbox_assets.orchestration.assets import day_range, fail_with, step
from inbox_assets.orchestration.events import Event, check_events, pending_events
from inbox_assets.orchestration.names import ENGINE, LAYERS, TASK_TAG, asset_key, daily, prefixed
from inbox_assets.orchestration.runs import Calendar
from inbox_assets.orchestration.specs import GATES
from inbox_assets.progress import Progress
from inbox_assets.storage.table import StoredTable


def feeds_below(project: Project, model: Model) -> list[Feed]:
    upstream = (
        feed for name in model.models for feed in feeds_below(project, project.models[name])
    )
    return [*(project.feeds[name] for name in model.feeds), *upstream]


def calendar_of(project: Project, model: Model) -> Calendar:
    feeds = feeds_below(project, model)
    return min(feed.start for feed in feeds), feeds[0].timezone


def model_asset(
    project: Project, model: Model, progress: Progress | None = None
) -> dg.AssetsDefinition:
    home, key = project.home, dg.AssetKey(["models", model.name])
    start, zone = calendar_of(project, model)
    partitions = daily(start, zone)
    # Dagster maps no days between time zones, so such an input is shown without its days.
    deps = [
        dg.AssetDep(
            upstream,
            partition_mapping=dg.TimeWindowPartitionMapping(
                allow_nonexistent_upstream_partitions=True
            )
            if timezone == zone
            else dg.AllPartitionMapping(),
        )
        for upstream, timezone in _inputs(project, model).items()
    ]
    spec = dg.AssetSpec(
        key,
        deps=deps,
        description=model.keys.description or f"Built from `{model.label}`.",
        group_name="models",
        partitions_def=partitions,
        skippable=True,
        kinds={"sql", "duckdb"},
        metadata={
            "dagster/table_name": model.key,
            "query": dg.MetadataValue.md(f"```sql\n{model.text}\n```"),
        },
    )

    @dg.multi_asset(
        name=prefixed("model", model.name),
        specs=[spec],
        check_specs=[
            dg.AssetCheckSpec(gate, asset=key, description=GATES[gate], partitions_def=partitions)
            for gate in model.keys.gates.names
        ],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.single_run(),
        required_resource_keys={ENGINE},
    )
    def asset(context: dg.AssetExecutionContext) -> Iterator[Any]:
        first, last = day_range(context)
        forced = [] if context.run.tags.get(TASK_TAG) == "load" else days_between(first, last)
        with step(context, home, model.key, progress) as inbox:
            with tasks.logged(inbox, "build", model.key, first, last) as done:
                now = Project.read(home)
                if model.name not in now.models:
                    raise ConfigError(now.errors.get(model.key, f"{model.label} is gone."))
                with build.opened(inbox, now.models[model.name], now.feeds) as builder:
                    done.rows = builder.build(forced)
                    yield from model_events(inbox, now.models[model.name], context.instance)
            fail_with(done.errors)

    return asset


def _inputs(project: Project, model: Model) -> Mapping[dg.AssetKey, str]:
    inputs = {
        dg.AssetKey(["models", name]): calendar_of(project, project.models[name])[1]
        for name in model.models
    }
    for name, table in sorted(model.tables):
        if name in model.feeds:
            feed, (prefix, layer) = project.feeds[name], Layer.read(table)
            layer = (
                Layer.HAM if layer == Layer.REJECTS else layer if layer in LAYERS else Layer.TEMIZ
            )
            owner = prefix if prefix in feed.tables else next(iter(feed.tables))
            inputs[asset_key(feed, owner, layer)] = feed.timezone
    return inputs


def model_events(
    inbox: Inbox, model: Model, instance: dg.DagsterInstance, also: Iterable[tuple[date, str]] = ()
) -> Iterator[Event]:
    key = dg.AssetKey(["models", model.name])
    built = inbox.ledger.model_days(model.key)
    stored = StoredTable.of_model(inbox, model.key).schema
    columns = dg.TableSchema([dg.TableColumn(field.name, str(field.type)) for field in stored])
    for day, layers in pending_events(inbox, model.key, also):
        record = built.get(day)
        if "rows" in layers:
            rows = (record.rows or 0) if record else 0
            metadata: dict[str, Any] = {"rows": rows, "dagster/column_schema": columns}
            yield dg.AssetMaterialization(key, partition=str(day), metadata=metadata)
        failed = {verdict.gate: verdict for verdict in (record.verdicts if record else ())}
        verdicts = [failed.get(gate, Verdict(gate, True)) for gate in model.keys.gates.names]
        yield from check_events(instance, key, day, verdicts)
