"""What an expression in a feed file reads."""

from inbox_assets.config.table import Table
from inbox_assets.warehouse.engine import Engine, nodes


def inputs(engine: Engine, table: Table, expression: str) -> list[str]:
    """The declared columns that an expression reads."""
    tree = engine.parse(f"select {expression}")
    if any(node.get("class") == "STAR" for node in nodes(tree)):
        return table.names
    used = {n["column_names"][-1].casefold() for n in nodes(tree) if n.get("class") == "COLUMN_REF"}
    return [name for name in table.names if name.casefold() in used]


def is_personal(engine: Engine, table: Table, expression: str) -> bool:
    """Whether its result could give away a cell: it must then stay out of messages and events."""
    if not any(column.personal for column in table.typed):
        return False
    counts = expression.lower().lstrip().startswith("count(") and expression.count("(") == 1
    return not counts and any(table.column(n).personal for n in inputs(engine, table, expression))
