"""The `totals` gate: equations between fields, aggregates and the delivery before."""

import copy
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from inbox_assets.config.columns import Column
from inbox_assets.findings import Side
from inbox_assets.gates.verdicts import Figure
from inbox_assets.warehouse.engine import BadExpression, Engine, Rows, nodes

_COMPARISONS = {
    "COMPARE_EQUAL": operator.eq,
    "COMPARE_NOTEQUAL": operator.ne,
    "COMPARE_LESSTHAN": operator.lt,
    "COMPARE_GREATERTHAN": operator.gt,
    "COMPARE_LESSTHANOREQUALTO": operator.le,
    "COMPARE_GREATERTHANOREQUALTO": operator.ge,
}
Values = Mapping[str, object]


@dataclass(frozen=True)
class Weighed:
    fault: str
    """A side's value may be a cell's, so only their distance is told."""
    sides: tuple[Side, ...]
    distance: Figure = None
    """How far the left side is above the right."""


@dataclass(frozen=True)
class Equation:
    text: str
    query: str
    """Gives its two sides."""
    comparison: str
    fields: dict[str, tuple[bool, str]]
    """By parameter: whether it is of the previous delivery, and the field's name."""
    personal: bool
    sides: tuple[Side, ...]

    @property
    def looks_back(self) -> bool:
        return any(previous for previous, _ in self.fields.values())

    def weigh(self, engine: Engine, rows: Rows, own: Values, previous: Values | None) -> Weighed:
        values = {}
        for parameter, (back, name) in self.fields.items():
            values[parameter] = (previous or {} if back else own).get(name)
            if values[parameter] is None:
                return Weighed(
                    "" if back else f'`{self.text}` lacks the field "{name}".', self.sides
                )
        left, right = (
            c[0].as_py() for c in engine.query(self.query, values, rows=rows).columns[:2]
        )
        if left is None or right is None:
            return Weighed(f"`{self.text}` has no value on one side.", self.sides)
        if isinstance(left, float) or isinstance(right, float):
            left, right = float(left), float(right)
            right = left if math.isclose(left, right, rel_tol=1e-12, abs_tol=1e-9) else right
        public = not self.personal and isinstance(left, int | float | Decimal)
        distance = left - right if public else None
        if _COMPARISONS[self.comparison](left, right):
            return Weighed("", (), distance)
        sides, fault = self.sides, f"`{self.text}` does not hold"
        if not self.personal:
            sides = replace(sides[0], value=left), replace(sides[1], value=right)
        if distance:
            fault += f": the left side is {abs(distance):,} {'more' if distance > 0 else 'less'}"
        return Weighed(f"{fault}.", sides, distance)

    @property
    def bounds(self) -> tuple[int | None, int | None]:
        """Of the distance at which it holds."""
        holds = _COMPARISONS[self.comparison]
        return None if holds(-1, 0) else 0, None if holds(1, 0) else 0


def parse(
    engine: Engine,
    text: str,
    column_names: Sequence[str],
    field_columns: Sequence[Column] = (),
    *,
    personal: bool = False,
) -> Equation:
    def node_of(expression: str) -> Any:
        return engine.parse(f"select {expression}")["statements"][0]["node"]["select_list"][0]

    tree = engine.parse(f"select {text}, count(*) from rows")
    select = tree["statements"][0]["node"]["select_list"]
    top = select[0]
    if len(select) != 2 or top["type"] not in _COMPARISONS:
        raise BadExpression("write one equation, such as `opening + sum(amount) = closing`")
    known = {column.name.casefold(): column for column in field_columns}
    columns = {name.casefold(): name for name in column_names}
    fields: dict[str, tuple[bool, str]] = {}
    sides = {"left": Side(), "right": Side()}
    for at, node in [(key, each) for key in sides for each in nodes(top[key])]:
        replacement, side = None, sides[at]
        if node.get("class") == "COLUMN_REF":
            *owner, name = (step.casefold() for step in node["column_names"])
            back = owner == ["previous"]
            if name in known and (back or owner == ["fields"] or name not in columns):
                parameter = f"field{len(fields)}"
                fields[parameter] = back, known[name].name
                personal |= known[name].personal
                own = (*(side.previous if back else side.fields), known[name].name)
                sides[at] = replace(side, previous=own) if back else replace(side, fields=own)
                replacement = node_of(f"${parameter}::{_sql_type(known[name])}")
            elif back or name not in columns:
                names = ", ".join(column.name for column in known.values()) or "none"
                raise BadExpression(f'"{name}" is no field or column. The fields are: {names}')
            else:
                sides[at] = replace(side, columns=(*side.columns, columns[name]), of_rows=True)
        elif node.get("function_name") == "count_star":
            sides[at] = replace(side, of_rows=True)
        elif node.get("function_name") == "sum":
            # A statement with no movements has a sum of 0, not an unknown one.
            replacement = node_of("coalesce(null, 0)")
            replacement["children"][0] = copy.copy(node)
        if replacement:
            node.clear()
            node.update(replacement)
    select[:1] = [top["left"], top["right"]]
    return Equation(text, engine.spell(tree), top["type"], fields, personal, (*sides.values(),))


def _sql_type(column: Column) -> str:
    plain = {"text": "varchar", "integer": "bigint", "float": "double", "timestamp": "timestamptz"}
    if column.type == "decimal":
        return f"decimal(38, {column.scale})"
    return plain.get(column.type, column.type)
