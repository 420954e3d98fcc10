"""Stretches of time within one day, in which a delivery's rows stand."""

Windows = tuple[tuple[int, int], ...]
"""Sorted and apart: the first and the last microsecond of each, counted from 1970."""

EARLIEST, LATEST = -(2**62), 2**62
WHOLE_DAY: Windows = ((EARLIEST, LATEST),)


def common(one: Windows, other: Windows) -> Windows:
    pairs = ((max(a, c), min(b, d)) for a, b in one for c, d in other)
    return tuple((first, last) for first, last in pairs if first <= last)


def without(one: Windows, other: Windows) -> Windows:
    for first, last in other:
        one = common(one, ((EARLIEST, first - 1), (last + 1, LATEST)))
    return one
