"""How often the `usual` gate is right about a file's rows. No time is measured."""

import csv
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from benchmark.timing import Row
from inbox_assets.gates.history import HISTORY
from inbox_assets.gates.usual import usual_rows

BIRTHS = Path(__file__).parents[2] / "shared/data/daily-counts/us-births.csv"
Series = list[tuple[date, float]]
_WEEK = (1.2, 1, 1, 1, 1.1, 0.6, 0.2)


def births(path: Path = BIRTHS) -> Series:
    with path.open(newline="") as file:
        return [
            (date(int(r["year"]), int(r["month"]), int(r["date_of_month"])), float(r["births"]))
            for r in csv.DictReader(file)
        ]


def _made(mean: Callable[[int, date], float], noise: float, seed: int, days: int) -> Series:
    """Each count is a Poisson draw around its mean, which varies by `noise` itself."""
    chance, own = (
        np.random.default_rng(seed),
        [date(2023, 1, 1) + timedelta(n) for n in range(days)],
    )
    means = [(day, mean(number, day)) for number, day in enumerate(own)]
    return [(d, float(chance.poisson(m * chance.lognormal(0, noise)))) for d, m in means if m]


def own_series(days: int = 1095) -> dict[str, Series]:
    def ends_month(day: date) -> bool:
        return (day + timedelta(1)).day == 1

    def last_working_day(day: date) -> bool:
        return (day + timedelta(3 if day.weekday() == 4 else 1)).month != day.month

    means: dict[str, tuple[Callable[[int, date], float], float]] = {
        "Growth of 0.5% a day, with quiet weekends": (
            lambda n, day: 1000 * 1.005**n * _WEEK[day.weekday()],
            0.05,
        ),
        "Three times the rows on a month's last day": (
            lambda n, day: 2000 * _WEEK[day.weekday()] * (3 if ends_month(day) else 1),
            0.05,
        ),
        "Working days only, and three times the rows on a month's last": (
            lambda n, day: 2000 * (day.weekday() < 5) * (3 if last_working_day(day) else 1),
            0.05,
        ),
        "A lasting change every year, to 2.5 times and back": (
            lambda n, day: 2000 * _WEEK[day.weekday()] * (2.5 if day.year % 2 else 1),
            0.05,
        ),
        "Days that vary by 15%": (lambda n, day: 2000, 0.15),
        "Ten rows a day": (lambda n, day: 10, 0),
    }
    return {name: _made(*own, seed, days) for seed, (name, own) in enumerate(means.items())}


def rates(series: Series) -> tuple[float, float, float]:
    """The shares of halved and of doubled files that are caught, and of true ones that alarm.

    Each day is judged by the true days before it. A day in silence counts as a miss.
    """
    caught = np.zeros(3)
    for at, (day, rows) in list(enumerate(series))[21:]:
        if usual := usual_rows(series[max(0, at - HISTORY) : at], day):
            caught += [not usual[0] <= n <= usual[1] for n in (rows // 2, rows * 2, rows)]
    halved, doubled, false = caught / (len(series) - 21)
    return halved, doubled, false


def measure(scratch: Path) -> Iterator[Row]:
    public = {"Daily births in the United States": births()} if BIRTHS.exists() else {}
    for name, series in (public | own_series()).items():
        halved, doubled, false = rates(series)
        yield (
            f"`usual`: {name}, {len(series):,} days",
            f"Halved {halved:.1%}, doubled {doubled:.1%}; {false * 100:.2f} false alarms",
            "97%; at most 1.5 in 100 days" if name in public else "",
        )
