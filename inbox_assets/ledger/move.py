"""Copy a SQLite ledger into Postgres, in one transaction."""

import os
from pathlib import Path

import sqlalchemy as sa

from inbox_assets.errors import ConfigError
from inbox_assets.ledger import schema
from inbox_assets.ledger.database import Database, moved_marker


def move_to_postgres(path: Path, url: str) -> int:
    """Returns the number of deliveries. The old file stays beside the home's others, renamed."""
    if not path.exists():
        raise ConfigError("This home has no SQLite ledger, so there is nothing to move.")
    old, new = Database(path), Database(path, url, moving_in=True)
    count = sa.select(sa.func.count()).select_from(schema.deliveries)
    try:
        # The write lock keeps other writers out while it is copied.
        with old.writing() as source:
            with new.writing() as target:
                # With the marker, what is there is our own copy, cut short before the rename.
                if target.scalar(count) and not moved_marker(path).exists():
                    raise ConfigError("That database holds a ledger already. Name an empty one.")
                moved_marker(path).touch()
                for table in schema.metadata.sorted_tables:
                    _copy(table, source, target)
            deliveries = source.execute(count).scalar_one()
    finally:
        old.close()
        new.close()
    for ending in ("-wal", "-shm", ""):
        if (each := Path(f"{path}{ending}")).exists():
            os.replace(each, f"{path}.moved{ending}")
    return int(deliveries)


def _copy(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    target.execute(table.delete())
    for rows in source.execute(table.select()).mappings().partitions(5000):
        target.execute(table.insert(), [dict(row) for row in rows])
    if "id" in table.c:
        sequence = sa.func.pg_get_serial_sequence(table.name, "id")
        after = sa.func.coalesce(sa.func.max(table.c.id), 0) + 1
        target.execute(sa.select(sa.func.setval(sequence, after, False)))
