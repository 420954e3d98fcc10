"""`warehouse.duckdb`: views only, so that a client may hold it open while loads go on."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from inbox_assets import disk
from inbox_assets.warehouse import sql
from inbox_assets.warehouse.store import GONE, Store, StoredTable

PRIVATE_COLUMNS = ("_faults", "_native")
PRIVATE_TABLES = ("held", "texts")


def statements(store: Store, wanted: Collection[tuple[str, str]] | None = None) -> Iterator[str]:
    """With `wanted`, only the schemas that hold those tables."""
    for schema, name, table in store.tables({schema for schema, _ in wanted or ()}):
        prefix, _, layer = name.rpartition("_") if schema != "models" else ("", "", "")
        if layer in PRIVATE_TABLES:
            continue
        columns = [sql.name(c) for c in table.schema().names if c not in PRIVATE_COLUMNS]
        rows = f"select {', '.join(columns)} from {sql.parquet(table.directory, '*.parquet')}"
        if layer == "fields":
            # A statement of several days is stored with each, and is one delivery.
            rows += " qualify _day = max(_day) over (partition by _delivery)"
        yield f"create schema if not exists {sql.name(schema)}"
        yield f"create or replace view {sql.name(schema, name)} as {rows}"
        if layer == "temiz":
            latest = sql.name(schema, f"{prefix}_latest" if prefix else "latest")
            yield f"create or replace view {latest} as {_of_last_day(table, rows)}"


def write(path: Path, views: list[str], scratch: Path) -> None:
    """Replace the catalog by rename, which an open connection does not notice."""
    draft = scratch / "catalog.duckdb"
    leftovers = (draft, draft.with_suffix(".duckdb.wal"))
    for leftover in leftovers:
        leftover.unlink(missing_ok=True)
    try:
        with sql.connect() as engine:
            # The oldest storage format, so that BI tools with an older DuckDB open it too.
            engine.execute(f"attach {sql.text(str(draft))} as warehouse (storage_version 'v1.0.0')")
            engine.execute(";\n".join(["use warehouse", "begin", *views, "commit"]))
            engine.execute("checkpoint warehouse")
        disk.sync(draft)
        os.replace(draft, path)
    finally:
        for leftover in leftovers:
            leftover.unlink(missing_ok=True)


def _of_last_day(table: StoredTable, rows: str) -> str:
    """By file, since a loaded day of no rows is still the last one.

    The day comes first in the query, so that DuckDB lists its file before it lists those to read.
    """
    days = (
        "select try_cast(left(parse_filename(file), 10) as date) as day "
        f"from glob({sql.glob(table.directory, '[0-9]*')}) "
        f"group by all having not bool_or(ends_with(file, {sql.text(GONE)}))"
    )
    return (
        f"select rows.* from (select max(day) as day from ({days})) as last "
        f"join ({rows}) as rows on rows._day = last.day"
    )
