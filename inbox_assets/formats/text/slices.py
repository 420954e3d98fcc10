"""Cuts lines into columns at fixed places."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.formats.arrays import Mask
from inbox_assets.formats.encoding import is_single_byte

Place = tuple[int, int]
"""From 0, and without the end."""


def cut(
    texts: pa.Array, places: Sequence[Place], encoding: str | None
) -> tuple[list[pa.Array], Mask]:
    """The columns, and the rows where a cut splits a character.

    Places count characters, or the bytes of `encoding` if there is one.
    """
    broken = np.zeros(len(texts), bool)
    wide = bool(encoding and encoding.startswith(("utf-16", "utf-32")))
    if not wide and _joined(texts.view(pa.binary())).isascii():
        raw = texts.view(pa.binary())
        return [pc.binary_slice(raw, *place).view(pa.string()) for place in places], broken
    if encoding is None or is_single_byte(encoding):
        return [pc.utf8_slice_codeunits(texts, *place) for place in places], broken
    if wide:
        raw = pa.array([text.encode(encoding) for text in texts.to_pylist()], pa.binary())
    else:
        raw = _recoded(texts.view(pa.binary()), "utf-8", encoding)
    columns = []
    for place in places:
        cells = pc.binary_slice(raw, *place)
        try:
            column = None if wide else _recoded(cells, encoding, "utf-8").cast(pa.string())
        except (UnicodeError, pa.ArrowInvalid):
            column = None
        columns.append(_one_by_one(cells, encoding, broken) if column is None else column)
    return columns, broken


def _joined(cells: pa.Array) -> bytes:
    whole = pa.ListArray.from_arrays([0, len(cells)], cells)
    joined: bytes = pc.binary_join(whole, pa.scalar(b"\n"))[0].as_py()
    return joined


def _recoded(cells: pa.Array, source: str, target: str) -> pa.Array:
    """All cells in one call of the codec. No multi-byte code page has LF inside a character."""
    if source == target:
        return cells
    joined = _joined(cells).decode(source).encode(target)
    return pc.split_pattern(pa.array([joined], pa.binary()), b"\n").values


def _one_by_one(cells: pa.Array, encoding: str, broken: Mask) -> pa.Array:
    texts = []
    for row, cell in enumerate(cells.to_pylist()):
        try:
            texts.append(cell.decode(encoding))
        except UnicodeDecodeError:
            texts.append("")
            broken[row] = True
    return pa.array(texts, pa.string())
