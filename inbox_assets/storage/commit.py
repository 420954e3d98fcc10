"""Changes to one owner's tables. Each table shows all of them at once, when its head is renamed."""

import filecmp
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from itertools import count, filterfalse
from pathlib import Path
from uuid import uuid4

from inbox_assets.config.model_keys import ModelKey
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.changes import Changes
from inbox_assets.ledger.records import TableFile
from inbox_assets.storage.journal import Move, journalled
from inbox_assets.storage.table import StoredTable
from inbox_assets.warehouse.edit import Edit
from inbox_assets.warehouse.spool import deliveries_in
from inbox_assets.warehouse.store import HEAD, Stored, file_name, head_file, head_of

_SMALL, _MOST_SMALL = 2 * 2**20, 8
"""A day that has so many files under this size gets them merged, with its next rows."""


@dataclass
class _Day:
    stay: list[TableFile] = field(default_factory=list)
    go: list[TableFile] = field(default_factory=list)
    draft: Path | None = None
    lost: tuple[int, ...] | None = None
    """The deliveries whose rows belong here, and are still to be rebuilt."""


class Commit:
    """The caller holds the owner's lock. Of two changes to a table's day, the later counts."""

    def __init__(self, inbox: Inbox, owner: str) -> None:
        self._inbox, self._owner = inbox, owner
        self._tables: dict[str, dict[date, _Day]] = defaultdict(dict)

    def __bool__(self) -> bool:
        return any(self._tables.values())

    def edit(self, table: StoredTable, day: date, edit: Edit, *, wanted: bool = True) -> None:
        """With `wanted`, a day of no rows is still a loaded day, and has a file."""
        files = table.files(day)
        sound = [file for file in files if not table.is_lost(file)]
        stay = [file for file in files if file.deliveries and edit.staying >= {*file.deliveries}]
        small = [file for file in stay if file in sound and (file.size or 0) < _SMALL]
        if edit.added and len(small) >= _MOST_SMALL:
            stay = [file for file in stay if file not in small]
        change = self._tables[table.name][day] = _Day(stay, [f for f in files if f not in stay])
        shared = [file for file in change.go if edit.staying.intersection(file.deliveries)]
        lost = edit.staying & {id for file in shared if file not in sound for id in file.deliveries}
        change.lost = tuple(sorted(lost)) or None
        wanted &= not stay and not lost
        if (copied := table.stored(f for f in shared if f in sound)) or edit.added or wanted:
            spool = edit.stage(table.schema, self.draft(), copied)
            change.draft = spool.path if spool.rows or wanted else None
        # So a backfill that changes nothing takes no room.
        if change.draft and len(change.go) == 1 and change.go[0] in sound:
            (old,) = table.stored(change.go).paths
            if filecmp.cmp(old, change.draft, shallow=False):
                self._tables[table.name][day] = _Day(files)

    def put(self, table: StoredTable, day: date, draft: Path | None) -> None:
        """With None, the day is removed."""
        self._tables[table.name][day] = _Day(go=table.files(day), draft=draft)

    def lack(self, table: StoredTable, day: date, deliveries: Iterable[int] = ()) -> None:
        """Note that the rows of these deliveries, else of the whole day, are to be rebuilt."""
        files, lost = table.files(day), tuple(sorted(deliveries))
        self._tables[table.name][day] = _Day(files, lost=lost) if lost else _Day([], files, lost=())

    def rows(self, table: StoredTable, day: date) -> Stored | None:
        """As they will be. None where some are lost."""
        change = self._tables[table.name].get(day) or _Day(table.files(day))
        if change.lost is not None or any(map(table.is_lost, change.stay)):
            return None
        return Stored((*table.stored(change.stay).paths, *filter(None, [change.draft])))

    def draft(self) -> Path:
        (staging := self._inbox.home.staging(self._owner)).mkdir(parents=True, exist_ok=True)
        return staging / uuid4().hex

    def record(self, also: Sequence[Move] = ()) -> None:
        with self.recorded(also):
            pass

    @contextmanager
    def recorded(self, also: Sequence[Move] = (), *, actor: str | None = None) -> Iterator[Changes]:
        """One transaction, after which the files and `also` are renamed."""
        come: list[TableFile] = []
        go = [file for days in self._tables.values() for day in days.values() for file in day.go]
        moves = [move for name in self._tables for move in self._moves(name, come)]
        with journalled(self._inbox, self._owner, [*moves, *also], actor=actor) as changes:
            changes.put_table_files(come, go)
            yield changes

    def _moves(self, table: str, come: list[TableFile]) -> Iterator[Move]:
        days, folder = self._tables[table], self._inbox.store.folder(self._owner, table).path
        if all(not day.go and not day.draft and day.lost is None for day in days.values()):
            return
        ledger, gone = self._inbox.ledger, {f.number for day in days.values() for f in day.go}
        live, retired = ledger.file_numbers(self._owner, table)
        last_days = ledger.last_days(self._owner, table, len(gone) + 1)
        # A number is free only once its file is unlinked.
        free = filterfalse((live | retired).__contains__, count(1))

        def add(day: date, size: int | None, deliveries: tuple[int, ...]) -> Path:
            last_days[number := next(free)] = day
            name = file_name(day, number)
            come.append(TableFile(self._owner, table, name, day, number, size, deliveries))
            return folder / name

        for day, change in days.items():
            if change.lost is not None:
                add(day, None, change.lost)
            if draft := change.draft:
                # A model's column of that name may hold anything.
                ids = () if isinstance(self._owner, ModelKey) else deliveries_in(draft)
                yield draft, add(day, draft.stat().st_size, ids)
        last_days = {number: day for number, day in last_days.items() if number not in gone}
        head = head_of((live - gone).union(last_days), last_days.values())
        (draft := self.draft()).write_bytes(head_file(head))
        yield draft, folder / HEAD
