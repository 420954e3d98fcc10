"""An expression of one row. It reads nothing else, so a backfill gives the same result."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pyarrow as pa

from inbox_assets.warehouse import sql
from inbox_assets.warehouse.engine import BadExpression, Engine, nodes
from inbox_assets.warehouse.exact import Exact

_NOT_OF_A_ROW = {
    "SUBQUERY": "a query",
    "STAR": "`*` or `columns`",
    "WINDOW": "a window",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column's position",
}
_FUNCTIONS = """
    select function_type, stability, macro_definition, parameters from duckdb_functions()
    where function_name = ?
"""
# DuckDB calls a function unstable if the time zone counts, and ours is the feed's.
_STABLE = {"make_timestamptz"}
_UNSTABLE = {"version"}
_ONE_ROW = "it may read only its own row, so that a backfill gives the same result"


@dataclass(frozen=True)
class RowSql:
    text: str
    """Over a table whose columns are `inputs`. A field's is called `fields.NAME`."""
    inputs: tuple[str, ...]
    type: str
    quick: str | None = None
    """The same in narrower numbers. Wherever it does not fail, its value is that of `text`."""

    def cast(self, type: str) -> "RowSql":
        quick = self.quick and f"({self.quick})::{type}"
        return replace(self, text=f"({self.text})::{type}", quick=quick)


def compiled(
    engine: Engine, text: str, columns: pa.Schema, known: Collection[str], *, exact: bool = True
) -> RowSql:
    """It may read `columns`. A fault's message draws on all that is `known`."""
    tree, names = engine.expression(text), {name.casefold(): name for name in columns.names}
    inputs: dict[str, str] = {}
    for node in _references(engine, tree):
        name = ".".join(node["column_names"])
        if name.casefold() not in names:
            raise BadExpression(_unknown(name, known))
        node["column_names"] = [inputs.setdefault(name.casefold(), names[name.casefold()])]
    empty = pa.schema([*columns, ("_line", pa.int64())]).empty_table()

    @cache
    def type_of(expression: str) -> str:
        query = f"select typeof((select {expression} from rows))"
        return str(engine.query(query, rows=empty)[0][0].as_py())

    type_of(text := engine.text_of(tree))
    quick = None
    if exact:
        text = Exact(engine, type_of, 38).of(tree)
        # The user's own `try` would hide an overflow.
        if all(node.get("type") != "OPERATOR_TRY" for node in nodes(tree)):
            with suppress(BadExpression):
                quick = Exact(engine, type_of, 18).of(tree)
    return RowSql(text, tuple(inputs.values()), type_of(text), quick)


def evaluate(
    engine: Engine, expressions: Collection[RowSql], rows: Mapping[str, pa.Array]
) -> list[tuple[pa.Array, pa.Array]]:
    """For each: its values, and the rows on which it failed. DuckDB's words on why are dropped."""
    table = pa.table(dict(rows))

    def select(texts: Iterable[str]) -> pa.Table:
        named = (f"{text} as r{at}" for at, text in enumerate(texts))
        return engine.query(f"select {', '.join(named)} from rows", rows=table)

    with suppress(BadExpression):
        result, none = select(e.quick or e.text for e in expressions), pa.repeat(False, len(table))
        return [(column.combine_chunks(), none) for column in result.columns]
    result = select(f"try(struct_pack(v := {each.text}))" for each in expressions)
    structs = (column.combine_chunks() for column in result.columns)
    return [(each.flatten()[0], each.is_null()) for each in structs]


def _references(engine: Engine, tree: Any, given: Collection[str] = ()) -> Iterator[dict[str, Any]]:
    """The columns that it reads. Raises where it reads anything else."""
    lambdas = (node["lhs"] for node in nodes(tree) if node.get("class") == "LAMBDA")
    own = {n["column_names"][0] for lhs in lambdas for n in nodes(lhs) if "column_names" in n}
    for node in nodes(tree):
        if (kind := node.get("class")) in _NOT_OF_A_ROW:
            raise BadExpression(f"it holds {_NOT_OF_A_ROW[kind]}, but {_ONE_ROW}")
        if kind == "FUNCTION" and not node["is_operator"] and not _is_pure(engine, node):
            raise BadExpression(f"`{node['function_name']}` is not allowed: {_ONE_ROW}")
        if kind == "COLUMN_REF" and node["column_names"][0] not in (*own, *given):
            yield node


def _is_pure(engine: Engine, call: dict[str, Any]) -> bool:
    name: str = call["function_name"].lower()
    if call["schema"] not in ("", "main"):
        raise BadExpression(f"write {name}(x) in place of x.{name}()")
    # With one argument, `age` counts from today.
    if name in _UNSTABLE or (name == "age" and len(call["arguments"]) == 1):
        return False
    if not (forms := engine.connection.execute(_FUNCTIONS, [name]).fetchall()):
        # The binder names a function that does not exist, and knows `unnest` as no function.
        return name != "unnest"
    if bodies := [(body, given) for kind, _, body, given in forms if kind == "macro"]:
        try:
            return not any([*_references(engine, engine.expression(b), g)] for b, g in bodies)
        except BadExpression:
            return False
    return name in _STABLE or any(form[:2] == ("scalar", "CONSISTENT") for form in forms)


def _unknown(name: str, known: Collection[str]) -> str:
    if name.casefold().startswith(("current_", "local")):
        return f"`{name}` is not allowed: {_ONE_ROW}. `_day` is the row's day"
    if name.casefold() in map(str.casefold, known):
        return f'"{name}" is not known yet at this point. Move what derives it above this one'
    if near := difflib.get_close_matches(name, known, n=1):
        return f'"{name}" is no column or field. Did you mean {near[0]}?'
    return f'"{name}" is no column or field. Text goes in single quotes, as in {sql.text(name)}'
