"""Type cells as the loader does: batch by batch, starting over when asked to."""

from dataclasses import dataclass

import pyarrow as pa

from inbox_assets.config.columns import Column
from inbox_assets.config.format import Format
from inbox_assets.errors import StartOver
from inbox_assets.formats.contract import Batch, Request
from inbox_assets.values.arrow_types import arrow_type
from inbox_assets.values.typer import Typer


@dataclass(frozen=True)
class Bad:
    code: str


def typer_for(*columns, format=None, locale=None, timezone="UTC", delimiter=";", settled=None):
    request = Request(
        tuple(Column(**column) for column in columns),
        Format(**format or {}),
        locale=locale,
        settled=settled or {},
        feed_file="feeds/orders.yaml",
    )
    return Typer(request, timezone, {"type": "csv", "delimiter": delimiter})


def batch_of(native=None, **cells):
    count = len(next(iter(cells.values())))
    return Batch(
        lines=pa.array(range(2, count + 2), pa.int64()),
        # Sliced, as a reader's arrays may be.
        cells={name: pa.array(["7 ", *own], pa.string())[1:] for name, own in cells.items()},
        native={name: pa.array(own, pa.bool_()) for name, own in (native or {}).items()},
    )


def read(cells, type, *, batch_size=10**6, native=None, **keys):
    """Each cell's value, or `Bad(code)`."""
    feed_keys = ("format", "locale", "timezone", "delimiter", "settled")
    feed = {key: keys.pop(key) for key in feed_keys if key in keys}
    column = {"name": "a", "type": type, **keys}
    try:
        return _read_once(cells, column, feed, batch_size, native)
    except StartOver as again:
        return _read_once(cells, column, feed | {"settled": again.settled}, batch_size, native)


def _read_once(cells, column, feed, batch_size, native):
    typer = typer_for(column, **feed)
    results = []
    for start in range(0, len(cells), batch_size):
        rows = slice(start, start + batch_size)
        typed = typer.type(batch_of(a=cells[rows], native=native and {"a": native[rows]}))
        typed.columns["a"].validate(full=True)
        assert typed.columns["a"].type == arrow_type(Column(**column))
        values = typed.columns["a"].to_pylist()
        for bad in typed.bad.to_pylist() if typed.bad else ():
            assert values[bad["row"]] is None
            values[bad["row"]] = Bad(bad["code"])
        results += values
    typer.finish()
    return results
