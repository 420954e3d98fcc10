"""What a locale says about values. Babel loads slowly, so it is asked only when a cell needs it."""

import re
from functools import cache
from typing import TYPE_CHECKING, Literal

from inbox_assets.config.base import fold

if TYPE_CHECKING:
    from babel import Locale


@cache
def _locale(name: str) -> "Locale":
    from babel import Locale

    return Locale.parse(name)


@cache
def decimal_mark(locale: str | None) -> str | None:
    if not locale:
        return None
    mark: str = _locale(locale).number_symbols["latn"]["decimal"]
    return mark if mark in ".," else None


@cache
def date_order(locale: str | None) -> str | None:
    """`dmy` or `mdy`. A locale that writes the year first says nothing about `01/02/2026`."""
    if not locale:
        return None
    pattern = re.sub("'.*?'", "", _locale(locale).date_formats["short"].pattern)
    order = "".join(dict.fromkeys(re.findall("[dMy]", pattern))).lower()
    return order if order in ("dmy", "mdy") else None


@cache
def names(kind: Literal["months", "days"], locale: str | None) -> dict[str, int]:
    """Folded names of months (from 1) or of weekdays (from 0), in English and in the locale."""
    meanings: dict[str, set[int]] = {}
    for widths in getattr(_locale(locale or "en"), kind).values():
        for width in ("abbreviated", "wide"):
            for number, name in widths[width].items():
                meanings.setdefault(fold(name), set()).add(number)
    own = {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}
    if locale:
        return {name: n for name, n in names(kind, None).items() if name not in meanings} | own
    return own | ({"sept": 9} if kind == "months" else {})


@cache
def half_days(locale: str | None) -> dict[str, int]:
    """Folded words for before and after noon, with the hours that they add."""
    words = {"am": 0, "pm": 12}
    if locale:
        periods = _locale(locale).day_periods["format"]["abbreviated"]
        words |= {fold(periods[half]): hours for half, hours in words.items() if half in periods}
    return words
