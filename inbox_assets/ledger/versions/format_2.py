"""A slot for each delivery, and a record of which delivery replaced which."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"

_COLUMNS: dict[str, list[tuple[str, Any, str | None]]] = {
    "deliveries": [
        ("dated_by", sa.String, ""),
        ("rows_replaced", sa.BigInteger, None),
        ("replaced_by", sa.JSON, "[]"),
        ("edit_of", sa.BigInteger, None),
        ("edited_by", sa.Text, None),
        ("cover", sa.JSON, "{}"),
    ],
    "days": [("unread", sa.JSON, "[]")],
    "scans": [("before", sa.DateTime, None)],
}
_DELIVERIES_IN_A_BLOCK = 2000


def upgrade() -> None:
    for table, columns in _COLUMNS.items():
        for name, type, default in columns:
            column = sa.Column(name, type, nullable=default is None, server_default=default)
            op.add_column(table, column)
    op.drop_index("deliveries_by_state")
    op.create_index("deliveries_by_state", "deliveries", ["feed", "state", "dated_by"])
    op.create_index("deliveries_by_part", "deliveries", ["part", "feed", "last_day"])
    deliveries = _stored("deliveries")
    _name_replacements(deliveries, _split_slots())
    _name_feeds(deliveries)
    # `inbox.files` has new columns, so all of it is written again.
    last = op.get_bind().scalar(sa.select(sa.func.max(deliveries.c.id))) or 0
    blocks = range(last // _DELIVERIES_IN_A_BLOCK + 1)
    op.bulk_insert(_stored("unexported"), [{"block": block} for block in blocks])


def _stored(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())


def _split_slots() -> list[dict[str, Any]]:
    """A slot was a part of a day, and named two deliveries: the one in `ham`, and the current."""
    old = op.get_bind().execute(_stored("slots").select())
    slots = [slot for row in old for slot in _split(row)]
    op.drop_table("slots")
    table = op.create_table(
        "slots",
        sa.Column("feed", sa.String, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("part", sa.Text, primary_key=True),
        sa.Column("delivery", sa.BigInteger, primary_key=True, index=True),
        sa.Column("current", sa.Boolean, primary_key=True),
        sa.Column("raw_rows", sa.JSON, nullable=False),
        sa.Column("rows", sa.JSON, nullable=False),
        sa.Column("windows", sa.JSON, nullable=False),
        sa.Column("held", sa.Boolean, nullable=False),
        sa.Column("rules", sa.String),
        sa.Index("slots_by_rules", "feed", "rules", "day"),
        sa.Index("slots_by_part", "feed", "part", "day"),
    )
    op.bulk_insert(table, slots)
    return slots


def _split(row: Any) -> Iterator[dict[str, Any]]:
    place = {"feed": row.feed, "day": row.day, "part": row.part, "windows": []}
    if row.current:
        raw = row.rows if row.held else row.ham_rows
        own = {"raw_rows": raw, "rows": row.rows, "held": row.held, "rules": row.rules}
        yield {**place, "delivery": row.current, "current": True, **own}
    if row.held or not row.current:
        good = {table: rows - row.rejected_rows[table] for table, rows in row.ham_rows.items()}
        own = {"raw_rows": row.ham_rows, "rows": good, "held": False, "rules": None}
        yield {**place, "delivery": row.ham, "current": False, **own}


def _name_replacements(deliveries: sa.Table, slots: list[dict[str, Any]]) -> None:
    """On each day, the next version of its part; else the next under another `files.pattern`."""
    d = deliveries.c
    stands = {(slot["delivery"], slot["day"]) for slot in slots if slot["current"]}
    passed = sa.select(d.id, d.feed, d.day, d.last_day, d.part, d.named_by).where(
        d.result == "finished", d.state != "withdrawn", d.naming != "manifest"
    )
    by_day = defaultdict(list)
    stated = sa.case((d.version_in_name, d.version), else_=0)
    for row in op.get_bind().execute(passed.order_by(stated, d.id)):
        for later_days in range((row.last_day - row.day).days + 1):
            by_day[row.feed, row.day + timedelta(later_days)].append(row)
    found: dict[int, set[int]] = defaultdict(set)
    for (_, day), rows in by_day.items():
        for at, row in enumerate(rows):
            later = [] if (row.id, day) in stands else rows[at + 1 :]
            own = [e for e in later if e.part == row.part]
            for other in (own or [e for e in later if e.named_by != row.named_by])[:1]:
                found[row.id].add(other.id)
    for id, others in found.items():
        op.execute(deliveries.update().where(d.id == id).values(replaced_by=sorted(others)))


def _name_feeds(deliveries: sa.Table) -> None:
    feeds = op.create_table(
        "feeds",
        sa.Column("feed", sa.String, primary_key=True),
        sa.Column("version", sa.String, nullable=False),
    )
    d, files, execute = deliveries.c, _stored("feed_files").c, op.get_bind().execute
    versions = dict(execute(sa.select(files.feed, files.version)).all())
    last = sa.select(sa.func.max(d.id)).where(d.feed_version.is_not(None)).group_by(d.feed)
    versions.update(execute(sa.select(d.feed, d.feed_version).where(d.id.in_(last))).all())
    op.bulk_insert(feeds, [{"feed": feed, "version": each} for feed, each in versions.items()])
