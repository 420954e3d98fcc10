"""One table's live files. Whoever asks for rows gets all of them, or an error."""

from collections.abc import Iterable
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from inbox_assets.config.model_keys import ModelKey
from inbox_assets.errors import Damaged, TransientError
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.records import TableFile
from inbox_assets.warehouse.store import Stored, head_of
from inbox_assets.words import backfill_command, days_named

if TYPE_CHECKING:
    import pyarrow as pa


class StoredTable:
    def __init__(self, inbox: Inbox, owner: str, name: str) -> None:
        self._ledger, self.owner, self.name = inbox.ledger, owner, name
        self.label = str(owner) if isinstance(owner, ModelKey) else f"{owner}.{name}"
        self.folder = inbox.store.folder(owner, name)

    @classmethod
    def of_model(cls, inbox: Inbox, key: ModelKey) -> "StoredTable":
        return cls(inbox, key, key.name)

    @cached_property
    def schema(self) -> "pa.Schema":
        return self.folder.schema()

    def files(self, *days: date) -> list[TableFile]:
        """Of these days, else of all. They are in the order of their rows' deliveries."""
        span = (min(days), max(days)) if days else (date.min, date.max)
        found, wanted = self._ledger.live_files(self.owner, self.name, *span), set(days)
        own = (file for file in found if file.day in wanted or not days)
        return sorted(own, key=lambda file: (file.day, file.deliveries))

    def is_lost(self, file: TableFile) -> bool:
        return not self.folder.has(file.name, file.size)

    def lost(self) -> list[TableFile]:
        return [file for file in self.files() if self.is_lost(file)]

    def sound(self, *days: date) -> list[TableFile]:
        return [file for file in self.files(*days) if not self.is_lost(file)]

    def rows(self, *days: date) -> Stored:
        return self.stored(self.files(*days))

    def stored(self, files: Iterable[TableFile]) -> Stored:
        files = list(files)
        if lost := [file for file in files if self.is_lost(file)]:
            if self._ledger.journal(self.owner):
                raise TransientError(f"{self.owner} is in mid-change. First: inbox-assets run")
            raise Damaged(" ".join(lost_words(lost)))
        return self.folder.stored(file.name for file in files)

    def head(self) -> str:
        live, _ = self._ledger.file_numbers(self.owner, self.name)
        return head_of(live, self._ledger.last_days(self.owner, self.name, 1).values())


def lost_words(lost: list[TableFile]) -> tuple[str, str]:
    """What has happened to these files of one owner, and what to do."""
    owner, days = lost[0].feed, [file.day for file in lost]
    if isinstance(owner, ModelKey):
        tables, command = str(owner), "inbox-assets run"
    else:
        tables = ", ".join(sorted({f"{owner}.{file.table}" for file in lost}))
        command = backfill_command(owner, days)
    return (
        f"Files of {tables} are missing or cut short, on {days_named(days)}.",
        f"Put them back from a backup, or rebuild them: {command}",
    )
