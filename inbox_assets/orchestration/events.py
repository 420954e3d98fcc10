"""A day as Dagster's events: its materializations, then its checks."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import date
from typing import Any

import dagster as dg

from inbox_assets.findings import Verdict
from inbox_assets.health.day_report import FIGURES
from inbox_assets.health.day_states import Fill
from inbox_assets.orchestration import private
from inbox_assets.orchestration.shown import Shown

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation
CHECKS = "checks"
"""Among a day's layers."""
EMPTY = "empty"
"""The data version of a day that is filled with no rows."""
UNTIL = "until_the_end_of_"
"""With a backfill's id, that of a day which counts only so that the backfill does not fail."""
_WIDTH = 68
"""What a check's page shows of an indented line, in a window of 1280 px."""


def day_events(
    shown: Shown,
    instance: dg.DagsterInstance,
    day: date,
    layers: Collection[str],
    *,
    filling: Collection[str] = (),
    backfill: str | None = None,
) -> Iterator[Event]:
    """Of `layers`, one that is not built is taken back; of `filling`, it is filled if it may be.

    Each event must be stored before the next is asked for.
    """
    state, wanted = shown.days.state(day), {*layers, *filling}
    built = wanted & state.versions.keys()
    said = shown.say(day) if built or CHECKS in wanted else None
    filled = {Fill.EMPTY: EMPTY, Fill.NOT_YET: backfill and UNTIL + backfill}.get(state.fill)
    for key, layer in shown.layers.items():
        if said and layer in built:
            yield _materialization(key, day, state.versions[layer], **said.metadata[key])
        elif filled and layer in filling:
            yield _materialization(key, day, filled, rows=0, complete=False, note=state.why)
        elif layer in layers and not state.pruned:
            private.take_back(instance, key, [str(day)])
    if said and (CHECKS in wanted or shown.checked in built):
        for key, verdicts in said.verdicts.items():
            own_day = dg.AssetRecordsFilter(key, asset_partitions=[str(day)])
            latest = instance.fetch_materializations(own_day, limit=1).records
            target = private.target(latest[0] if latest else None)
            for verdict in verdicts:
                yield _evaluation(key, verdict, day, target)


def as_text(lead: str, message: str) -> str | None:
    """Some pages draw a description as Markdown. Indented, a partner's file name stays text."""
    lines = (
        textwrap.fill(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in message.splitlines()
    )
    text = textwrap.indent("\n".join(lines), "    ")
    return f"{lead}\n\n{text}" if message else None


def _materialization(
    key: dg.AssetKey, day: date, version: str, /, **metadata: Any
) -> dg.AssetMaterialization:
    tags = {private.DATA_VERSION: version}
    return dg.AssetMaterialization(key, partition=str(day), metadata=metadata, tags=tags)


def _evaluation(
    key: dg.AssetKey, verdict: Verdict, day: date, target: Any
) -> dg.AssetCheckEvaluation:
    """It does not block: a failed gate has already kept its rows back, and the other days go on."""
    steps = defaultdict(list)
    for line in verdict.advice.splitlines():
        purpose, _, command = line.partition(": ")
        steps[purpose].append(command)
    return dg.AssetCheckEvaluation(
        key,
        verdict.gate,
        verdict.passed,
        severity=dg.AssetCheckSeverity[verdict.severity.upper()],
        description=as_text("Note:" if verdict.passed else "Why:", verdict.message),
        metadata={purpose: "; ".join(commands) for purpose, commands in steps.items()}
        | {name: value for name in FIGURES if (value := getattr(verdict, name)) is not None},
        partition=str(day),
        target_materialization_data=target,
    )
