"""Reads bytes as a text table, the way the loader does, into plain rows."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from inbox_assets.config.columns import Column, FieldSpec
from inbox_assets.config.format import Format
from inbox_assets.errors import StartOver
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.text.delimited import read_csv

ORDERS = (
    Column(name="id", type="integer"),
    Column(name="city"),
    Column(name="amount", type="decimal"),
)


@dataclass
class Reading:
    notes: Notes
    rows: list = field(default_factory=list)
    """The rows without a fault, as (line, cell, ...)."""
    extra: list = field(default_factory=list)
    faults: list = field(default_factory=list)
    """As (line, code, text)."""

    @property
    def cells(self):
        return [row[1:] for row in self.rows]

    @property
    def warnings(self):
        return [(warning.line, warning.code) for warning in self.notes.warnings]

    @property
    def fields(self):
        return {n: [(f.line, f.text) for f in found] for n, found in self.notes.fields.items()}


def read_table(path, columns=ORDERS, *, reader=read_csv, chunk=2**23, fields=None, **options):
    """`options` are the keys of `Request` and of `format`. A column may be given by its name."""
    stated = {key: options.pop(key) for key in list(options) if key in Format.model_fields}
    request = Request(
        tuple(Column(name=column) if isinstance(column, str) else column for column in columns),
        Format(**stated),
        {name: FieldSpec(name=name, pattern=pattern) for name, pattern in (fields or {}).items()},
        feed_file="feeds/orders.yaml",
        **options,
    )
    try:
        return _collect(reader, path, request, chunk)
    except StartOver as again:
        return _collect(reader, path, replace(request, settled=again.settled), chunk)


def _collect(reader, path, request, chunk):
    reading = Reading(Notes())
    for batch in reader(path, request, reading.notes, chunk_size=chunk):
        assert {"type", "encoding"} <= reading.notes.detected.keys()
        for array in (*batch.cells.values(), *batch.extra.values()):
            array.validate(full=True)
            assert isinstance(array, pa.StringArray)
            assert len(array) == len(batch.lines) > 0
        faults = {fault.row: fault for fault in batch.faults}
        assert list(faults) == sorted(fault.row for fault in batch.faults)
        cells = [array.to_pylist() for array in batch.cells.values()]
        extra = {name: array.to_pylist() for name, array in batch.extra.items()}
        for row, line in enumerate(batch.lines.to_pylist()):
            values = [column[row] for column in cells]
            if fault := faults.get(row):
                assert fault.text is None or set(values) <= {None}
                reading.faults.append((line, fault.code, fault.text))
            else:
                reading.rows.append((line, *values))
                reading.extra.append({name: column[row] for name, column in extra.items()})
    return reading
