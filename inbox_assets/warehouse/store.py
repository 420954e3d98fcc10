"""Where each table's files are. This layout is private; `FORMAT` names its version.

    tables/<schema>/<table>/0000.parquet        no rows: the table's columns
    tables/<schema>/<table>/2026-03-02.parquet  one day
    tables/<schema>/<table>/2026-03-02.gone     that day was removed, and its file has no rows
    unswept/<schema> <file> <table>             since its time, that file holds replaced pages

A glob takes its types from its first file, so the empty file sorts first and is left alone, and
every file of a table has the same columns. A query fails if a file that it has listed is missing,
so a day is never deleted, only emptied.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from inbox_assets import disk
from inbox_assets.errors import ConfigError

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 2
HEAD = "0000.parquet"
RESHAPED = "RESHAPED"
GONE = ".gone"
_UNSWEPT = "unswept"

Move = tuple[Path | None, Path]
"""A rename. From None, the target is deleted."""


@dataclass(frozen=True)
class StoredTable:
    directory: Path

    @property
    def exists(self) -> bool:
        return (self.directory / HEAD).exists()

    @property
    def reshaped(self) -> Path:
        """Exists while the catalog may not know the columns of some table."""
        return self.directory.parent.parent / RESHAPED

    def schema(self) -> "pa.Schema":
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.directory / HEAD) as file:
            return file.schema_arrow

    def file(self, day: date) -> Path:
        return self.directory / f"{day}.parquet"

    def has(self, day: date) -> bool:
        """A day of no rows counts; a removed one does not."""
        return self.file(day).exists() and not self.file(day).with_suffix(GONE).exists()

    def files(self) -> list[Path]:
        """Those that may hold rows."""
        return sorted(path for path in self.directory.glob("*.parquet") if path.name != HEAD)

    def put(self, name: str | date, draft: Path, now: datetime) -> list[Move]:
        """The moves by which a draft becomes a day, with no harm to a query under way."""
        from inbox_assets.warehouse.replacing import succeed

        stored = self.directory / f"{name}.parquet"
        if succeed(stored, draft, now):
            mark = self.mark(stored)
            mark.parent.mkdir(exist_ok=True)
            # Only a file's owner may set its time, and a group may share the home.
            mark.unlink(missing_ok=True)
            mark.touch()
            os.utime(mark, (now.timestamp(),) * 2)
            disk.sync(mark.parent)
        gone = stored.with_suffix(GONE)
        return [(draft, stored), *([(None, gone)] if gone.exists() else [])]

    def remove(self, day: date, staging: Path, now: datetime) -> list[Move]:
        """The moves that empty a day."""
        from inbox_assets.warehouse.spool import Spool

        if not self.has(day):
            return []
        draft = staging / f"{self.directory.name}-{day}.parquet"
        Spool(self.schema(), draft).close(to_disk=True)
        draft.with_suffix(GONE).touch()
        gone = (draft.with_suffix(GONE), self.file(day).with_suffix(GONE))
        return [gone, *self.put(day, draft, now)]

    def mark(self, file: Path) -> Path:
        schema, name = self.directory.parent, self.directory.name
        return schema.parent.with_name(_UNSWEPT) / f"{schema.name} {file.name} {name}"


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        marker = root / "FORMAT"
        found = marker.read_text().strip() if marker.exists() else None
        # Every file of format 1 is one of format 2. Only the views differ.
        if found in (None, "1"):
            root.mkdir(parents=True, exist_ok=True)
            from filelock import FileLock

            with FileLock(root.with_suffix(".lock")):
                (root / RESHAPED).touch()
                disk.write_whole(marker, f"{FORMAT}\n".encode())
        elif found != str(FORMAT):
            raise ConfigError(
                f"The tables have format {found}, and this release knows {FORMAT}. "
                "Upgrade inbox-assets."
            )

    def table(self, schema: str, name: str) -> StoredTable:
        return StoredTable(self.root / schema / name)

    def tables(
        self, schemas: Collection[str] | None = None
    ) -> Iterator[tuple[str, str, StoredTable]]:
        patterns = (f"{schema}/[!.]*/{HEAD}" for schema in schemas or ["*"])
        for head in sorted(path for pattern in patterns for path in self.root.glob(pattern)):
            yield head.parent.parent.name, head.parent.name, StoredTable(head.parent)

    def unswept(self) -> Iterator[tuple[str, StoredTable, Path, float]]:
        """Each file that may hold replaced pages: its schema, table and path, and since when."""
        for mark in sorted(self.root.with_name(_UNSWEPT).glob("* * *")):
            schema, file, name = mark.name.split(" ", 2)
            table = self.table(schema, name)
            with suppress(FileNotFoundError):
                yield schema, table, table.directory / file, mark.stat().st_mtime
