"""A record's nested values as JSON and back, by their annotations.

Defaults are left out, and so is a field that takes no part in comparisons.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from datetime import date
from types import UnionType
from typing import Any, get_args, get_origin

Convert = Callable[[Any], Any]


def codec(kind: Any) -> tuple[Convert, Convert]:
    """pydantic would change a key that is not valid UTF-8, as the name of a zip's member may be."""
    return _converter(kind, reading=False), _converter(kind, reading=True)


def _converter(kind: Any, *, reading: bool) -> Convert:
    origin = get_origin(kind)
    inner = [_converter(each, reading=reading) for each in get_args(kind)]
    if kind is date:
        return date.fromisoformat if reading else str
    if origin is UnionType:
        return lambda value: value and inner[0](value)
    if origin is tuple:
        return lambda items: tuple(map(inner[0], items))
    if origin is dict:
        return lambda items: {inner[0](key): value for key, value in items.items()}
    if not is_dataclass(kind) or not isinstance(kind, type):
        return lambda value: value
    own = {f.name: _converter(f.type, reading=reading) for f in fields(kind) if f.compare}
    if reading:
        return lambda data: kind(**{name: own[name](value) for name, value in data.items()})
    usual = {f.name: f.default for f in fields(kind)}
    return lambda record: {
        n: own[n](v) for n, v in vars(record).items() if n in own and v != usual[n]
    }
