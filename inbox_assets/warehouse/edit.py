"""The next content of a table's day: its stored rows without some parts, and new rows."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.warehouse.reshape import conform
from inbox_assets.warehouse.spool import Spool, read_batches

Source = Callable[[], Iterable[pa.RecordBatch]]


@dataclass
class Edit:
    removed: set[str] = field(default_factory=set)
    added: list[Spool | Source] = field(default_factory=list)

    def stage(self, stored: Path, schema: pa.Schema, draft: Path, *, parts_stay: bool) -> Spool:
        """The day as one closed file. `parts_stay` is False where no stored row can remain."""
        parts_stay = parts_stay and stored.exists()
        if not parts_stay and len(self.added) == 1:
            (only,) = self.added
            if isinstance(only, Spool) and only.on_disk and only.schema.equals(schema):
                return only
        spool = Spool(schema, draft)
        try:
            for batch in rows_of(stored, self.removed, others=True) if parts_stay else ():
                spool.add(conform(batch, schema))
            for source in self.added:
                row = (
                    source.bytes_in_memory // (source.rows or 1) if isinstance(source, Spool) else 0
                )
                for batch in source.batches() if isinstance(source, Spool) else source():
                    spool.add(conform(batch, schema), row * batch.num_rows)
            return spool.close(to_disk=True)
        except BaseException:
            spool.discard()
            raise


def rows_of(
    path: Path, parts: Collection[str], *, others: bool = False
) -> Iterator[pa.RecordBatch]:
    """A stored day's rows of these parts, or of all others."""
    names = pa.array(list(parts), pa.string())
    for batch in read_batches(path) if path.exists() else ():
        among = pc.is_in(batch["_part"], names)
        yield batch.filter(pc.invert(among) if others else among)
