"""What the shape of a number means: its sign, its decimal mark, and which digits count."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from inbox_assets.values.problems import Problem
from inbox_assets.values.signs import may_be_a_sign, without_sign

DROP, KEEP = 0, 255
"""The roles of a cell's bytes. Any other role is the problem that arises unless it is a zero."""

_LONGEST = 400
_ALIKE = str.maketrans("\u00a0\u202f\u2009’ʼ−–", "   ''--")
_PARTS = re.compile(
    r"(?P<before>[^0-9]*?)(?P<body>[.,]?[0-9](?:[0-9.,' ]*[0-9])?[.,]?)"
    r"(?:[eE](?P<exponent>[+-]?[0-9]{1,3}))?(?P<after>[^0-9]*)"
)
# In threes, or as in India. A grouped number never starts with a zero.
_GROUPED = re.compile(
    r"[1-9][0-9]{0,2}([.,' ])[0-9]{3}(?:\1[0-9]{3})*|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
)
_SIGNS = {"#": False, "+#": False, "#+": False, "-#": True, "#-": True, "(#)": True}
# From 12 digits on, spreadsheets show a number in scientific notation and export what they show.
_CUT_EXPONENTS = range(11, 38)


class Style(NamedTuple):
    """What a column declares about its numbers."""

    type: str
    scale: int
    digits: int
    implied: bool
    decimal: str | None
    thousands: str | None
    units: tuple[str, ...]
    signs: tuple[tuple[str, bool], ...] = ()
    """Each word, longest first, and whether it makes a number negative."""


@dataclass(frozen=True)
class Plan:
    """The kept digits, times ten to the power `shift`, are the value in its smallest unit."""

    roles: bytes
    kept: int
    shift: int = 0
    negative: bool = False
    problem: int = 0
    all_digits: bool = True
    """Whether the kept bytes are exactly the digits."""


@dataclass(frozen=True)
class Spelling:
    plans: dict[str, Plan]
    """By the decimal mark that each assumes; under "" where the mark makes no difference."""
    shows: str | None = None
    """The decimal mark that this shape proves."""
    suggests: str | None = None
    """The mark of a cell that is rejected, and so may be a slip."""


def unread(shape: bytes, problem: int) -> Plan:
    roles = bytes(KEEP if 48 <= byte <= 57 else DROP for byte in shape[:_LONGEST])
    if len(shape) > _LONGEST:
        return Plan(bytes(len(shape)), 0, problem=problem, all_digits=False)
    return Plan(roles, roles.count(KEEP), problem=problem)


def spell(shape: bytes, native: bool, style: Style) -> Spelling:
    if len(shape) > _LONGEST:
        return Spelling({"": unread(shape, Problem.NOT_A_NUMBER)})
    if native:
        style = style._replace(decimal=".", thousands="")
    return _spell(shape, native, style)


@lru_cache(maxsize=8192)
def _spell(shape: bytes, native: bool, style: Style) -> Spelling:
    def refuse(problem: Problem) -> Spelling:
        return Spelling({"": unread(shape, problem)})

    text = shape.decode(errors="replace").translate(_ALIKE)
    text, negative = without_sign(text, style.signs)
    if not (parts := _PARTS.fullmatch(_without_unit(text, style.units))):
        return refuse(Problem.NOT_A_NUMBER)
    body, exponent = parts["body"], parts["exponent"]
    readings = {mark: _split(body, mark, grouped=not exponent) for mark in ".,"}
    possible = {mark: reading for mark, reading in readings.items() if reading}
    if not possible:
        return refuse(Problem.NOT_A_NUMBER)
    around = "".join(f"{parts['before']}#{parts['after']}".split())
    if around not in _SIGNS:
        if may_be_a_sign(text):
            return refuse(Problem.UNKNOWN_UNIT__SIGN)
        has_unit = re.search(r"[^-+().,'#]", around) and not text.startswith("#")
        return refuse(Problem.UNKNOWN_UNIT if has_unit else Problem.NOT_A_NUMBER)
    if negative is not None and around != "#" and (negative or _SIGNS[around]):
        return refuse(Problem.TWO_SIGNS)
    thousands = style.thousands and style.thousands.translate(_ALIKE)
    plans = {
        mark: _plan(shape, whole, fraction, exponent, negative or _SIGNS[around], native, style)
        for mark, (whole, fraction, separator) in possible.items()
        if style.decimal in (None, mark)
        and (not separator or thousands in (None, separator))
        and not (style.implied and (not body.isdigit() or exponent))
    }
    if not plans:
        return refuse(Problem.WRONG_MARK)
    if len(plans) == 2 and ("." in body or "," in body):
        return Spelling(plans | {"": unread(shape, Problem.AMBIGUOUS_NUMBER)})
    mark, plan = plans.popitem()
    # `12.` may be an ordinal, or cut short.
    proves = len(possible) == 1 and not native and body[-1] != mark
    if not proves:
        return Spelling({"": plan})
    if style.type == "integer" and body.partition(mark)[2].strip("0"):
        return Spelling({"": plan}, suggests=mark)
    return Spelling({"": plan}, shows=mark)


def _without_unit(text: str, units: tuple[str, ...]) -> str:
    for unit in units:
        name = re.escape(unit.translate(_ALIKE))
        # In `Rs.12` the point may belong to the unit.
        before = rf"^([^0-9]*?){name}" + (r"(?![.,])" if unit[-1].isalpha() else "")
        for place in (before, rf"(?<=[0-9])([^0-9]*?){name}(?=[^0-9]*$)"):
            bare, found = re.subn(place, r"\1", text, count=1, flags=re.IGNORECASE)
            if found:
                return bare
    return text


def _split(body: str, mark: str, *, grouped: bool) -> tuple[int, int, str] | None:
    """The digits before and after the mark, counted, and the thousands separator."""
    whole, _, fraction = body.partition(mark)
    if fraction and not fraction.isdigit():
        return None
    if not whole or whole.isdigit():
        return len(whole), len(fraction), ""
    if grouped and (groups := _GROUPED.fullmatch(whole)):
        return sum(map(str.isdigit, whole)), len(fraction), groups[1] or ","
    return None


def _plan(
    shape: bytes,
    whole: int,
    fraction: int,
    exponent: str | None,
    negative: bool,
    native: bool,
    style: Style,
) -> Plan:
    power = int(exponent or 0)
    cut = style.type == "integer" or (style.type == "decimal" and power in _CUT_EXPONENTS)
    if exponent and not native and cut and (power > fraction or style.type == "integer"):
        return unread(shape, Problem.DIGITS_CUT if power > 0 else Problem.NOT_WHOLE)
    last = power - fraction + (0 if style.implied else style.scale)
    too_fine = Problem.NOT_WHOLE if style.type == "integer" else Problem.TOO_MANY_DECIMALS
    places = [index for index, byte in enumerate(shape) if 48 <= byte <= 57]
    roles = bytearray(len(shape))
    for place, index in enumerate(reversed(places[: whole + fraction]), last):
        if style.type == "float" or 0 <= place < style.digits:
            roles[index] = KEEP
        else:
            roles[index] = too_fine if place < 0 else Problem.OUT_OF_RANGE
    kept = roles.count(KEEP)
    shift = last if style.type == "float" else max(last, 0) if kept else 0
    return Plan(bytes(roles), kept, shift, negative, all_digits=kept == len(places))
