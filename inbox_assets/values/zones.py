"""Find a time zone's offset for times on its own clocks.

Arrow's kernel for this needs the system's zone files, and stops following their rules in 2037.
"""

from datetime import datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa

from inbox_assets.formats.arrays import Vector, array_of, numbers_of
from inbox_assets.values.calendar import SECOND

_SPANS = (86_400, 900, 1)


def offsets(local: Vector, zone: str) -> tuple[Vector, Vector]:
    """The offsets before and after a change of the clocks; equal for an ordinary time."""
    found = _look_up(local // SECOND, zone, _SPANS) * SECOND
    return found[:, 0], found[:, 1]


def _look_up(seconds: Vector, zone: str, spans: tuple[int, ...]) -> Vector:
    span = spans[0]
    encoded = array_of(pa.int64(), seconds // span).dictionary_encode()
    starts = [number * span for number in encoded.dictionary.to_pylist()]
    index = numbers_of(encoded.indices, np.int32)
    at_start = np.array([_at(zone, start) for start in starts], np.int64).reshape(-1, 2)
    at_end = np.array([_at(zone, start + span - 1) for start in starts], np.int64).reshape(-1, 2)
    found = at_start.take(index, axis=0)
    changes = (at_start != at_end).any(axis=1)
    if changes.any():
        rows = changes.take(index)
        found[rows] = _look_up(seconds[rows], zone, spans[1:])
    return found


@lru_cache(maxsize=2**17)
def _at(zone: str, second: int) -> tuple[int, ...]:
    moment = datetime(1970, 1, 1) + timedelta(seconds=second)
    both = (ZoneInfo(zone).utcoffset(moment.replace(fold=fold)) for fold in (0, 1))
    return tuple(int(offset.total_seconds()) if offset else 0 for offset in both)
