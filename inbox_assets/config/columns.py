"""A column of a table, and a field: a value that stands outside the table."""

import math
import unicodedata
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Context, Decimal, Inexact, InvalidOperation
from itertools import chain
from typing import Any, Literal

from pydantic import Field

from inbox_assets.config.base import KeyProblem, Many, Regex, Section
from inbox_assets.config.time_format import fault_in

ColumnType = Literal["text", "integer", "decimal", "float", "boolean", "date", "time", "timestamp"]

_NUMBERS = ("integer", "decimal", "float")
_TIMES = ("date", "time", "timestamp")
_FITS = {
    "min": _NUMBERS + _TIMES,
    "max": _NUMBERS + _TIMES,
    "scale": ("decimal",),
    "precision": ("decimal",),
    "implied_decimals": ("decimal",),
    "decimal": _NUMBERS,
    "thousands": _NUMBERS,
    "unit": _NUMBERS,
    "formats": _TIMES,
    "true_values": ("boolean",),
    "false_values": ("boolean",),
}
_EXAMPLES = {
    "integer": "1234",
    "decimal": "1234.5, within the column's `scale` and `precision`",
    "float": "1234.5",
    "boolean": "true or false",
    "date": "2026-12-31",
    "time": "18:30:00",
    "timestamp": "2026-12-31 18:30:00",
}
_THOUSANDS = ("", ".", ",", " ", "'", "’", "\u00a0", "\u202f")


class Column(Section):
    name: str = Field(min_length=1)
    type: ColumnType = "text"
    description: str | None = None
    aliases: Many[str] = ()
    required: bool = False
    may_be_absent: bool = False
    personal: bool = False

    # Rules. Bounds and allowed values are written plainly: 1234.5, 2026-12-31.
    min: str | None = None
    max: str | None = None
    allowed: Many[str] | None = None
    pattern: Regex | None = None

    # How values are written.
    scale: int = Field(2, ge=0, le=37)
    precision: int | None = Field(None, ge=1, le=38)
    implied_decimals: bool = False
    decimal: Literal[".", ","] | None = None
    thousands: str | None = None
    unit: Many[str] = ()
    formats: Many[str] = ()
    missing: Many[str] | None = None
    true_values: Many[str] = ()
    false_values: Many[str] = ()

    # Where the value is, in formats without a header.
    path: str | None = None
    width: int | None = Field(None, ge=1)
    start: int | None = Field(None, ge=1)

    @property
    def digits(self) -> int:
        """A decimal's precision. Up to 18 digits fit 64 bits, which DuckDB sums much faster."""
        return self.precision or (18 if self.scale <= 4 else 38)

    def plain_value(self, text: str) -> Any:
        """A bound or an allowed value as the column's type. Raises `ValueError` if it is none."""
        text = text.strip()
        match self.type:
            case "text":
                return unicodedata.normalize("NFC", text)
            case "integer" if -(2**63) <= int(text) < 2**63:
                return int(text)
            case "decimal":
                exactly = Context(prec=self.digits, traps=[Inexact, InvalidOperation])
                try:
                    number = exactly.quantize(Decimal(text), Decimal(1).scaleb(-self.scale))
                except ArithmeticError:
                    raise ValueError(text) from None
                if number.is_finite():
                    return number
            case "float" if math.isfinite(float(text)):
                return float(text)
            case "boolean" if text.lower() in ("true", "false"):
                return text.lower() == "true"
            case "date":
                return date.fromisoformat(text)
            case "time" if not (clock := time.fromisoformat(text.zfill(5))).tzinfo:
                return clock
            case "timestamp":
                return datetime.fromisoformat(text)
        raise ValueError(text)

    def problems(self) -> Iterator[KeyProblem]:
        if self.name.startswith("_"):
            yield KeyProblem(
                "names that start with _ are reserved; choose another, and list this one in "
                "`aliases`",
                "name",
            )
        if self.scale > self.digits:
            yield KeyProblem("must not be more than `precision`", "scale")
        yield from chain(self._misfits(), self._bad_spellings(), self._bad_rules())

    def _misfits(self) -> Iterator[KeyProblem]:
        for key, types in _FITS.items():
            stated = getattr(self, key) != Column.model_fields[key].default
            if key == "scale" and self.type == "text":
                # Even the default tells of a forgotten `type`.
                stated = key in self.model_fields_set
            if stated and self.type not in types:
                yield KeyProblem(
                    f"does not apply to a column of type {self.type}; remove it, or set `type` "
                    f"to {' or '.join(types)}",
                    key,
                )

    def _bad_spellings(self) -> Iterator[KeyProblem]:
        for index, form in enumerate(self.formats):
            if fault := fault_in(form, self.type):
                yield KeyProblem(f'"{form}" {fault}', "formats", index)
        if self.thousands is not None and self.thousands not in _THOUSANDS:
            reason = 'must be ".", ",", " ", an apostrophe, or "" for none'
            yield KeyProblem(reason, "thousands")
        if self.thousands and self.thousands == self.decimal:
            yield KeyProblem("must differ from `decimal`", "thousands")
        for index, unit in enumerate(self.unit):
            if not unit.strip("0123456789.,+-()' "):
                yield KeyProblem(f'"{unit}" would be part of the number', "unit", index)
        true = {word.casefold() for word in self.true_values}
        for index, word in enumerate(self.false_values):
            if word.casefold() in true:
                yield KeyProblem(f'"{word}" is in `true_values` too', "false_values", index)

    def _bad_rules(self) -> Iterator[KeyProblem]:
        if self.allowed == ():
            yield KeyProblem("must not be empty", "allowed")
        stated: dict[tuple[str | int, ...], str | None] = {("min",): self.min, ("max",): self.max}
        stated |= {("allowed", index): text for index, text in enumerate(self.allowed or ())}
        for path, text in stated.items():
            try:
                if text is not None:
                    self.plain_value(text)
            except ValueError:
                reason = f'"{text}" is no {self.type}; write it like {_EXAMPLES[self.type]}'
                yield KeyProblem(reason, *path)
        if self.min is not None and self.max is not None:
            low, high = self.plain_value(self.min), self.plain_value(self.max)
            comparable = self.type != "timestamp" or bool(low.tzinfo) == bool(high.tzinfo)
            if comparable and low > high:
                yield KeyProblem("is more than `max`, so no value could pass", "min")


class FieldSpec(Column):
    """Here `pattern` finds the line, and its first group is the value."""
