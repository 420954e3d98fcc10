"""The next content of a table's day: the stored rows of some deliveries, and new rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.warehouse.reshape import conform
from inbox_assets.warehouse.spool import Spool
from inbox_assets.warehouse.store import Stored

Source = Callable[[], Iterable[pa.RecordBatch]]


@dataclass
class Edit:
    staying: set[int] = field(default_factory=set)
    added: list[Spool | Source] = field(default_factory=list)

    def stage(self, schema: pa.Schema, draft: Path, stored: Stored | None = None) -> Spool:
        """What stays of `stored`, and the new rows, as one closed file."""
        if not stored and len(self.added) == 1:
            (only,) = self.added
            if isinstance(only, Spool) and only.on_disk and only.schema.equals(schema):
                return only
        spool, staying = Spool(schema, draft), pa.array(self.staying, pa.int64())
        try:
            for batch in stored.batches() if stored else ():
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
