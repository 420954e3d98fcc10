"""The next content of a table's day: the stored rows of some deliveries, and new rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.warehouse.reshape import conform
from inbox_assets.warehouse.spool import Spool, read_batches

Source = Callable[[], Iterable[pa.RecordBatch]]


@dataclass
class Edit:
    staying: set[int] = field(default_factory=set)
    added: list[Spool | Source] = field(default_factory=list)

    def stage(self, stored: Path, schema: pa.Schema, draft: Path) -> Spool:
        """The day as one closed file."""
        staying = pa.array(self.staying, pa.int64()) if self.staying and stored.exists() else None
        if staying is None and len(self.added) == 1:
            (only,) = self.added
            if isinstance(only, Spool) and only.on_disk and only.schema.equals(schema):
                return only
        spool = Spool(schema, draft)
        try:
            for batch in () if staying is None else read_batches(stored):
                spool.add(conform(batch.filter(pc.is_in(batch["_delivery"], staying)), schema))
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
