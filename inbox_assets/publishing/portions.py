"""One delivery's rows of one table and day, and the share of them that falls in some windows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.formats.arrays import Vector
from inbox_assets.ledger.windows import Windows
from inbox_assets.warehouse import sql
from inbox_assets.warehouse.edit import Source
from inbox_assets.warehouse.engine import Engine
from inbox_assets.warehouse.spool import Spool, only


@dataclass(frozen=True)
class Portion:
    raw: Spool | Source
    good: Spool | Source
    rejects: Spool | Source | None


def instant_of(column: str) -> str:
    """In SQL. After an edit of the feed file, a stored column may be of a wider type."""
    return f"epoch_us(try_cast({sql.name(column)} as timestamptz))"


def within(
    portion: Portion, windows: Windows, engine: Engine, column: str
) -> tuple[Portion, int, int]:
    """The rows that stay, and how many raw and good ones they are. Rejected rows all stay."""
    stays, good_lines = [np.zeros(0, bool)], []
    for batch in _batches(portion.good):
        inside = " or ".join(f"{instant_of(column)} between {a} and {b}" for a, b in windows)
        cells = pa.Table.from_batches([batch.select([column])])
        found = engine.query(f"select coalesce({inside}, false) from rows", rows=cells)
        stays.append(np.asarray(found.column(0), bool))
        good_lines.append(batch.select(["_file", "_line"]))
    good = np.concatenate(stays)
    files: dict[str, int] = {}
    raw_places, good_places = _places(_batches(portion.raw), files), _places(good_lines, files)
    # Both are in the file's order. Where records share a line and one is rejected, all stay.
    lines, counts = np.unique(raw_places, return_counts=True)
    paired = lines[counts == np.bincount(np.searchsorted(lines, good_places), minlength=len(lines))]
    raw = np.ones(len(raw_places), bool)
    raw[np.isin(raw_places, paired)] = good[np.isin(good_places, paired)]
    kept = Portion(
        lambda: only(_batches(portion.raw), raw),
        lambda: only(_batches(portion.good), good),
        portion.rejects,
    )
    return kept, int(raw.sum()), int(good.sum())


def _batches(rows: Spool | Source) -> Iterable[pa.RecordBatch]:
    return rows.batches() if isinstance(rows, Spool) else rows()


def _places(batches: Iterable[pa.RecordBatch], files: dict[str, int]) -> Vector:
    """A number for each row's file and line."""
    places = [np.zeros(0, np.int64)]
    for batch in batches:
        names = pc.dictionary_encode(batch["_file"].cast(pa.string()))
        numbers = [files.setdefault(name, len(files)) for name in names.dictionary.to_pylist()]
        own = np.array(numbers, np.int64)[names.indices.to_numpy()]
        places.append((own << 40) + batch["_line"].to_numpy())
    return np.concatenate(places)
