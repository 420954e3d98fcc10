"""Read a sample under the draft, as a load will, and report what would not get through."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from inbox_assets.config.feed import Feed
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.contract import Notes, Request, until_settled
from inbox_assets.formats.reader import read
from inbox_assets.reading.fields import typer_for
from inbox_assets.reading.reader import request_for


@dataclass(frozen=True)
class Trial:
    rows: int = 0
    rejected: tuple[tuple[Finding, int], ...] = ()
    """The first fault of each kind, and how many there are."""
    refusal: Finding | None = None


def try_sample(feed: Feed, table: str, path: Path) -> Trial:
    try:
        return until_settled(request_for(feed, table), partial(_try, feed, path))
    except BadFile as error:
        return Trial(refusal=error.finding)


def _try(feed: Feed, path: Path, request: Request) -> Trial:
    notes = Notes()
    typer = typer_for(feed, request.columns, notes.detected, request.settled)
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
