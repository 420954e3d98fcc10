"""`warehouse.duckdb`: views only, so that a client may hold it open while loads go on."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from inbox_assets import disk
from inbox_assets.warehouse import sql
from inbox_assets.warehouse.store import Store, StoredTable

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
            yield f"create or replace view {latest} as {rows} where _day = ({_last_day(table)})"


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


def _last_day(table: StoredTable) -> str:
    """By file, since a loaded day of no rows is still the last one."""
    files = sql.glob(table.directory, "*.parquet")
    return f"select max(try_cast(left(right(file, 18), 10) as date)) from glob({files})"
