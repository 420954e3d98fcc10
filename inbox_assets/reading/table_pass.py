"""The one pass over a table's rows: each batch goes to `ham`, and to `temiz` or `rejects`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.config.feed import Feed
from inbox_assets.formats.contract import Batch, Fault
from inbox_assets.reading import raw_rows, schemas
from inbox_assets.reading.erased import Erased
from inbox_assets.reading.schemas import Origin
from inbox_assets.values.typer import Typed, Typer
from inbox_assets.warehouse.spool import Spool

_BAD = pa.schema(
    [("row", pa.int64()), *((name, pa.string()) for name in schemas.REJECTS.names[:4])]
)


def days_of(values: pa.Array, timezone: str) -> pa.Array:
    if pa.types.is_timestamp(values.type):
        values = pc.local_timestamp(values.cast(pa.timestamp("us", timezone)))
    return values.cast(pa.date32())


class TablePass:
    """Counts are by day. Under `files.day_from`, a row with no usable day counts under None."""

    def __init__(
        self, feed: Feed, name: str, spools: Sequence[Spool], today: date, erased: Erased
    ) -> None:
        self.feed, self.name, self.table = feed, name, feed.tables[name]
        self._today, self._erasures = today, erased
        self.ham, self.temiz, self.rejects = spools
        self.erased_rows: list[pa.RecordBatch] = []
        """Typed and good, but erased: they count in control totals, and are never stored."""
        self.own_names: dict[str, str] = {}
        """What the file calls each declared column."""
        self.raw: Counter[date | None] = Counter()
        self.good: Counter[date | None] = Counter()
        self.erased: Counter[date | None] = Counter()
        self.ends: list[tuple[int, int]] = []
        """Under `files.day_from`, each batch's earliest and latest row: its instant and line."""

    @property
    def spools(self) -> tuple[Spool, ...]:
        return self.ham, self.temiz, self.rejects

    @property
    def rows_read(self) -> int:
        return self.ham.rows + self.erased.total()

    @property
    def rows_rejected(self) -> int:
        return self.ham.rows - self.temiz.rows

    def take(self, batches: Iterable[Batch], typer: Typer, origin: Origin) -> None:
        for batch in batches:
            if len(batch.lines):
                self._take(batch, typer, origin)

    def _take(self, batch: Batch, typer: Typer, origin: Origin) -> None:
        count = len(batch.lines)
        typed = typer.type(batch, _unsplit(batch))
        bad = [*_reader_faults(batch), *_bad_cells(batch, typed)]
        days = self._days(batch, typed, bad) if self.feed.files.day_from else None
        columns = origin.columns(count, days)
        ham, temiz = self.layers(batch, typed, columns)
        erased = self._erasures.rows(self.table, batch, typed.columns)
        if bad or erased is not None:
            rejects = pa.concat_tables(bad or [_BAD.empty_table()]).sort_by("row")
            good = np.ones(count, bool)
            good[rejects["row"].to_numpy()] = False
            if erased is not None:
                self.erased_rows.append(temiz.filter(good & erased))
                self._count(self.erased, ham.filter(erased), origin)
                rejects = rejects.filter(~erased[rejects["row"].to_numpy()])
                ham, good = ham.filter(~erased), good & ~erased
            temiz = temiz.filter(good)
            for some in rejects.combine_chunks().to_batches():
                places = [column.take(some["row"]) for column in (*columns, batch.lines)]
                self.rejects.add(
                    pa.RecordBatch.from_arrays([*some.columns[1:], *places], schema=schemas.REJECTS)
                )
        self.add(ham, temiz, origin)

    def layers(
        self, batch: Batch, typed: Typed, origin: list[pa.Array]
    ) -> tuple[pa.RecordBatch, pa.RecordBatch]:
        """All of a batch's rows, as `ham` and as `temiz`."""
        raw = raw_rows.to_ham(batch, self.table.names, origin)
        values = [*typed.columns.values(), *origin, batch.lines]
        return (
            pa.RecordBatch.from_arrays(raw, schema=self.ham.schema),
            pa.RecordBatch.from_arrays(values, schema=self.temiz.schema),
        )

    def add(
        self, ham: pa.RecordBatch, temiz: pa.RecordBatch, origin: Origin, size: int = 0
    ) -> None:
        self._count(self.raw, ham, origin)
        self._count(self.good, temiz, origin)
        self.ham.add(ham, size)
        self.temiz.add(temiz, size)

    def _count(self, counter: Counter[date | None], rows: pa.RecordBatch, origin: Origin) -> None:
        if not self.feed.files.day_from:
            counter[origin.day] += rows.num_rows
            return
        for each in pc.value_counts(rows["_day"]).to_pylist():
            counter[each["values"]] += each["counts"]

    def _days(self, batch: Batch, typed: Typed, bad: list[pa.Table]) -> pa.Array:
        """Dagster has no partition outside the feed's days, so a row there is rejected."""
        feed, name = self.feed, self.feed.files.day_from or ""
        days = days_of(typed.columns[name], feed.timezone)
        explained = np.zeros(len(days), bool)
        for table in bad:
            explained[table["row"].to_numpy()] = True
        early, late = pc.less(days, feed.start), pc.greater(days, self._today)
        reasons = {
            "before_start": (
                early,
                f"The row's day is before the feed's start, {feed.start}. To load it, move "
                f"`start` in {feed.file.label}.",
            ),
            "future": (late, "The row's day is in the future. Replay the file on that day."),
            "required": (
                pc.and_(days.is_null(), pa.array(~explained)),
                "The value is missing, so the row has no day. Ask the sender for it.",
            ),
        }
        for code, (mask, message) in reasons.items():
            if len(rows := pc.indices_nonzero(mask).cast(pa.int64())):
                values = _cells(batch, name).take(rows)
                words = [pa.repeat(word, len(rows)) for word in (name, code, message)]
                bad.append(pa.table([rows, words[0], values, *words[1:]], schema=_BAD))
        outside = pc.or_(early, late)
        self._note_ends(pc.if_else(outside, None, typed.columns[name]), batch.lines)
        return pc.if_else(outside, None, days)

    def _note_ends(self, values: pa.Array, lines: pa.Array) -> None:
        instants = values.cast(pa.timestamp("us", "UTC")).cast(pa.int64())
        for end in pc.min_max(instants).values():
            if end.is_valid:
                self.ends.append((end.as_py(), lines[pc.index(instants, end).as_py()].as_py()))


def _cells(batch: Batch, name: str | None) -> pa.Array:
    cells = batch.cells.get(name or "")
    return pa.nulls(len(batch.lines), pa.string()) if cells is None else cells


def _unsplit(batch: Batch) -> pa.Array | None:
    """The rows that are at fault as a whole, whose cells mean nothing."""
    if not (rows := [fault.row for fault in batch.faults if fault.column is None]):
        return None
    mask = np.zeros(len(batch.lines), bool)
    mask[rows] = True
    return pa.array(mask)


def _reader_faults(batch: Batch) -> list[pa.Table]:
    def value(fault: Fault) -> str | None:
        return _cells(batch, fault.column)[fault.row].as_py() if fault.column else fault.text

    rows = [(f.row, f.column, value(f), f.code, f.message) for f in batch.faults]
    return [pa.table(list(map(list, zip(*rows, strict=True))), schema=_BAD)] if rows else []


def _bad_cells(batch: Batch, typed: Typed) -> list[pa.Table]:
    if typed.bad is None:
        return []
    tables = []
    for name in pc.unique(typed.bad["column_name"]).to_pylist():
        own = typed.bad.filter(pc.equal(typed.bad["column_name"], name))
        # A cell that the reader has explained is not explained twice.
        if known := [fault.row for fault in batch.faults if fault.column == name]:
            own = own.filter(pc.invert(pc.is_in(own["row"], pa.array(known, pa.int64()))))
        tables.append(own.add_column(2, "value", _cells(batch, name).take(own["row"])))
    return tables
