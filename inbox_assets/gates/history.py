"""What a part held before a day: for the gates that look back."""

from datetime import date

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.table import StoredTable
from inbox_assets.warehouse.store import Stored


class History:
    def __init__(self, inbox: Inbox, feed: Feed) -> None:
        self._inbox, self._feed = inbox, feed

    def rows_before(self, table: str, part: str, day: date) -> tuple[date, Stored] | None:
        """The part's last loaded day, with all of that day's rows."""
        if not (slot := self._inbox.ledger.slot_before(self._feed.name, part, day)):
            return None
        rows = StoredTable(self._inbox, self._feed.name, Layer.TEMIZ.of(table)).rows(slot.day)
        return (slot.day, rows) if rows else None

    def fields_before(self, part: str, day: date) -> dict[str, object] | None:
        """None also where the statement before reaches into this day: its end is not our start."""
        ledger, feed = self._inbox.ledger, self._feed.name
        slot = ledger.slot_before(feed, part, day)
        if not slot or ledger.by_id([slot.delivery])[slot.delivery].last_day >= day:
            return None
        for batch in StoredTable(self._inbox, feed, Layer.FIELDS).rows(slot.day).batches():
            if (row := batch["_delivery"].index(slot.delivery).as_py()) >= 0:
                return dict(batch.slice(row, 1).to_pylist()[0])
        return None
