"""Rows of a sheet as Arrow text, with numbers and dates spelled plainly."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from inbox_assets.formats.arrays import offsets
from inbox_assets.formats.workbook.worker import DATE, NUMBER, Packed

_EPOCH = date(1970, 1, 1).toordinal()
_DIGITS = 15


@dataclass(frozen=True)
class Block:
    """Rows that are not blank. A column that holds nothing in them may be left out."""

    lines: NDArray[np.int64]
    cells: Mapping[int, pa.Array]
    kinds: Mapping[int, NDArray[np.uint8]]

    def only(self, kept: NDArray[np.bool_]) -> "Block":
        if kept.all():
            return self
        mask = pa.array(kept)
        return Block(
            self.lines[kept],
            {at: cells.filter(mask) for at, cells in self.cells.items()},
            {at: kinds[kept] for at, kinds in self.kinds.items()},
        )

    def rows(self, left: int, right: int, start: int, stop: int) -> list[list[str]]:
        blank = [""] * len(self.lines[start:stop])
        columns = [
            self.cells[at][start:stop].to_pylist() if at in self.cells else blank
            for at in range(left, right)
        ]
        return list(map(list, zip(*columns, strict=True)))


def unpack(top: int, count: int, columns: Mapping[int, Packed]) -> Block:
    cells, kinds = {}, {}
    filled = np.zeros(count, bool)
    for at, (mixed, values) in sorted(columns.items()):
        texts = [_spelled(kind, packed) for kind, packed in values.items()]
        if mixed:
            kinds[at] = np.frombuffer(mixed, np.uint8)
            order = np.empty(count, np.int64)
            order[np.argsort(kinds[at], kind="stable")] = np.arange(count)
            cells[at] = pa.concat_arrays(texts).take(order)
        else:
            kinds[at], cells[at] = np.full(count, next(iter(values)), np.uint8), texts[0]
        if not filled.all():
            filled |= np.diff(offsets(pc.utf8_trim_whitespace(cells[at]))) > 0
    return Block(np.arange(top + 1, top + 1 + count, dtype=np.int64), cells, kinds).only(filled)


def _spelled(kind: int, packed: bytes | list[str]) -> pa.Array:
    if isinstance(packed, list):
        return pa.array(packed, pa.string())
    if kind == NUMBER:
        return _numbers(np.frombuffer(packed, np.float64))
    if kind == DATE:
        days = np.frombuffer(packed, np.int32) - _EPOCH
        return pa.array(days).view(pa.date32()).cast(pa.string())
    return pc.split_pattern(pa.array([packed], pa.binary()), "\0").flatten().view(pa.string())


def _numbers(values: NDArray[np.float64]) -> pa.Array:
    """A spreadsheet shows, and means, 15 significant digits: 0.1 + 0.2 is 0.3."""
    size = np.abs(values)
    if (size < 10**_DIGITS).all() and (values == np.trunc(values)).all():
        return pa.array(values.astype(np.int64)).cast(pa.string())
    texts = pa.array(values + 0.0).cast(pa.string())
    # Arrow gives the shortest exact form, with an exponent outside this range.
    plain = (size < 1e9) & ((size >= 1e-5) | (size == 0))
    odd = ~plain | (np.diff(offsets(texts)) > _DIGITS + 1)
    if not odd.any():
        return texts
    spelled = pa.array(list(map(_number, values[odd].tolist())), pa.string())
    return pc.replace_with_mask(texts, pa.array(odd), spelled)


def _number(value: float) -> str:
    text = f"{value:.{_DIGITS}G}"
    # A large number keeps its exponent, which shows that its last digits are lost.
    return f"{Decimal(text):f}" if "E-" in text and abs(value) > 1e-30 else text
