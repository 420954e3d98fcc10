"""Read a sample under the draft, as a load will, and report what would not get through."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from inbox_assets.config.feed import Feed
from inbox_assets.config.table import Table
from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.reader import read
from inbox_assets.loading.values import Typer
from inbox_assets.model import Finding, StartOver


@dataclass(frozen=True)
class Trial:
    rows: int = 0
    rejected: tuple[tuple[Finding, int], ...] = ()
    """The first fault of each kind, and how many there are."""
    refusal: Finding | None = None


def try_sample(feed: Feed, table: Table, path: Path) -> Trial:
    place = {key: value for key in ("sheet", "record") if (value := getattr(table, key))}
    request = Request(
        table.columns,
        feed.format.model_copy(update=place),
        locale=feed.locale,
        limits=feed.limits,
        root=feed.root,
        feed_file="this file",
    )
    while True:
        try:
            return _try(feed, path, request)
        except StartOver as again:
            request = replace(request, settled={**request.settled, **again.settled})
        except BadFile as error:
            return Trial(refusal=error.finding)


def _try(feed: Feed, path: Path, request: Request) -> Trial:
    notes = Notes()
    typer = Typer(
        request.columns,
        format=request.format,
        locale=feed.locale,
        timezone=feed.timezone,
        detected=notes.detected,
        settled=request.settled,
        feed_file=request.feed_file,
    )
    rows = 0
    first: dict[tuple[str, str | None], Finding] = {}
    counts: Counter[tuple[str, str | None]] = Counter()
    for batch in read(path, request, notes):
        rows += len(batch.lines)
        skip = np.zeros(len(batch.lines), bool)
        skip[[fault.row for fault in batch.faults]] = True
        faults = [(f.row, f.column, f.code, f.message) for f in batch.faults]
        if bad := typer.type(batch, pa.array(skip)).bad:
            faults += zip(*bad.to_pydict().values(), strict=True)
        for row, column, code, message in faults:
            counts[code, column] += 1
            if (code, column) not in first:
                line = batch.lines[row].as_py()
                first[code, column] = Finding(code, message, line=line, column=column)
    typer.finish()
    return Trial(rows, tuple((finding, counts[kind]) for kind, finding in first.items()))
