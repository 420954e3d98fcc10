"""A column's rules for its values: `min`, `max`, `allowed`, `pattern` and `is`."""

import contextlib
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.config.columns import Column, FieldSpec, validator
from inbox_assets.formats.arrays import Vector, array_of, present, truths
from inbox_assets.values.arrow_types import arrow_type
from inbox_assets.values.cells import Cells
from inbox_assets.values.problems import Problem

# Arrow's engine reads these differently from Python's: always, and in text beyond ASCII.
_NEVER_ALIKE = re.compile(r"\{,|\[:|\\[sS]")
_ALIKE_IN_ASCII = re.compile(r"\\[wWdDbB]|\(\?[a-z]*i")


def breaches(
    values: pa.Array, cells: Cells, column: Column, timezone: str
) -> Iterator[tuple[Problem, Vector]]:
    if column.min is not None:
        bound = _stated(column, (column.min,), timezone)[0]
        yield Problem.BELOW_MIN, truths(pc.less(values, bound))
    if column.max is not None:
        bound = _stated(column, (column.max,), timezone)[0]
        yield Problem.ABOVE_MAX, truths(pc.greater(values, bound))
    if column.allowed is not None:
        allowed = pc.is_in(values, _stated(column, column.allowed, timezone))
        yield Problem.NOT_ALLOWED, present(values) & ~truths(allowed)
    if column.pattern is not None and not isinstance(column, FieldSpec):
        yield Problem.PATTERN_MISMATCH, present(values) & ~_matches(cells, column.pattern)
    if column.is_ and (is_valid := validator(column.is_)):
        yield Problem.NOT_VALID, present(values) & ~_each_distinct(values, is_valid)


@lru_cache(maxsize=4096)
def _stated(column: Column, texts: tuple[str, ...], timezone: str) -> pa.Array:
    values = [column.plain_value(text) for text in texts]
    for position, value in enumerate(values):
        if isinstance(value, datetime) and not value.tzinfo:
            values[position] = value.replace(tzinfo=ZoneInfo(timezone))
    return pa.array(values, arrow_type(column))


def _matches(cells: Cells, pattern: str) -> Vector:
    if not _NEVER_ALIKE.search(pattern):
        # Arrow refuses look-arounds and back-references.
        with contextlib.suppress(pa.ArrowInvalid):
            matches = truths(pc.match_substring_regex(cells.array, rf"\A(?:{pattern})\z"))
            if not cells.raw.isascii() and _ALIKE_IN_ASCII.search(pattern):
                rows = np.flatnonzero(~truths(pc.string_is_ascii(cells.array)))
                matches[rows] = _matches_in_python(cells.array.take(rows), pattern)
            return matches
    return _matches_in_python(cells.array, pattern)


def _matches_in_python(texts: pa.Array, pattern: str) -> Vector:
    return _each_distinct(texts, re.compile(pattern).fullmatch)


def _each_distinct(texts: pa.Array, test: Callable[[str], object]) -> Vector:
    encoded = texts.dictionary_encode()
    verdicts = np.array([bool(test(text)) for text in encoded.dictionary.to_pylist()], bool)
    return truths(array_of(pa.bool_(), verdicts).take(encoded.indices))
