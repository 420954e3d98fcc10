"""The ledger as tables of the warehouse: `inbox.files`, `inbox.events` and `inbox.checks`."""

from datetime import date
from typing import Any

import pyarrow as pa

from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.changes import BLOCK
from inbox_assets.ledger.queries import Ledger
from inbox_assets.storage.commit import Commit
from inbox_assets.storage.damage import note_erasures
from inbox_assets.storage.owning import owning
from inbox_assets.storage.settle import settle
from inbox_assets.warehouse.edit import Edit

_TYPES = {
    **dict.fromkeys(("day", "last_day"), pa.date32()),
    "replaced_by": pa.list_(pa.int64()),
    **dict.fromkeys(("arrived_at", "finished_at", "at"), pa.timestamp("us", "UTC")),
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
    if table == "files":
        return ledger.block(block, _FILES)
    if table == "events":
        events = ledger.block(block, _COLUMNS[table][1:], events=True)
        # One of no delivery, such as a day's dismissal, has no state either.
        return [
            row if row.delivery else (*row[:2], None, row.feed, None, *row[5:]) for row in events
        ]
    return [
        (*own, v.table, v.gate, v.passed, v.severity, v.observed, v.expected_min, v.expected_max)
        for *own, outcome in ledger.block(block, ["feed", "day", "part", "outcome"])
        for v in outcome.verdicts
    ]


def export(inbox: Inbox) -> None:
    """Write the blocks of deliveries that have changed, or are lost. Each is stored as a day."""
    ledger = inbox.ledger
    with owning(inbox, "inbox"):
        note_erasures(inbox)
        changed, commit, last = ledger.unexported(), Commit(inbox, "inbox"), ledger.last_delivery()
        for name, columns in _COLUMNS.items():
            schema = pa.schema([(column, _TYPES.get(column, pa.string())) for column in columns])
            table = settle(inbox, "inbox", name, schema)
            sound = {file.day.toordinal() - 1 for file in table.sound()}
            for block in {*changed.values(), *{*range(last and last // BLOCK + 1)} - sound}:
                cells = [*map(list, zip(*_rows(ledger, name, block), strict=True))]
                rows = pa.table(cells, schema=schema) if cells else schema.empty_table()
                commit.edit(table, date.fromordinal(block + 1), Edit(added=[rows.to_batches]))
        if commit:
            with commit.recorded() as changes:
                changes.exported(changed)
