"""Bring a stored table to the columns that are declared today, without changing any value.

A column takes its declared type if every stored value survives the trip there and back. Otherwise
it takes the narrowest type that holds both old and new values. A column that is no longer declared
stays for as long as a stored day has a value in it.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets import disk
from inbox_assets.warehouse.spool import Spool, read_batches
from inbox_assets.warehouse.store import GONE, HEAD, StoredTable

_DECLARED = "DECLARED"


def settle(table: StoredTable, declared: pa.Schema, now: datetime, *, narrow: bool = False) -> None:
    """The caller holds the lock. `narrow` looks again whether a widened table still has to be."""
    draft = _recover(table)
    mark = hashlib.sha256(declared.serialize()).hexdigest().encode()
    marker = table.directory / _DECLARED
    known = marker.exists() and marker.read_bytes() == mark
    if known and (not narrow or declared.equals(table.schema())):
        return
    wanted = _fitting(table, declared) if table.exists else declared
    if table.exists and wanted.equals(table.schema()):
        if not known:
            disk.write_whole(marker, mark)
        return
    table.reshaped.touch()
    try:
        Spool(wanted, draft / HEAD).close(to_disk=True)
        for path in table.files():
            _rewrite(path, Spool(wanted, draft / path.name))
            # The whole directory is swapped, in place of the moves.
            table.put(path.stem, draft / path.name, now)
            if path.with_suffix(GONE).exists():
                (draft / path.name).with_suffix(GONE).touch()
        (draft / _DECLARED).write_bytes(mark)
        disk.sync_all([*draft.iterdir(), draft])
        if not table.directory.exists():
            os.rename(draft, table.directory)
        elif not disk.swap(draft, table.directory):
            os.rename(table.directory, _beside(table, "old"))
            os.rename(draft, table.directory)
        disk.sync(table.directory.parent)
        table.reshaped.touch()
    finally:
        _recover(table)


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Rows under a table's stored columns, which are at least as wide as their own."""
    if batch.schema.equals(schema):
        return batch
    own = dict(zip(map(str.casefold, batch.schema.names), batch.columns, strict=True))
    columns = [
        _cast(own[field.name.casefold()], field.type)
        if field.name.casefold() in own
        else pa.nulls(batch.num_rows, field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _beside(table: StoredTable, role: str) -> Path:
    return table.directory.with_name(f".{table.directory.name}.{role}")


def _recover(table: StoredTable) -> Path:
    """Undo what a killed rewrite left, and give the place for a new one."""
    old, draft = _beside(table, "old"), _beside(table, "new")
    if old.exists() and not table.directory.exists():
        os.rename(old, table.directory)
    for leftover in (old, draft):
        shutil.rmtree(leftover, ignore_errors=True)
    return draft


def _rewrite(path: Path, spool: Spool) -> None:
    try:
        for batch in read_batches(path):
            spool.add(conform(batch, spool.schema))
        spool.close(to_disk=True)
    except BaseException:
        spool.discard()
        raise


def _fitting(table: StoredTable, declared: pa.Schema) -> pa.Schema:
    stored = {field.name.casefold(): field for field in table.schema()}

    def values(field: pa.Field) -> Iterator[pa.Array]:
        return (b.column(0) for path in table.files() for b in read_batches(path, [field.name]))

    fields = []
    for field in declared:
        old = stored.pop(field.name.casefold(), field)
        candidates = [] if old.type == field.type else [field.type, *_wider(old.type, field.type)]
        fits = (t for t in candidates if all(_survives(array, t) for array in values(old)))
        fields.append(field.with_type(next(fits, pa.string() if candidates else field.type)))
    retired = [f for f in stored.values() if any(a.null_count < len(a) for a in values(f))]
    return pa.schema([*fields, *retired])


def _wider(old: pa.DataType, new: pa.DataType) -> list[pa.DataType]:
    """A type short of text that holds every value of `new`, and may hold those of `old`."""
    if pa.types.is_timestamp(old) and pa.types.is_date(new):
        return [old]
    if not (pa.types.is_integer(new) or pa.types.is_decimal(new)):
        return []
    scale = getattr(new, "scale", 0)
    room = 38 - (getattr(new, "precision", 19) - scale)
    scales = [old.scale] if pa.types.is_decimal(old) else [6, 18] if old == pa.float64() else []
    return [pa.decimal128(38, max(scale, each)) for each in scales if each <= room]


def _survives(array: pa.Array, target: pa.DataType) -> bool:
    try:
        return bool(_cast(_cast(array, target), array.type).equals(array))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False


def _cast(array: pa.Array, target: pa.DataType) -> pa.Array:
    if array.type == target:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), target)
    kinds = (array.type, target)
    # Through text, a decimal and a float mean the number that people see; and Arrow refuses an
    # integer for a decimal by their widths alone.
    if any(map(pa.types.is_decimal, kinds)) and not all(map(pa.types.is_decimal, kinds)):
        if pa.types.is_integer(target):
            return pc.cast(pc.cast(array, pa.decimal128(38, array.type.scale)), target)
        array = pc.cast(array, pa.string())
    return pc.cast(array, target)
