"""What a part held before a day: for the gates that look back."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from inbox_assets.config.feed import Feed, layer_name
from inbox_assets.warehouse.spool import read_batches

if TYPE_CHECKING:
    from inbox_assets.home.inbox import Inbox


class History:
    def __init__(self, inbox: "Inbox", feed: Feed) -> None:
        self._inbox, self._feed = inbox, feed

    def rows_before(self, table: str, part: str, day: date) -> tuple[date, Path] | None:
        """The part's last loaded day, and the file that holds its rows among others."""
        if not (slot := self._inbox.ledger.slot_before(self._feed.name, part, day)):
            return None
        path = self._inbox.store.table(self._feed.name, layer_name(table, "temiz")).file(slot.day)
        return (slot.day, path) if path.exists() else None

    def fields_before(self, part: str, day: date) -> dict[str, object] | None:
        """None also where the statement before reaches into this day: its end is not our start."""
        ledger, feed = self._inbox.ledger, self._feed.name
        slot = ledger.slot_before(feed, part, day)
        if not slot or ledger.by_id([slot.delivery])[slot.delivery].last_day >= day:
            return None
        path = self._inbox.store.table(feed, "fields").file(slot.day)
        for batch in read_batches(path) if path.exists() else ():
            if (row := batch["_delivery"].index(slot.delivery).as_py()) >= 0:
                return dict(batch.slice(row, 1).to_pylist()[0])
        return None
