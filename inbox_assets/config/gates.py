"""The `gates` and `summary` sections of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from inbox_assets.config.base import KeyProblem, Many, Section, Share, share
from inbox_assets.findings import Severity


@dataclass(frozen=True)
class Allowance:
    """A number of rows, stated as a count or as a share of some whole."""

    amount: Decimal
    is_share: bool

    def of(self, whole: int) -> Decimal:
        return self.amount * whole if self.is_share else self.amount

    def __str__(self) -> str:
        return f"{(self.amount * 100).normalize():f}%" if self.is_share else str(self.amount)


def _allowance(value: Any) -> Allowance:
    text = str(value).strip()
    if text.isdecimal():
        return Allowance(Decimal(text), is_share=False)
    if text.endswith("%"):
        return Allowance(share(text), is_share=True)
    raise ValueError("write a count, such as 10, or a share, such as 1%")


class Gate(Section):
    severity: Severity = "error"


class RowsGate(Gate):
    min: int | None = Field(None, ge=0)
    max: int | None = Field(None, ge=0)

    def problems(self) -> Iterator[KeyProblem]:
        if self.min is not None and self.max is not None and self.min > self.max:
            yield KeyProblem("is more than `max`, so no file could pass", "min")


class RejectedGate(Gate):
    max: Annotated[Allowance, PlainValidator(_allowance)] = _allowance("0")


class ShrinkGate(Gate):
    max: Annotated[Allowance, PlainValidator(_allowance)] = _allowance("50%")


class ChangeGate(Gate):
    of: str = "count(*)"
    drop: Share | None = None
    rise: Share | None = None

    def problems(self) -> Iterator[KeyProblem]:
        if self.drop is None and self.rise is None:
            yield KeyProblem("needs `drop` or `rise`, such as `drop: 90%`")


class DayGate(Gate):
    column: str

    @classmethod
    def in_full(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value


class TotalsGate(Gate):
    equations: Many[str] = Field(min_length=1)

    @classmethod
    def in_full(cls, value: Any) -> Any:
        return {"equations": value} if isinstance(value, str | list) else value


class UsualGate(Gate):
    severity: Severity = "warn"
    of: Many[str] = ()
    """Measures to learn, beside the figures that it always does."""


def _switched(value: Any) -> Any:
    return {"true": {}, "false": None}.get(str(value).lower(), value)


GATE_NAMES = ("schema", "rows", "rejected", "shrink", "change", "day", "totals", "usual")


class Gates(Section):
    rows: RowsGate = Field(default_factory=RowsGate)
    rejected: RejectedGate = Field(default_factory=RejectedGate)
    shrink: ShrinkGate = Field(default_factory=ShrinkGate)
    change: Many[ChangeGate] = ()
    day: DayGate | None = None
    totals: TotalsGate | None = None
    usual: Annotated[UsualGate | None, BeforeValidator(_switched)] = None

    @property
    def names(self) -> tuple[str, ...]:
        """The gates in use, in the order in which they are shown."""
        return tuple(name for name in GATE_NAMES if getattr(self, name, True))


class Summary(Section):
    by: Many[str] = ()
    measures: dict[str, str] = Field(default_factory=lambda: {"rows": "count(*)"}, min_length=1)
