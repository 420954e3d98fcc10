"""Why rows of a batch are rejected."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.formats.arrays import Mask
from inbox_assets.formats.contract import Batch, Fault
from inbox_assets.reading import schemas
from inbox_assets.values.typer import Typed

_BAD = pa.schema(
    [("row", pa.int64()), *((name, pa.string()) for name in schemas.REJECTS.names[:4])]
)


class BadRows:
    def __init__(self, batch: Batch, typed: Typed) -> None:
        self._batch = batch
        self._tables: list[pa.Table] = []
        self.mask: Mask = np.zeros(len(batch.lines), bool)
        self._add_faults()
        if typed.bad is not None:
            self._add_cells(typed.bad)

    def __bool__(self) -> bool:
        return bool(self._tables)

    @property
    def table(self) -> pa.Table:
        """A row for each fault: `row`, then the first columns of `rejects`."""
        return pa.concat_tables(self._tables or [_BAD.empty_table()]).sort_by("row")

    def add(
        self, mask: Mask, column: str | None, shown: Sequence[str], code: str, message: str
    ) -> None:
        """Its value is made of the cells that are `shown`."""
        if len(rows := np.flatnonzero(mask)):
            cells = [self._cells(name).take(rows) for name in shown or [""]]
            if len(cells) > 1:
                cells = [pc.binary_join_element_wise(*cells, ", ", null_handling="replace")]
            words = [
                pa.repeat(pa.scalar(w, pa.string()), len(rows)) for w in (column, code, message)
            ]
            self._add(pa.table([rows, words[0], cells[0], *words[1:]], schema=_BAD))

    def _add(self, table: pa.Table) -> None:
        self._tables.append(table)
        self.mask[table["row"].to_numpy()] = True

    def _cells(self, name: str) -> pa.Array:
        cells = self._batch.cells.get(name)
        return pa.nulls(len(self._batch.lines), pa.string()) if cells is None else cells

    def _add_faults(self) -> None:
        def value(fault: Fault) -> str | None:
            return self._cells(fault.column)[fault.row].as_py() if fault.column else fault.text

        if rows := [(f.row, f.column, value(f), f.code, f.message) for f in self._batch.faults]:
            self._add(pa.table(list(map(list, zip(*rows, strict=True))), schema=_BAD))

    def _add_cells(self, bad: pa.Table) -> None:
        for name in pc.unique(bad["column_name"]).to_pylist():
            own = bad.filter(pc.equal(bad["column_name"], name))
            # A cell that the reader has explained is not explained twice.
            if known := [fault.row for fault in self._batch.faults if fault.column == name]:
                own = own.filter(pc.invert(pc.is_in(own["row"], pa.array(known, pa.int64()))))
            self._add(own.add_column(2, "value", self._cells(name).take(own["row"])))


def unsplit(batch: Batch) -> pa.Array | None:
    """The rows that are at fault as a whole, whose cells mean nothing."""
    if not (rows := [fault.row for fault in batch.faults if fault.column is None]):
        return None
    mask = np.zeros(len(batch.lines), bool)
    mask[rows] = True
    return pa.array(mask)
