"""Turns a stretch of records into a batch of columns."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from inbox_assets.formats.arrays import offsets
from inbox_assets.formats.contract import Batch, Fault, Request
from inbox_assets.formats.tree.ancestors import Stretch
from inbox_assets.formats.tree.events import Native
from inbox_assets.formats.tree.paths import Route
from inbox_assets.formats.tree.shapes import Shape

_Parts = list[tuple[Sequence[int], Sequence[str | None]]]
"""Some rows of a column, and their values."""


def to_batch(
    stretch: Stretch, shapes: Sequence[Shape], outer: Mapping[str, Route], request: Request
) -> Batch:
    """Holds only the columns that these records have."""
    records = stretch.records
    rows_of: dict[Shape, list[int]] = {}
    faults = []
    for row, (record, shape) in enumerate(zip(records, shapes, strict=True)):
        rows_of.setdefault(shape, []).append(row)
        if record.problem:
            faults.append(Fault(row, *record.problem, text=None if record.keys else record.source))
    cells: dict[str, _Parts] = {}
    extra: dict[str, _Parts] = {}
    for shape, rows in rows_of.items():
        columns = list(zip(*(records[row].values for row in rows), strict=True))
        for pieces, positions in ((cells, shape.cells), (extra, shape.extra)):
            for name, position in positions.items():
                pieces.setdefault(name, []).append((rows, columns[position]))
        sound = [row for row in rows if not records[row].problem] if shape.faults else ()
        faults += [Fault(row, *fault) for fault in shape.faults for row in sound]
    for name, route in outer.items():
        found = [
            frames[-route.up].values.get(name, ()) if route.up <= len(frames) else ()
            for frames in stretch.around
        ]
        if any(found):
            values = [each[0] if each else None for each in found]
            (cells if request.columns else extra)[name] = [(range(len(records)), values)]
        message = (
            "The element around the record has more than one value for this column. Pick one by "
            f"its number in the column's `path` in {request.feed_file}."
        )
        twice = (row for row, each in enumerate(found) if len(each) > 1 and request.columns)
        faults += [Fault(row, "repeated_value", message, name) for row in twice]

    lines = [record.line for record in records]
    native = {}

    def column(name: str, parts: _Parts, declared: bool) -> pa.Array:
        values = _gathered(parts, len(records))
        strings = _strings(values, name if declared else None, faults)
        _check_size(strings, lines, request)
        if Native in set(map(type, values)) and (declared or name not in cells):
            native[name] = pa.array([type(value) is Native for value in values])
        return strings

    return Batch(
        pa.array(lines, pa.int64()),
        {name: column(name, parts, True) for name, parts in cells.items()},
        {name: column(name, parts, False) for name, parts in extra.items()},
        tuple(sorted(faults, key=lambda fault: fault.row)),
        native,
    )


def _gathered(parts: _Parts, count: int) -> list[str | None]:
    if len(parts[0][0]) == count:
        return list(parts[0][1])
    values: list[str | None] = [None] * count
    for rows, texts in parts:
        for row, text in zip(rows, texts, strict=True):
            values[row] = text
    return values


def _strings(values: list[str | None], column: str | None, faults: list[Fault]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError:
        safe = [text and text.encode("utf-8", "backslashreplace").decode() for text in values]
    message = "The text holds half of a character's `\\u` escape. Ask the sender to correct it."
    broken = (row for row, text in enumerate(values) if text != safe[row])
    faults += [Fault(row, "encoding", message, column) for row in broken if column]
    return pa.array(safe, pa.string())


def _check_size(cells: pa.Array, lines: Sequence[int], request: Request) -> None:
    sizes: NDArray[np.int32] = np.diff(offsets(cells))
    if sizes.max() > request.limits.cell_size:
        raise request.limits.exceeded(
            "cell_size", "A value is larger than", lines[int(sizes.argmax())]
        )
