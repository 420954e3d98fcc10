"""Arithmetic on decimals, rewritten so that it stays exact.

DuckDB divides in floating point, and its product of two 18-digit decimals overflows.
"""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from decimal import Context, Decimal, Inexact
from typing import Any

from inbox_assets.warehouse.engine import Engine

PLACES = 18
"""Of a quotient that does not end."""
_EXACT = re.compile(r"DECIMAL\(\d+,(\d+)\)|U?(?:TINY|SMALL|BIG|HUGE)INT|U?INTEGER")


@dataclass(frozen=True)
class _Number:
    text: str
    scale: int | None
    """None for an integer, which stays one so that it can count days or letters."""

    def times(self, other: "_Number | None", digits: int) -> "_Number":
        if other is None:
            return self
        if self.scale is None and other.scale is None:
            return _Number(f"({self.text} * {other.text})", None)
        return _Number(f"({self.cast(digits)} * {other.cast(digits)})", self.places + other.places)

    def plus(self, other: "_Number", operator: str) -> "_Number":
        scales = [scale for scale in (self.scale, other.scale) if scale is not None]
        return _Number(f"({self.text} {operator} {other.text})", max(scales, default=None))

    @property
    def places(self) -> int:
        return self.scale or 0

    def cast(self, digits: int) -> str:
        return f"{self.text}::decimal({max(digits, self.places)}, {self.places})"

    @property
    def units(self) -> str:
        return f"replace({self.cast(38)}::varchar, '.', '')::hugeint"


_Fraction = tuple[_Number, _Number | None]


class Exact:
    """Each run of + - * / becomes one fraction, which is divided last.

    A product of more than `digits` fails. With 18 it fits 64 bits, and is several times as fast.
    """

    def __init__(self, engine: Engine, type_of: Callable[[str], str], digits: int) -> None:
        self._engine, self._type_of, self._digits = engine, type_of, digits

    def of(self, tree: dict[str, Any]) -> str:
        return _text(self._fraction(deepcopy(tree)))

    def _fraction(self, node: dict[str, Any]) -> _Fraction | str:
        """Text, where it is no exact number."""
        operands = [each["expression"] for each in node.get("arguments", ())]
        if not _is_arithmetic(node):
            self._rewrite_within(node)
            return self._leaf(self._engine.text_of(node))
        operator, (left, right) = node["function_name"], map(self._fraction, operands)
        if isinstance(left, str) or isinstance(right, str):
            return self._leaf(f"{_text(left)} {operator} {_text(right)}")
        if operator == "/" and (inverse := _inverse(operands[1])):
            operator, right = "*", (inverse, None)
        (a, b), (c, d), digits = left, right, self._digits
        if operator == "/":
            return a.times(d, digits), c.times(b, digits)
        below = b.times(d, digits) if b else d
        if operator == "*":
            return a.times(c, digits), below
        return a.times(d, digits).plus(c.times(b, digits), operator), below

    def _leaf(self, text: str) -> _Fraction | str:
        if not (exact := _EXACT.fullmatch(self._type_of(text))):
            return f"({text})"
        return _Number(f"({text})", exact[1] and int(exact[1])), None  # type: ignore[arg-type]

    def _rewrite_within(self, tree: Any) -> None:
        for child in tree.values() if isinstance(tree, dict) else tree:
            if isinstance(child, dict) and _is_arithmetic(child):
                new = self._engine.expression(self.of(child)) | {"alias": child["alias"]}
                child.clear()
                child.update(new)
            # A lambda's body has no type by itself.
            elif isinstance(child, list) or (isinstance(child, dict) and "lhs" not in child):
                self._rewrite_within(child)


def _is_arithmetic(node: dict[str, Any]) -> bool:
    return node.get("function_name") in ("+", "-", "*", "/") and len(node["arguments"]) == 2


def _inverse(node: dict[str, Any]) -> _Number | None:
    """Of a constant such as 100, since to multiply is many times as fast."""
    literal = node.get("literal", {})
    if literal.get("kind") not in ("INTEGER", "NUMERIC"):
        return None
    try:
        text = f"{Context(prec=6, traps=[Inexact]).divide(1, Decimal(literal['text'])):f}"
    except ArithmeticError:
        return None
    return _Number(f"({text})", len(text.partition(".")[2])) if text[0].isdigit() else None


def _text(value: _Fraction | str) -> str:
    if isinstance(value, str):
        return value
    above, below = value
    if below is None:
        return above.text
    n, d, shift = above.units, below.units, PLACES + below.places - above.places
    if shift < 0:
        units = f"{n} // {d} // {10**-shift}"
    else:
        units = f"{n} // {d} * {10**shift} + {n} % {d} * {10**shift} // {d}"
    return f"(({units})::decimal(38, 0) * {Decimal(1).scaleb(-PLACES):f})"
