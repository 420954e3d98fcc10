"""The steps from each released format of the ledger to today's."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

import sqlalchemy as sa

from inbox_assets.errors import ConfigError
from inbox_assets.ledger import schema
from inbox_assets.ledger.changes import BLOCK, chunks
from inbox_assets.ledger.delivery import days_between
from inbox_assets.ledger.records import Slot
from inbox_assets.model import State


def stored_version(connection: sa.Connection) -> int | None:
    if not sa.inspect(connection).has_table(schema.version.name):
        return None
    return int(connection.execute(sa.select(schema.version.c.version)).scalar_one())


def upgrade(connection: sa.Connection) -> None:
    """Bring the ledger to today's version, within the caller's one transaction."""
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
    if found == 1:
        _from_1(connection)
    connection.execute(schema.version.update().values(version=schema.VERSION))


def _from_1(connection: sa.Connection) -> None:
    """A slot was a part of a day, and named two deliveries: the one in `ham`, and the current."""
    old = sa.Table("slots", sa.MetaData(), autoload_with=connection)
    slots = [vars(slot) for row in connection.execute(old.select()) for slot in _split(row)]
    old.drop(connection)
    connection.exec_driver_sql("drop index deliveries_by_state")
    for table in (schema.deliveries, schema.days, schema.scans):
        known = {column["name"] for column in sa.inspect(connection).get_columns(table.name)}
        for column in table.columns:
            if column.name not in known:
                spelled = sa.schema.CreateColumn(column).compile(connection)
                connection.exec_driver_sql(f"alter table {table.name} add column {spelled}")
        for index in table.indexes:
            index.create(connection, checkfirst=True)
    schema.metadata.create_all(connection)
    for some in chunks(slots):
        connection.execute(schema.slots.insert(), some)
    _name_replacements(connection)
    _name_feeds(connection)
    last = connection.scalar(sa.select(sa.func.max(schema.deliveries.c.id))) or 0
    blocks = [{"block": block} for block in range(last // BLOCK + 1)]
    connection.execute(schema.unexported.insert(), blocks)


def _split(row: Any) -> Iterator[Slot]:
    place = row.feed, row.day, row.part
    if row.current:
        raw = row.rows if row.held else row.ham_rows
        yield Slot(*place, row.current, True, raw, row.rows, held=row.held, rules=row.rules)
    if row.held or not row.current:
        good = {table: rows - row.rejected_rows[table] for table, rows in row.ham_rows.items()}
        yield Slot(*place, row.ham, False, row.ham_rows, good)


def _name_replacements(connection: sa.Connection) -> None:
    """On each day, the next version of its part; else the next under another `files.pattern`."""
    d, s = schema.deliveries.c, schema.slots.c
    stands = {(*row,) for row in connection.execute(sa.select(s.delivery, s.day).where(s.current))}
    passed = sa.select(d.id, d.feed, d.day, d.last_day, d.part, d.named_by).where(
        d.result == State.FINISHED, d.state != State.WITHDRAWN, d.naming != "manifest"
    )
    by_day: dict[tuple[str, date], list[Any]] = defaultdict(list)
    stated = sa.case((d.version_in_name, d.version), else_=0)
    for row in connection.execute(passed.order_by(stated, d.id)):
        for day in days_between(row.day, row.last_day):
            by_day[row.feed, day].append(row)
    found: dict[int, set[int]] = defaultdict(set)
    for (_, day), rows in by_day.items():
        for at, row in enumerate(rows):
            later = () if (row.id, day) in stands else rows[at + 1 :]
            own = [e for e in later if e.part == row.part]
            for other in (own or [e for e in later if e.named_by != row.named_by])[:1]:
                found[row.id].add(other.id)
    for id, others in found.items():
        connection.execute(
            schema.deliveries.update().where(d.id == id).values(replaced_by=sorted(others))
        )


def _name_feeds(connection: sa.Connection) -> None:
    d, files = schema.deliveries.c, schema.feed_files.c
    versions = dict(connection.execute(sa.select(files.feed, files.version)).all())
    last = sa.select(sa.func.max(d.id)).where(d.feed_version.is_not(None)).group_by(d.feed)
    versions.update(
        connection.execute(sa.select(d.feed, d.feed_version).where(d.id.in_(last))).all()
    )
    for feed, version in versions.items():
        connection.execute(schema.feeds.insert().values(feed=feed, version=version))
