"""The range in which a figure is usual on a day, given its earlier days.

On a logarithmic scale, it is the level of the last week plus the weekday's and the month's own
effect. Each is a median, so that one bad day moves none of them.
"""

import calendar
import math
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inbox_assets.formats.arrays import Vector

LEAST_HISTORY = 10
_RECENT = 7
"""So many days make the level, and so many weeks a weekday's effect."""
_DEVIATIONS = 3.3


def expected(
    history: Sequence[tuple[date, float]], day: date, factor: float, *, counts: bool = False
) -> tuple[float, float] | None:
    """At least `factor` to either side. None with too little history, which is in order of days."""
    days = [own for own, _ in history]
    ordinals = np.array([own.toordinal() for own in (*days, day)])
    if len(days) < LEAST_HISTORY:
        return None
    # A monthly file comes on any weekday.
    groups = ordinals % 7 * (_median(np.diff(ordinals)) <= 7)
    if np.count_nonzero(groups == groups[-1]) <= 2:
        return None
    values = np.array([value for _, value in history])
    there, back = _scale(values)
    effects = _weekday_effects(there(values), ordinals[:-1], groups[:-1])[groups]
    plain = there(values) - effects[:-1]
    windows = sliding_window_view(np.concatenate([plain[:_RECENT], plain]), _RECENT)
    forecasts = np.sort(windows)[:, _RECENT // 2] + effects
    errors = there(values) - forecasts[:-1]
    # The level lags behind a trend.
    forecasts += (lag := _median(errors[_RECENT:])) * (len(days) > 2 * _RECENT)
    errors -= lag * (len(days) > 2 * _RECENT)
    # The weekdays' effects are fitted to these same days, which hides some of the spread.
    deviations = _DEVIATIONS * len(days) / (len(days) - len(set(groups)) / 2)
    width = max(math.log(factor), deviations * _spread(errors))
    centres = forecasts[-1] + _month_effects(days, errors, day, width / 2)
    least, most = float(back(centres.min() - width)), float(back(centres.max() + width))
    if counts:
        # Few rows vary by chance more than many do.
        means = np.maximum(back(np.append(forecasts[:-1], centres[0])), 1)
        chance = min(1, _spread((values - means[:-1]) / np.sqrt(means[:-1])))
        slack = deviations * chance * math.sqrt(means[-1]) + 1
        least, most = max(0, min(least, means[-1] - slack)), max(most, means[-1] + slack)
    return least, most


def _scale(values: Vector) -> tuple[Callable[[Vector], Vector], Callable[[Vector], Vector]]:
    """To a scale on which a share is a distance, and back. It takes zero too."""
    size = _median(np.abs(values)) or float(np.abs(values).mean()) or 1
    if values.min() < 0 < values.max():
        return lambda v: v / size, lambda y: y * size
    return lambda v: np.arcsinh(v * 100 / size), lambda y: np.sinh(np.clip(y, -99, 99)) * size / 100


def _weekday_effects(values: Vector, ordinals: Vector, groups: Vector) -> Vector:
    """How far each stands from the mean of the week that ends with it."""
    ends = np.maximum(ordinals, ordinals[0] + 6)
    first, last = np.searchsorted(ordinals, ends - 6), np.searchsorted(ordinals, ends, "right")
    sums = np.concatenate([[0], np.cumsum(values)])
    apart = values - (sums[last] - sums[first]) / (last - first)
    return np.array([_median(apart[groups == group][-_RECENT:]) for group in range(7)])


def _month_effects(days: Sequence[date], errors: Vector, day: date, notable: float) -> Vector:
    """Those that the day may have. Where its like have always stood out, none is no longer one."""
    possible, certain = [], False
    for kind, place in enumerate(_places(day)):
        like = errors[[_places(other)[kind] == place for other in days]]
        if abs(effect := _median(like)) > notable:
            possible.append(effect)
            certain |= len(like) > 2 and bool(np.all(like * np.sign(effect) > notable))
    return np.array(possible if certain else [*possible, 0])


@lru_cache(maxsize=1024)
def _places(day: date) -> tuple[int, ...]:
    """In its month: by days and by working days, from either end."""
    first, last = day.replace(day=1), calendar.monthrange(day.year, day.month)[1]
    working = np.busday_count([first, day], [day, first + timedelta(days=last)]).tolist()
    return day.day, last - day.day, *(count * 2 + (day.weekday() > 4) for count in working)


def _spread(errors: Vector) -> float:
    """A standard deviation that a fifth of wild days does not widen."""
    return float(np.sort(np.abs(errors))[len(errors) * 4 // 5 - 1]) / 1.25


def _median(values: Vector) -> float:
    ordered = np.sort(values)
    return float(ordered[len(values) // 2] + ordered[~(len(values) // 2)]) / 2 if len(values) else 0
