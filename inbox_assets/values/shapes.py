"""Group cells by their shape: `1.234,50` and `7.000,25` are both `9.999,99`.

A column has few shapes however many values it has. Python works out once what a shape means, and
numpy applies that to all of its cells, so every spelling is read without Python per row.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from inbox_assets.formats.arrays import Vector, numbers_of, present, strings_of
from inbox_assets.values.cells import Cells

DIGITS = b"0123456789"
NINES = bytes.maketrans(DIGITS, b"9" * 10)


@dataclass(frozen=True)
class Shape:
    text: bytes
    native: bool = False
    missing: bool = False


def group(
    cells: Cells, masked: bytes | Vector, native: Vector | None
) -> tuple[list[Shape], Vector]:
    """The shapes that occur, and for each cell the index of its own."""
    encoded = strings_of(pa.binary(), cells.offsets, masked).dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    index = numbers_of(encoded.indices, np.int32).astype(np.intp)
    if native is None and not cells.array.null_count:
        return [Shape(text) for text in texts], index
    index = index * 4 + ~present(cells.array) * 2 + (0 if native is None else native)
    occurs = np.bincount(index) > 0
    kinds = np.flatnonzero(occurs).tolist()
    shapes = [Shape(texts[kind // 4], bool(kind & 1), bool(kind & 2)) for kind in kinds]
    return shapes, (np.cumsum(occurs) - 1).take(index)
