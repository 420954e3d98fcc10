"""Bring a ledger of any released format to today's, by the Alembic revisions in `versions`.

A revision's id is the format's number. It stands in `ledger_version`, which every release reads,
so Alembic keeps no table of its own.
"""

from pathlib import Path

import sqlalchemy as sa

from inbox_assets.errors import ConfigError
from inbox_assets.ledger import schema


def stored_version(connection: sa.Connection) -> int | None:
    if not sa.inspect(connection).has_table(schema.version.name):
        return None
    return int(connection.execute(sa.select(schema.version.c.version)).scalar_one())


def upgrade(connection: sa.Connection) -> None:
    """Within the caller's one transaction, so that a kill leaves the ledger as it was."""
    found = stored_version(connection)
    if found is None:
        schema.metadata.create_all(connection)
        connection.execute(schema.version.insert().values(version=schema.VERSION))
        return
    if found > schema.VERSION:
        raise ConfigError(
            f"The ledger has format {found}, and this release knows up to {schema.VERSION}. "
            "Upgrade inbox-assets."
        )
    from alembic.migration import MigrationContext
    from alembic.operations import Operations
    from alembic.script import ScriptDirectory

    revisions = ScriptDirectory(Path(__file__).parent).iterate_revisions("head", str(found))
    with Operations.context(MigrationContext.configure(connection)):
        for revision in reversed(list(revisions)):
            revision.module.upgrade()
    connection.execute(schema.version.update().values(version=schema.VERSION))
