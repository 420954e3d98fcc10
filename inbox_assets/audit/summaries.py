"""Whether `ozet` is the summary of `temiz`."""

import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

from inbox_assets.config.layers import Layer
from inbox_assets.errors import InboxError
from inbox_assets.findings import Finding
from inbox_assets.ledger.delivery import Delivery
from inbox_assets.publishing.locked_feed import LockedFeed
from inbox_assets.publishing.summary import unread_columns
from inbox_assets.warehouse.reshape import conform
from inbox_assets.words import backfill_command, days_named


def summaries(locked: LockedFeed, deliveries: dict[int, Delivery]) -> Iterator[Finding]:
    feed = locked.feed
    for name in feed.tables:
        wrong = []
        for day, known in locked.ledger.days(feed.name).items():
            slots = [slot for slot in locked.ledger.slots(feed.name, day) if slot.current]
            fresh = [slot.rules == feed.rules for slot in slots]
            # With no part under today's feed file, the summary is an earlier one's too.
            if known.complete and not known.pruned and any(fresh):
                unread = unread_columns(feed, locked.summarisers, slots, deliveries.__getitem__)
                # A summary that cannot be computed is a problem of its own.
                with suppress(InboxError):
                    wrong += [day] if unread or _differs(locked, name, day) else []
        if wrong:
            yield Finding(
                "summary",
                f"{feed.name}.{Layer.OZET.of(name)} is not the summary of its rows on "
                f"{days_named(wrong)}. To rebuild: {backfill_command(feed.name, wrong)}",
            )


def _differs(locked: LockedFeed, name: str, day: date) -> bool:
    temiz, ozet = (locked.table(layer, name) for layer in (Layer.TEMIZ, Layer.OZET))
    due = locked.summarisers[name].rows(day, temiz.rows(day))[0]
    stored = [row for batch in ozet.rows(day).batches() for row in batch.to_pylist()]
    wanted = [row for batch in due.to_batches() for row in conform(batch, ozet.schema).to_pylist()]
    return len(stored) != len(wanted) or any(
        _is_other(one[column], other[column])
        for one, other in zip(stored, wanted, strict=True)
        for column in due.schema.names
    )


def _is_other(stored: Any, wanted: Any) -> bool:
    """Only numbers count. A sum of floats depends on its order, and a list or `any_value` too."""
    if isinstance(stored, float) and isinstance(wanted, float):
        return stored == stored and not math.isclose(stored, wanted, rel_tol=1e-6, abs_tol=1e-9)
    return any(isinstance(value, int | Decimal) for value in (stored, wanted)) and stored != wanted
