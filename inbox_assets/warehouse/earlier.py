"""Formats 1 and 2: a table was a directory of `0000.parquet` and a file for each day."""

import shutil
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from inbox_assets.warehouse.store import Store, Stored


class EarlierTable:
    def __init__(self, store: Store, owner: str, name: str) -> None:
        folder = store.folder(owner, name).path.parent
        self.files = sorted(path for path in folder.iterdir() if path.is_file())

    def days(self) -> Iterator[tuple[date, Path, bool]]:
        """The flag says that a file may hide replaced rows, which an erasure would miss."""
        for path in self.files:
            is_day = path.suffix == ".parquet" and path.stem != "0000"
            if is_day and not path.with_suffix(".gone").exists() and (footer := _footer(path)):
                hides = b"inbox_assets.pages" in (footer.metadata or {})
                yield date.fromisoformat(path.stem), path, hides

    def schema(self) -> pa.Schema:
        sound = (path for path in self.files if path.suffix == ".parquet" and _footer(path))
        return pq.read_schema(path) if (path := next(sound, None)) else pa.schema([])

    def damaged(self) -> list[Path]:
        return [path for path in self.files if path.suffix == ".parquet" and not _footer(path)]


def last_delivery(store: Store) -> int:
    """The highest that `inbox.files` shows."""
    blocks = Stored(tuple(filter(_footer, store.root.glob("inbox/files/block-*.parquet"))))
    return max((pc.max(b["delivery"]).as_py() for b in blocks.batches(["delivery"])), default=0)


def clear_up(store: Store) -> None:
    """What a killed change of columns left, and the marks of replaced rows."""
    for old in store.root.glob("*/.*.old"):
        if not (table := old.with_name(old.stem[1:])).exists():
            old.rename(table)
    for leftover in (*store.root.glob("*/.*"), store.root.with_name("unswept")):
        shutil.rmtree(leftover, ignore_errors=True)


def _footer(path: Path) -> pq.FileMetaData | None:
    try:
        return pq.read_metadata(path)
    except (pa.ArrowInvalid, OSError) as error:
        # pyarrow reports a footer that makes no sense as an OSError with no number.
        if getattr(error, "errno", None):
            raise
        return None
