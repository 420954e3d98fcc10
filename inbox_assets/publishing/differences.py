"""How two versions of a table differ: by `key`, else as whole rows."""

from collections.abc import Sequence

import pyarrow as pa

from inbox_assets.config.table import Table
from inbox_assets.warehouse import sql
from inbox_assets.warehouse.engine import Engine, Rows

KINDS = ("added", "removed", "changed")


def _joined(table: Table, where: str) -> str:
    """A row for each difference: `change`, `_part`, and the rows `before` and `after`."""
    cells = ", ".join(f"{sql.name(name)} := {sql.name(name)}" for name in table.names)
    key = [sql.name(name) for name in table.key if name in table.names]
    # Without a key, the second of two equal rows is paired with the second on the other side.
    identity = f"row({', '.join(key)})" if key else "row(cells, row_number() over same)"
    sides = [
        f"(select _part::varchar as _part, struct_pack({cells}) as cells, {identity} as identity "
        f"from {side} where {where}"
        + ("" if key else f" window same as (partition by _part, struct_pack({cells}))")
        + ")"
        for side in ("old", "new")
    ]
    return f"""
        select case when a._part is null then 'added' when b._part is null then 'removed'
            else 'changed' end as change,
            coalesce(a._part, b._part) as _part, a.cells as before, b.cells as after
        from {sides[0]} as a full join {sides[1]} as b
            on a._part = b._part and a.identity is not distinct from b.identity
        where a._part is null or b._part is null or a.cells is distinct from b.cells
    """


def counts(
    engine: Engine, table: Table, old: Rows, new: Rows, parts: Sequence[str]
) -> dict[str, int]:
    joined = _joined(table, "_part::varchar in (select part from corrected)")
    result = engine.query(
        f"select change, count(*) as rows from ({joined}) group by change",
        old=old,
        new=new,
        corrected=pa.table({"part": pa.array(parts, pa.string())}),
    )
    return dict.fromkeys(KINDS, 0) | {row["change"]: row["rows"] for row in result.to_pylist()}


def rows(
    engine: Engine, table: Table, old: Rows, new: Rows, part: str, limit: int | None
) -> pa.Table:
    query = (
        f"select * from ({_joined(table, '_part::varchar = $part')}) order by change, after, before"
    )
    return engine.query(f"{query} limit $limit", {"part": part, "limit": limit}, old=old, new=new)
