"""The ledger as tables of the warehouse: `inbox.files` and `inbox.events`."""

import os
import shutil
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from inbox_assets import disk
from inbox_assets.inbox import Inbox
from inbox_assets.ledger import schema
from inbox_assets.ledger.changes import BLOCK
from inbox_assets.warehouse.reshape import settle
from inbox_assets.warehouse.spool import Spool

_MOMENT = pa.timestamp("us", "UTC")
_TYPES = {
    "day": pa.date32(),
    "last_day": pa.date32(),
    **dict.fromkeys(("arrived_at", "finished_at", "at"), _MOMENT),
    **dict.fromkeys(("is_current", "accepted", "dismissed"), pa.bool_()),
    **dict.fromkeys(("delivery", "event", "version", "size", "attempts"), pa.int64()),
    **{f"rows_{kind}": pa.int64() for kind in ("read", "loaded", "rejected", "erased")},
}
_FILES = (
    "feed day part version name sha256 size state reason is_current rows_read rows_loaded "
    "rows_rejected attempts arrived_at finished_at run_id rows_erased last_day accepted dismissed "
    "feed_version"
)
_D, _E = schema.deliveries.c, schema.events.c
_TABLES: dict[str, tuple[Any, Sequence[Any]]] = {
    "files": (_D.id, [_D.id.label("delivery"), *(_D[name] for name in _FILES.split())]),
    "events": (
        _E.delivery,
        [_E.id.label("event"), _E.at, _E.delivery, _E.feed, _E.state, _E.note, _E.actor, _E.run_id],
    ),
}


def export(inbox: Inbox) -> None:
    """Write the blocks of deliveries that have changed."""
    ledger, table = inbox.ledger, schema.unexported
    with inbox.lock("inbox", "write"):
        changed, now = ledger.rows(sa.select(table.c.id, table.c.block)), inbox.clock.now()
        for name, (id, columns) in _TABLES.items():
            stored = inbox.store.table("inbox", name)
            arrow = pa.schema([(c.name, _TYPES.get(c.name, pa.string())) for c in columns])
            settle(stored, arrow, now)
            for block in {block for _, block in changed}:
                within = id.between(block * BLOCK, (block + 1) * BLOCK - 1)
                rows = ledger.rows(sa.select(*columns).where(within).order_by(columns[0]))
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
