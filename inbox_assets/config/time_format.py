"""The spellings that a column's `formats` may state, in strptime's notation."""

import re

_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y"}
_SAME = {"%B": "%b", "%h": "%b", "%A": "%a", "%e": "%d", "%Z": "%z", "%%": "%"}
_MEANINGS = {
    "%Y": "year",
    "%y": "year",
    "%m": "month",
    "%b": "month",
    "%d": "day",
    "%j": "day",
    "%a": "weekday",
    "%H": "hour",
    "%I": "hour",
    "%p": "half of the day",
    "%M": "minute",
    "%S": "second",
    "%f": "fraction",
    "%z": "offset",
}
_NEEDS = {"%I": "%p", "%M": "hour", "%S": "%M", "%f": "%S", "%p": "hour", "%z": "hour"}


def steps(form: str) -> list[str]:
    """A format as its directives and single characters."""
    found: list[str] = []
    for step in re.findall(r"%[-:]?.|\s+|.", form.strip(), re.DOTALL):
        step = " " if step.isspace() else step[0] + step[-1] if len(step) == 3 else step
        found += steps(_SHORTHANDS[step]) if step in _SHORTHANDS else [_SAME.get(step, step)]
    return found


def fault_in(form: str, type: str) -> str | None:
    """Why the format cannot spell a value of this type."""
    directives = [step for step in steps(form) if len(step) == 2]
    if unknown := [step for step in directives if step not in _MEANINGS]:
        return f"has {unknown[0]}, which is not known; use {' '.join(_MEANINGS)} or %B"
    meanings = [_MEANINGS[step] for step in directives] + ["month"] * ("%j" in directives)
    if twice := [meaning for meaning in meanings if meanings.count(meaning) > 1]:
        return f"states the {twice[0]} twice (%m is the month, %M the minute)"
    if type == "time":
        if "hour" not in meanings or {"year", "month", "day", "weekday", "offset"} & {*meanings}:
            return "does not spell a time of day; write it like %H:%M:%S"
    elif not {"year", "month"} <= {*meanings} or ("day" not in meanings and "hour" in meanings):
        return "does not spell a date; write it like %d.%m.%Y (%m is the month, %M the minute)"
    for step, needed in _NEEDS.items():
        if step in directives and needed not in directives + meanings:
            return f"has {step} without {needed.replace('hour', '%H')}"
    if sum(step.isdigit() for step in steps(form)) > 18:
        return "spells out more than 18 digits"
    return None
