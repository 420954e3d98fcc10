"""Pass between Arrow's arrays and numpy's, mostly without a copy."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

Mask = NDArray[np.bool_]
Vector = NDArray[Any]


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


def numbers_of(array: pa.Array, dtype: DTypeLike) -> Vector:
    """The values of a fixed-width array. Those of null cells are arbitrary."""
    values = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))
    return values[array.offset :]


def _bits(buffer: pa.Buffer, array: pa.Array) -> Vector:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def present(array: pa.Array) -> Vector:
    return _bits(array.buffers()[0], array) if array.null_count else np.ones(len(array), bool)


def truths(mask: pa.Array) -> Vector:
    """A boolean array, with null as false."""
    values = _bits(mask.buffers()[1], mask)
    return values & present(mask) if mask.null_count else values


def _bitmap(valid: Vector | None) -> pa.Buffer | None:
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))


def array_of(type: pa.DataType, values: Vector, valid: Vector | None = None) -> pa.Array:
    data = _bitmap(values) if values.dtype == bool else pa.py_buffer(values)
    return pa.Array.from_buffers(type, len(values), [_bitmap(valid), data])


def strings_of(
    type: pa.DataType, offsets: Vector, data: bytes | Vector, valid: Vector | None = None
) -> pa.Array:
    buffers = [_bitmap(valid), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(type, len(offsets) - 1, buffers)


def only(array: pa.Array, keep: Vector) -> pa.Array:
    """The same array, with null in the cells that are not kept."""
    if array.null_count:
        keep = keep & present(array)
    if array.offset:
        keep = np.concatenate([np.zeros(array.offset, bool), keep])
    buffers = [_bitmap(keep), *array.buffers()[1:]]
    return pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)
