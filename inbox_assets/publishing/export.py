"""The ledger as tables of the warehouse: `inbox.files`, `inbox.events` and `inbox.checks`."""

import os
import shutil
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from inbox_assets import disk
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger import schema
from inbox_assets.ledger.changes import BLOCK
from inbox_assets.ledger.queries import Ledger
from inbox_assets.warehouse.reshape import settle
from inbox_assets.warehouse.spool import Spool

_MOMENT = pa.timestamp("us", "UTC")
_TYPES = {
    "day": pa.date32(),
    "last_day": pa.date32(),
    "replaced_by": pa.list_(pa.int64()),
    **dict.fromkeys(("arrived_at", "finished_at", "at"), _MOMENT),
    **dict.fromkeys(("is_current", "accepted", "dismissed", "passed"), pa.bool_()),
    **dict.fromkeys(("delivery", "event", "version", "size", "attempts", "edit_of"), pa.int64()),
    **{f"rows_{n}": pa.int64() for n in ("read", "loaded", "rejected", "erased", "replaced")},
    **dict.fromkeys(("observed", "expected_min", "expected_max"), pa.float64()),
}
_FILES = [
    "feed",
    "day",
    "part",
    "version",
    "name",
    "sha256",
    "size",
    "state",
    "reason",
    "is_current",
    "rows_read",
    "rows_loaded",
    "rows_rejected",
    "attempts",
    "arrived_at",
    "finished_at",
    "run_id",
    "rows_erased",
    "last_day",
    "accepted",
    "dismissed",
    "feed_version",
    "rows_replaced",
    "replaced_by",
    "edit_of",
    "edited_by",
]
_COLUMNS = {
    "files": ["delivery", *_FILES],
    "events": ["event", "at", "delivery", "feed", "state", "note", "actor", "run_id"],
    "checks": [
        "delivery",
        "feed",
        "day",
        "part",
        "table_name",
        "gate",
        "passed",
        "severity",
        "observed",
        "expected_min",
        "expected_max",
    ],
}


def _rows(ledger: Ledger, table: str, block: int) -> list[Any]:
    d, e = schema.deliveries.c, schema.events.c
    first, last = block * BLOCK, (block + 1) * BLOCK - 1
    if table == "events":
        query = sa.select(e.id, *(e[name] for name in _COLUMNS[table][1:]))
        return ledger.rows(query.where(e.delivery.between(first, last)).order_by(e.id))
    names = _FILES if table == "files" else ["feed", "day", "part", "outcome"]
    query = sa.select(d.id, *(d[name] for name in names))
    rows = ledger.rows(query.where(d.id.between(first, last)).order_by(d.id))
    if table == "files":
        return rows
    return [
        (*own, v.table, v.gate, v.passed, v.severity, v.observed, v.expected_min, v.expected_max)
        for *own, outcome in rows
        for v in outcome.verdicts
    ]


def export(inbox: Inbox) -> None:
    """Write the blocks of deliveries that have changed."""
    ledger, table = inbox.ledger, schema.unexported
    with inbox.lock("inbox", "write"):
        changed, now = ledger.rows(sa.select(table.c.id, table.c.block)), inbox.clock.now()
        for name, columns in _COLUMNS.items():
            stored = inbox.store.table("inbox", name)
            arrow = pa.schema([(c, _TYPES.get(c, pa.string())) for c in columns])
            settle(stored, arrow, now)
            for block in {block for _, block in changed}:
                rows = _rows(ledger, name, block)
                spool = Spool(arrow, inbox.home.staging("inbox") / "draft")
                try:
                    if rows:
                        spool.add(
                            pa.record_batch([*map(list, zip(*rows, strict=True))], schema=arrow)
                        )
                    draft = spool.close(to_disk=True).path
                    ((_, target),) = stored.put(f"block-{block:06}", draft, now)
                    disk.sync(draft)
                    os.replace(draft, target)
                finally:
                    spool.discard()
            if changed:
                disk.sync(stored.directory)
        if changed:
            with ledger.change(now) as changes:
                changes.delete(table, [id for id, _ in changed])
        shutil.rmtree(inbox.home.staging("inbox"), ignore_errors=True)
