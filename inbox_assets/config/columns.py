"""A column of a table, and a field: a value that stands outside the table."""

from typing import Literal, Self

from pydantic import Field, model_validator

from inbox_assets.config.base import KeyProblem, Many, Regex, Section

ColumnType = Literal["text", "integer", "decimal", "float", "boolean", "date", "time", "timestamp"]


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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.name.startswith("_"):
            raise KeyProblem(
                "names that start with _ are reserved; choose another, and list this one in "
                "`aliases`",
                "name",
            )
        if self.scale > self.digits:
            raise KeyProblem("must not be more than `precision`", "scale")
        return self


class FieldSpec(Column):
    """Here `pattern` finds the line, and its first group is the value."""
