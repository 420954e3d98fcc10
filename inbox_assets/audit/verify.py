"""`doctor --verify`: whether the ledger, the archived files and the tables agree."""

import os
from collections import Counter
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets import disk
from inbox_assets.audit.account import Account
from inbox_assets.audit.second_look import second_look
from inbox_assets.audit.summaries import summaries
from inbox_assets.config.feed import layer_name
from inbox_assets.config.model_keys import model_key
from inbox_assets.findings import Finding
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.delivery import OPEN, Delivery
from inbox_assets.ledger.life import State
from inbox_assets.modelling.plan import PRUNED
from inbox_assets.publishing.locked_feed import LockedFeed
from inbox_assets.warehouse.spool import read_batches
from inbox_assets.warehouse.store import StoredTable
from inbox_assets.words import printable

_RESTORE = "Restore it from a backup"


def verify_feed(locked: LockedFeed) -> Iterator[Finding]:
    deliveries = locked.ledger.of_feed(locked.feed.name)
    yield from _files(locked, deliveries)
    by_id = {delivery.id: delivery for delivery in deliveries}
    damage = list(_tables(locked, by_id))
    yield from damage
    # The rest reads the tables, and could only repeat that they are damaged.
    if not any(finding.code == "table" for finding in damage):
        passed = [d for d in deliveries if d.has_passed and d.naming != "manifest"]
        yield from Account(locked, passed).findings()
        yield from second_look(locked, deliveries)
        yield from summaries(locked, by_id)


def verify_model(inbox: Inbox, name: str) -> Iterator[Finding]:
    with inbox.lock(model_key(name), "load"):
        table, built = inbox.store.table("models", name), inbox.ledger.model_days(model_key(name))
        wanted = {(day, day): b.rows for day, b in built.items() if b.rows and b.inputs != PRUNED}
        yield from _compare(model_key(name), table, "_day", Counter(wanted))


def _files(locked: LockedFeed, deliveries: list[Delivery]) -> Iterator[Finding]:
    inbox, known = locked.inbox, set()
    last = {delivery.sha256: delivery.id for delivery in deliveries}
    for done, delivery in enumerate(deliveries, 1):
        known |= {*(file.kept for file in delivery.files), *delivery.outcome.reports}
        for index, file in enumerate(() if delivery.state in OPEN else delivery.files):
            if not file.kept:
                continue
            path, name = inbox.path(file.kept), printable(file.kept)
            if not path.is_file():
                # A quarantined file that was moved back to the inbox is a later delivery now.
                if delivery.state == State.QUARANTINED and last[delivery.sha256] != delivery.id:
                    continue
                yield Finding(
                    "file_missing",
                    f"The file of delivery {delivery.id} is gone. {_RESTORE}.",
                    file=name,
                )
            elif index == 0 and delivery.sha256 and disk.digest(path) != delivery.sha256:
                message = f"Its SHA-256 is not that of delivery {delivery.id}. {_RESTORE}."
                yield Finding("file_changed", message, file=name)
        counts = delivery.rows_loaded, delivery.rows_rejected, delivery.rows_erased
        if delivery.state == State.FINISHED and (delivery.rows_read or 0) != sum(
            n or 0 for n in counts
        ):
            yield Finding(
                "counts", f"The counts of delivery {delivery.id} do not add up.", file=delivery.name
            )
        inbox.progress.update(f"Verifying {delivery.feed}", done, len(deliveries))
    for folder in ("tamam", "hatali"):
        for top, _, names in os.walk(inbox.home.folder(locked.feed.name, folder)):
            for found in (
                inbox.relative(Path(top, name)) for name in names if not name.startswith(".")
            ):
                if found not in known:
                    message = (
                        "The ledger does not know this file. To load it, move it to the inbox."
                    )
                    yield Finding("unknown_file", message, "warn", printable(found))


def _tables(locked: LockedFeed, deliveries: dict[int, Delivery]) -> Iterator[Finding]:
    feed = locked.feed
    slots = locked.ledger.slots(feed.name, date.min, date.max)
    for name in feed.tables:
        layers = {
            "ham": {(s.day, s.delivery): s.raw_rows.get(name, 0) for s in slots if not s.held},
            "temiz": {(s.day, s.delivery): s.rows.get(name, 0) for s in slots if s.current},
        }
        for layer, wanted in layers.items():
            table = layer_name(name, layer)
            yield from _compare(
                f"{feed.name}.{table}", locked.table(table), "_delivery", Counter(wanted)
            )
        ozet = locked.table(layer_name(name, "ozet"))
        for day, known in locked.ledger.days(feed.name).items():
            if known.complete and name in known.measures and not known.pruned and not ozet.has(day):
                yield Finding(
                    "table", f"{feed.name}.{ozet.directory.name} lacks {day}. Backfill that day."
                )
    loaded: Counter[int | None] = Counter()
    spans = Counter(slot.delivery for slot in slots if slot.current)
    for slot in slots:
        loaded[slot.delivery] += sum(slot.rows.values()) * slot.current
    for id, delivery in deliveries.items():
        cut = delivery.replaced_by or delivery.cover.yields_to or delivery.cover.narrowed
        whole = spans[id] == len(delivery.days) and not cut
        if delivery.is_current != (id in spans) or (whole and loaded[id] != delivery.rows_loaded):
            yield Finding(
                "counts", f"The ledger disagrees with itself on delivery {id}.", file=delivery.name
            )


def _compare(label: str, table: StoredTable, by: str, wanted: Counter[Any]) -> Iterator[Finding]:
    found: Counter[Any] = Counter()
    for path in table.files():
        day = date.fromisoformat(path.stem)
        try:
            # Every column is read, so that a damaged page shows.
            for batch in read_batches(path):
                found.update(
                    {
                        (day, c["values"]): c["counts"]
                        for c in pc.value_counts(batch[by]).to_pylist()
                    }
                )
        except (OSError, pa.ArrowException):
            yield Finding("table", f"{label} is damaged on {day}. {_RESTORE}.")
    for key in sorted(key for key in wanted.keys() | found.keys() if wanted[key] != found[key]):
        whose = f" of delivery {key[1]}" if by == "_delivery" else ""
        yield Finding(
            "table",
            f"{label} has {found[key]:,} rows{whose} on {key[0]}, and the ledger says "
            f"{wanted[key]:,}. {_RESTORE}, or backfill that day.",
        )
