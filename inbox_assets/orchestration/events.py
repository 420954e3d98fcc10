"""What the ledger has yet to tell Dagster: for each day its materializations, then its checks."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any

import dagster as dg

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.findings import Verdict
from inbox_assets.health.day_report import DayReport, day_report
from inbox_assets.home.inbox import Inbox
from inbox_assets.orchestration import private
from inbox_assets.orchestration.names import LAYERS, asset_key

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation


def pending_events(
    inbox: Inbox, name: str, also: Iterable[tuple[date, str]] = ()
) -> Iterator[tuple[date, set[str]]]:
    """By day. They are struck off once the caller has told them, and asks for more."""
    layers: dict[date, set[str]] = defaultdict(set)
    told = inbox.ledger.pending_events(name)
    for day, layer in (*also, *((day, layer) for _, day, layer in told)):
        layers[day].add(layer)
    for day in inbox.progress.over("Recording in Dagster", sorted(layers)):
        yield day, layers[day]
    with inbox.ledger.change(inbox.clock.now()) as changes:
        changes.told(id for id, _, _ in told)


def standing_layers(
    inbox: Inbox, name: str, day: date, *, held: bool = True
) -> list[tuple[date, str]]:
    """All that there is to tell of a day. `held`: a delivery of it is held back."""
    known = inbox.ledger.day(name, day)
    layers = known.layers or (
        [Layer.HAM, "checks"] if inbox.ledger.slots(name, day) else ["checks"] * held
    )
    return [(day, layer) for layer in layers]


def feed_events(
    inbox: Inbox, feed: Feed, instance: dg.DagsterInstance, also: Iterable[tuple[date, str]] = ()
) -> Iterator[Event]:
    held = inbox.ledger.needing_review(feed.name)
    for day, layers in pending_events(inbox, feed.name, also):
        report = day_report(inbox, feed, day, held)
        for table in feed.tables:
            for layer in LAYERS:
                if layer in layers:
                    metadata = _metadata(report, table, layer)
                    key = asset_key(feed, table, layer)
                    yield dg.AssetMaterialization(key, partition=str(day), metadata=metadata)
            if layers & {Layer.HAM, Layer.TEMIZ, "checks"}:
                verdicts = [verdict for verdict in report.checks if verdict.table == table]
                yield from check_events(instance, asset_key(feed, table, Layer.HAM), day, verdicts)


def check_events(
    instance: dg.DagsterInstance, key: dg.AssetKey, day: date, verdicts: Iterable[Verdict]
) -> Iterator[dg.AssetCheckEvaluation]:
    own_day = dg.AssetRecordsFilter(key, asset_partitions=[str(day)])
    latest = next(iter(instance.fetch_materializations(own_day, limit=1).records), None)
    for verdict in verdicts:
        yield evaluation(
            key, verdict, partition=str(day), target_materialization_data=private.target(latest)
        )


def evaluation(key: dg.AssetKey, verdict: Verdict, **more: Any) -> dg.AssetCheckEvaluation:
    """It does not block: a failed gate has already kept its rows back, and the other days go on."""
    severity = (
        dg.AssetCheckSeverity.ERROR if verdict.severity == "error" else dg.AssetCheckSeverity.WARN
    )
    return dg.AssetCheckEvaluation(
        key,
        verdict.gate,
        verdict.passed,
        severity=severity,
        description=verdict_text(verdict),
        metadata=_steps(verdict.advice),
        **more,
    )


def _steps(advice: str) -> dict[str, str]:
    steps = defaultdict(list)
    for line in advice.splitlines():
        purpose, _, command = line.partition(": ")
        steps[purpose].append(command)
    return {purpose: "; ".join(commands) for purpose, commands in steps.items()}


def as_text(lead: str, message: str) -> str | None:
    """Some pages draw a description as Markdown. Indented, a partner's file name stays text."""
    return f"{lead}\n\n{textwrap.indent(message, '    ')}" if message else None


def verdict_text(verdict: Verdict) -> str | None:
    return as_text("Note:" if verdict.passed else "Why:", verdict.message)


def _metadata(report: DayReport, table: str, layer: Layer) -> Mapping[str, Any]:
    slots, day = report.slots, report.day
    if layer == Layer.OZET:
        return {**day.measures.get(table, {}), "complete": day.complete and not day.missing}
    slots = [slot for slot in slots if (not slot.held if layer == Layer.HAM else slot.current)]
    names = ", ".join(report.files[s.delivery] for s in slots if s.delivery in report.files)
    shared = {"parts": len({slot.part for slot in slots}), "files": dg.MetadataValue.text(names)}
    good = sum(slot.rows.get(table, 0) for slot in slots)
    if layer == Layer.HAM:
        raw = sum(slot.raw_rows.get(table, 0) for slot in slots)
        return {"rows": raw, "rejected": raw - good, **shared}
    changes = {f"rows_{kind}": count for kind, count in day.changes.get(table, {}).items()}
    waits = {"waits_for": ", ".join(day.missing[:20])} if day.missing else {}
    return {"rows": good, **changes, **waits, **shared}
