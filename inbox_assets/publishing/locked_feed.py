"""A feed under its load lock: recovered from any crash, with its tables in today's shape."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

import pyarrow as pa

from inbox_assets import disk
from inbox_assets.config.feed import Feed, layer_name
from inbox_assets.errors import TransientError
from inbox_assets.gates.gatekeeper import Gatekeeper
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.paths import FOLDERS
from inbox_assets.intake.archive import roll_forward
from inbox_assets.intake.dating import Dating
from inbox_assets.ledger import schema
from inbox_assets.ledger.changes import Changes
from inbox_assets.publishing.summary import Summariser
from inbox_assets.reading import schemas
from inbox_assets.reading.erased import Erased
from inbox_assets.reading.reader import Reader
from inbox_assets.warehouse.engine import Engine
from inbox_assets.warehouse.reshape import settle
from inbox_assets.warehouse.store import Move, StoredTable
from inbox_assets.words import printable


class LockedFeed:
    def __init__(self, inbox: Inbox, feed: Feed) -> None:
        self.inbox, self.feed, self.ledger = inbox, feed, inbox.ledger
        self.staging = inbox.home.staging(feed.name)
        self.engine = Engine(lambda: inbox.engine, feed.timezone, self.staging)
        self.gatekeeper = Gatekeeper(feed, self.engine)
        self.summarisers: dict[str, Summariser] = {}
        self._stored: dict[str, pa.Schema] = {}
        self._serial = count()

    @cached_property
    def reader(self) -> Reader:
        today, erased = self.feed.day_of(self.inbox.clock.now()), Erased.of(self.inbox, self.feed)
        return Reader(self.feed, self.staging, today, self.engine, erased)

    def table(self, name: str) -> StoredTable:
        return self.inbox.store.table(self.feed.name, name)

    def stored_schema(self, name: str) -> pa.Schema:
        if name not in self._stored:
            self._stored[name] = self.table(name).schema()
        return self._stored[name]

    def draft(self) -> Path:
        """A free name in the staging directory."""
        self.staging.mkdir(parents=True, exist_ok=True)
        return self.staging / f"draft-{next(self._serial)}"

    def recover(self) -> None:
        recover(self.inbox, self.feed.name)

    def note_days(self) -> None:
        """Mark the deliveries whose days an edit has left alone, so that none is tried again."""
        if same := Dating(self.ledger, self.feed).sort()[1]:
            with self.ledger.change(self.inbox.clock.now()) as changes:
                for delivery in same:
                    changes.update(delivery, dated_by=self.feed.dating)

    def settle(self, *, narrow: bool = False) -> None:
        feed = self.feed
        for name, table in feed.tables.items():
            # Before anything is rewritten, so that a broken summary changes nothing.
            self.summarisers[name] = Summariser(self.engine, feed, name, schemas.temiz(table))
        declared = {"fields": schemas.fields(feed), "texts": schemas.TEXTS}
        for name, table in feed.tables.items():
            layers = {"ham": schemas.ham(table), "held": schemas.ham(table)}
            layers |= {"temiz": schemas.temiz(table), "rejects": schemas.REJECTS}
            layers["ozet"] = self.summarisers[name].schema
            declared |= {layer_name(name, layer): each for layer, each in layers.items()}
        self._stored.clear()
        for name, columns in declared.items():
            settle(self.table(name), columns, self.inbox.clock.now(), narrow=narrow)


@contextmanager
def journalled(
    inbox: Inbox, name: str, moves: Iterable[Move], *, actor: str | None = None
) -> Iterator[Changes]:
    """One transaction that also puts these renames on record. They are then carried out."""
    relative, moves = inbox.relative, _sealed(inbox.home.staging(name), moves)
    with inbox.ledger.change(inbox.clock.now(), run_id=inbox.run_id, actor=actor) as changes:
        if moves:
            changes.intend(name, [(relative(o) if o else None, relative(t)) for o, t in moves])
        yield changes
    recover(inbox, name)


def _sealed(staging: Path, moves: Iterable[Move]) -> list[Move]:
    """The moves, fit to go on record: their drafts are synced, and under names of their own.

    Whoever wrote a draft deletes it after a fault, and recovery would take that for a move done.
    """
    result, drafts = [], []
    for origin, target in moves:
        if origin and origin.parent == staging:
            drafts.append(origin := origin.rename(f"{origin}.sealed"))
        result.append((origin, target))
    disk.sync_all([*drafts, staging, staging.parent] if drafts else [])
    return result


def recover(inbox: Inbox, name: str) -> None:
    """Finish the renames that are on record. Whatever else is staged was never decided."""
    for id, moves in inbox.ledger.journal(name):
        roll_forward(inbox, moves)
        with inbox.ledger.change(inbox.clock.now()) as changes:
            changes.delete(schema.journal, [id])
    if (staging := inbox.home.staging(name)).exists():
        shutil.rmtree(staging)


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TransientError(disk.explain(error, printable)) from None


@contextmanager
def opened(inbox: Inbox, feed: Feed, *, wait: float = -1) -> Iterator[LockedFeed]:
    with disk_faults(), inbox.lock(feed.name, "load", wait=wait):
        recover(inbox, feed.name)
        # The inbox of a remote or shared source is elsewhere, and an empty one would mislead.
        for folder in FOLDERS[1:] if feed.source.path or feed.source.type != "folder" else FOLDERS:
            inbox.home.folder(feed.name, folder).mkdir(parents=True, exist_ok=True)
        locked = LockedFeed(inbox, feed)
        locked.settle()
        locked.note_days()
        try:
            yield locked
        finally:
            recover(inbox, feed.name)
