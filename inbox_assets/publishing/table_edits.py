"""The edits to a day's tables that follow from its slots before and after."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial

import pyarrow as pa

from inbox_assets.config.layers import Layer
from inbox_assets.errors import BadFile
from inbox_assets.ledger.records import Slot
from inbox_assets.ledger.windows import without
from inbox_assets.publishing.day_changes import DayChanges
from inbox_assets.publishing.locked_feed import LockedFeed
from inbox_assets.publishing.portions import Portion, within
from inbox_assets.reading import schemas
from inbox_assets.reading.reader import Reading
from inbox_assets.reading.stored import StoredRows
from inbox_assets.storage.table import StoredTable
from inbox_assets.warehouse.edit import Edit, Source
from inbox_assets.warehouse.spool import Spool

Fresh = Mapping[tuple[date, int, bool], tuple[Reading, bool]]
"""By slot: the reading that fills it, and whether it takes the rows that have no day."""

_SHOWS: dict[Layer, Callable[[Slot], bool]] = {
    Layer.HAM: lambda slot: not slot.held,
    Layer.REJECTS: lambda slot: not slot.held,
    Layer.HELD: lambda slot: slot.held,
    Layer.TEMIZ: lambda slot: slot.current,
}
"""Which slots have rows in each layer. The fields go with `temiz`."""
_ASSETS = (Layer.HAM, Layer.TEMIZ)


class TableEdits:
    """Serves one day."""

    def __init__(self, locked: LockedFeed, changes: DayChanges, fresh: Fresh, day: date) -> None:
        self._locked, self._feed, self._changes = locked, locked.feed, changes
        self._fresh, self._day = fresh, day
        self._stored = StoredRows(locked.inbox, locked.feed)
        self._removed: dict[tuple[Layer, str], set[int]] = defaultdict(set)
        self._added: dict[tuple[Layer, str], list[Spool | Source]] = defaultdict(list)
        self.layers: set[str] = set()
        """Of `ham` and `temiz`, those that change."""
        for old, new in list(changes.changes(day)):
            if old != new or (new and new.key in fresh):
                self._change(old, new)

    def edits(self) -> Iterator[tuple[StoredTable, Edit, bool]]:
        """By table. The flag says that a day of no rows is still a loaded day, and has its file."""
        before = [slot for slots in self._changes.before[self._day].values() for slot in slots]
        after = self._changes.slots(self._day)
        for layer, name in {**self._removed, **self._added}:
            shows = _SHOWS.get(layer, _SHOWS[Layer.TEMIZ])
            staying = {slot.delivery for slot in before if shows(slot)}
            edit = Edit(staying - self._removed[layer, name], self._added[layer, name])
            yield self._locked.table(layer, name), edit, layer in _ASSETS and any(map(shows, after))

    def _change(self, old: Slot | None, new: Slot | None) -> None:
        reading = self._fresh[new.key][0] if new and new.key in self._fresh else None
        only_moves = bool(old and new and not reading and old.windows == new.windows)
        layers = [layer for layer in _SHOWS if layer != Layer.TEMIZ or not only_moves]
        for slot in filter(None, (old, new)):
            self.layers.update(n for n in _ASSETS if n in layers and _SHOWS[n](slot))
        for layer in (layer for layer in layers if old and _SHOWS[layer](old)):
            for name in self._feed.tables:
                self._removed[layer, name].add(old.delivery if old else 0)
        if old and old.current and (reading or not new):
            for layer in (Layer.FIELDS, Layer.TEXTS):
                self._removed[layer, ""].add(old.delivery)
        if not new:
            return
        for name, portion in self._portions(old, new).items():
            sources = {Layer.REJECTS: portion.rejects, Layer.TEMIZ: portion.good}
            for layer in (layer for layer in layers if _SHOWS[layer](new)):
                if rows := sources.get(layer, portion.raw):
                    self._added[layer, name].append(rows)
        if reading and new.current:
            for layer, make in ((Layer.FIELDS, self._fields), (Layer.TEXTS, self._texts)):
                if rows := make(reading):
                    self._added[layer, ""].append(rows)

    def _portions(self, old: Slot | None, new: Slot) -> dict[str, Portion]:
        if new.key in self._fresh:
            reading, undated = self._fresh[new.key]
            portions = {n: self._read(reading, n, undated) for n in self._feed.tables}
            ends = [instant for instant, _ in reading.ends]
            whole = not ends or not without(((ends[0], ends[-1]),), new.windows)
            whole |= not self._feed.by_instants
        else:
            assert old
            portions = {name: self._kept(old, new, name) for name in self._feed.tables}
            whole = old.windows == new.windows
        raw_rows, rows = dict(new.raw_rows), dict(new.rows)
        for name, portion in portions.items():
            if not whole and (column := self._feed.files.day_from):
                found = within(portion, new.windows, self._locked.engine, column)
                portions[name], raw_rows[name], rows[name] = found
            elif old and old.held and not isinstance(portion.raw, Spool):
                # Ledger 1 did not count the rows that it set aside.
                raw_rows[name] = sum(batch.num_rows for batch in portion.raw())
        if (raw_rows, rows) != (new.raw_rows, new.rows):
            self._changes.put(replace(new, raw_rows=raw_rows, rows=rows))
        return portions

    def _read(self, reading: Reading, table: str, undated: bool) -> Portion:
        def on_day(spool: Spool) -> Spool | Source:
            if reading.days == [self._day] and not rows.raw[None]:
                return spool
            return partial(spool.on_day, self._day, or_none=undated)

        rows = reading.tables[table]
        rejects = on_day(rows.rejects) if rows.rejects.rows else None
        return Portion(on_day(rows.ham), on_day(rows.temiz), rejects)

    def _kept(self, old: Slot, new: Slot, table: str) -> Portion:
        def stored(layer: Layer) -> Source:
            return partial(self._stored.rows, layer.of(table), self._day, old.delivery)

        if not old.held:
            return Portion(stored(Layer.HAM), stored(Layer.TEMIZ), stored(Layer.REJECTS))
        rejects = None if new.held else partial(self._rejects_again, old, table)
        return Portion(stored(Layer.HELD), stored(Layer.TEMIZ), rejects)

    def _rejects_again(self, slot: Slot, table: str) -> Iterator[pa.RecordBatch]:
        """Rejects are not set aside, so they are found anew when the raw rows return to `ham`."""
        delivery = self._changes.delivery(slot.delivery)
        with suppress(BadFile):
            reading = self._stored.read(self._locked.reader, delivery, [slot])
            try:
                yield from reading.tables[table].rejects.on_day(self._day, or_none=True)
            finally:
                reading.discard()

    def _fields(self, reading: Reading) -> Source | None:
        if not reading.fields:
            return None
        schema = schemas.fields(self._feed)
        cells = [pa.array([value], schema.field(n).type) for n, value in reading.fields.items()]
        origin = replace(reading.origin, day=self._day).columns(1)
        return lambda: [pa.RecordBatch.from_arrays([*cells, *origin], schema=schema)]

    def _texts(self, reading: Reading) -> Source | None:
        found = [(n, t.text, t.native, t.line) for n, texts in reading.texts.items() for t in texts]
        if not found:
            return None
        *own, lines = map(list, zip(*found, strict=True))
        origin = replace(reading.origin, day=self._day).columns(len(found))
        return lambda: [pa.record_batch([*own, *origin, lines], schema=schemas.TEXTS)]
