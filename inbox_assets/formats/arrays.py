"""Looks into Arrow's string arrays, as numpy's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


def offsets(cells: pa.Array) -> NDArray[np.int32]:
    """Where each cell starts in the array's data, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, cells.offset * 4)


def as_mask(flags: pa.Array) -> Mask:
    mask: Mask = flags.to_numpy(zero_copy_only=False)
    return mask


def blank(cells: pa.Array) -> Mask:
    ends = offsets(cells)
    mask: Mask = ends[1:] == ends[:-1]
    if ends[-1] > ends[0] and (spaces := pc.utf8_is_space(cells)).true_count:
        mask |= as_mask(spaces.fill_null(False))
    return mask
