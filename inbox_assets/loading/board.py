"""Which delivery stands in which part of which day, and the edits to the tables that follow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from functools import partial

import pyarrow as pa

from inbox_assets.config.feed import layer_name
from inbox_assets.ledger.records import Delivery, Slot
from inbox_assets.loading import schemas
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import State
from inbox_assets.warehouse.edit import Edit, Source, rows_of
from inbox_assets.warehouse.spool import Spool


class Board:
    """Changes are in memory only, until they are published."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._feed = workspace, workspace.feed
        self.before: dict[date, dict[str, Slot]] = {}
        self._slots: dict[date, dict[str, Slot]] = {}
        self._deliveries: dict[int, Delivery] = {}
        self.edits: dict[tuple[str, date], Edit] = defaultdict(Edit)
        self.news: set[tuple[date, str]] = set()
        self._set_aside: dict[tuple[str, date], set[str]] = {}

    def slots(self, day: date) -> dict[str, Slot]:
        if day not in self._slots:
            found = self._workspace.ledger.slots(self._feed.name, day)
            self.before[day] = {slot.part: slot for slot in found}
            self._slots[day] = dict(self.before[day])
        return self._slots[day]

    def loaded(self, day: date) -> set[str]:
        return {part for part, slot in self.slots(day).items() if slot.current}

    def loaded_before(self, day: date) -> set[str]:
        """The parts of the last loaded day before this one."""
        stored = self._workspace.ledger.day_before(self._feed.name, day)
        days = [other for other in (*self._slots, stored) if other and other < day]
        return next(filter(None, map(self.loaded, sorted(days, reverse=True))), set())

    def delivery(self, id: int) -> Delivery:
        if id not in self._deliveries:
            self._deliveries |= self._workspace.ledger.by_id([id])
        return self._deliveries[id]

    def known(self) -> list[Delivery]:
        return list(self._deliveries.values())

    def know(self, delivery: Delivery) -> None:
        self._deliveries[delivery.id] = delivery

    def overtakes(self, delivery: Delivery, holder: int | None) -> bool:
        if holder is None or holder == delivery.id:
            return True
        other = self.delivery(holder)
        return other.state == State.WITHDRAWN or delivery.follows(other)

    def place(self, reading: Reading, day: date, *, in_ham: bool, as_current: bool) -> None:
        """Put a reading's rows of one day in its part: in `ham`, in `temiz`, or in both."""
        if not in_ham and not as_current:
            return
        id, part = reading.origin.delivery, reading.origin.part
        slot = self.slots(day).get(part) or Slot(self._feed.name, day, part, id, {}, {})
        for name, rows in reading.tables.items():
            raw, held = _on(reading, rows.ham, day), layer_name(name, "held")
            if in_ham:
                self._put(layer_name(name, "ham"), day, part, raw)
                self._put(layer_name(name, "rejects"), day, part, _on(reading, rows.rejects, day))
            if as_current:
                self._put(layer_name(name, "temiz"), day, part, _on(reading, rows.temiz, day))
                if slot.held or not in_ham:
                    self._put(held, day, part, None if in_ham else raw)
            elif slot.current and not slot.held:
                self._hold(name, day, part)
        raw_rows = {name: reading.on(day, rows.raw) for name, rows in reading.tables.items()}
        good = {name: reading.on(day, rows.good) for name, rows in reading.tables.items()}
        if in_ham:
            rejected = {name: raw_rows[name] - good[name] for name in good}
            slot = replace(slot, ham=id, ham_rows=raw_rows, rejected_rows=rejected)
            self.news.add((day, "ham"))
        if as_current:
            self._put("fields", day, part, self._fields(reading, day))
            self._put("texts", day, part, self._texts(reading, day))
            slot = replace(slot, current=id, rows=good, rules=self._feed.rules)
            self.news.add((day, "temiz"))
        aside = slot.current is not None and not (in_ham and as_current)
        self._slots[day][part] = replace(slot, held=aside)

    def clear(self, day: date, part: str) -> None:
        """Take a part out of every table of its day."""
        if self.slots(day).pop(part, None):
            layers = ("ham", "held", "rejects", "temiz")
            own = (layer_name(name, layer) for name in self._feed.tables for layer in layers)
            for table in (*own, "fields", "texts"):
                self._put(table, day, part, None)
            self.news |= {(day, "ham"), (day, "temiz")}

    def release(self, slot: Slot, raw: Mapping[str, Source], reading: Reading | None) -> None:
        """A failed reading leaves `ham`, and the raw rows that were set aside for it return."""
        counts = {name: sum(batch.num_rows for batch in rows()) for name, rows in raw.items()}
        for name, rows in raw.items():
            rejects = _on(reading, reading.tables[name].rejects, slot.day) if reading else None
            for layer, source in (("ham", rows), ("held", None), ("rejects", rejects)):
                self._put(layer_name(name, layer), slot.day, slot.part, source)
        rejected = {name: count - slot.rows.get(name, 0) for name, count in counts.items()}
        self._slots[slot.day][slot.part] = replace(
            slot, ham=slot.current or 0, ham_rows=counts, rejected_rows=rejected, held=False
        )
        self.news.add((slot.day, "ham"))

    def rewrite(self, table: str, day: date, rows: Source) -> None:
        """Give a table's day other rows, in all of its parts."""
        self.edits[table, day] = Edit(set(self.slots(day)), [rows])

    def changed_slots(self) -> tuple[list[Slot], list[Slot]]:
        """Those to write, and those that are gone."""
        now = [s for day, slots in self._slots.items() for s in slots.values()]
        then = [s for day, slots in self.before.items() for s in slots.values()]
        return (
            [slot for slot in now if self.before[slot.day].get(slot.part) != slot],
            [slot for slot in then if slot.part not in self._slots[slot.day]],
        )

    def _put(self, table: str, day: date, part: str, rows: Spool | Source | None) -> None:
        if rows is None and part not in self.before[day]:
            return
        edit = self.edits[table, day]
        edit.removed.add(part)
        if rows is not None:
            edit.added.append(rows)

    def _hold(self, table: str, day: date, part: str) -> None:
        """A failed reading takes over `ham`, so the raw rows of the current one are set aside."""
        if (table, day) not in self._set_aside:
            parts = self._set_aside[table, day] = set()
            stored = self._workspace.table(layer_name(table, "ham")).file(day)
            self.edits[layer_name(table, "held"), day].added.append(partial(rows_of, stored, parts))
        self._set_aside[table, day].add(part)

    def _fields(self, reading: Reading, day: date) -> Source | None:
        if not reading.fields:
            return None
        schema = schemas.fields(self._feed)
        cells = [pa.array([value], schema.field(n).type) for n, value in reading.fields.items()]
        origin = replace(reading.origin, day=day).columns(1)
        return lambda: [pa.RecordBatch.from_arrays([*cells, *origin], schema=schema)]

    def _texts(self, reading: Reading, day: date) -> Source | None:
        found = [(n, t.text, t.native, t.line) for n, texts in reading.texts.items() for t in texts]
        if not found:
            return None

        def batches() -> Iterator[pa.RecordBatch]:
            *own, lines = map(list, zip(*found, strict=True))
            origin = replace(reading.origin, day=day).columns(len(found))
            yield pa.record_batch([*own, *origin, lines], schema=schemas.TEXTS)

        return batches


def _on(reading: Reading, spool: Spool, day: date) -> Spool | Source | None:
    if spool.schema is schemas.REJECTS and not spool.rows:
        return None
    days = reading.days
    if days == [day] and not any(rows.raw[None] for rows in reading.tables.values()):
        return spool
    return partial(spool.on_day, day, or_none=day == days[0])
