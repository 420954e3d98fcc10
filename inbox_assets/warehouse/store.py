"""Where each table's files are. This layout is private; `FORMAT` names its version.

    tables/<schema>/<table>/0000.parquet        no rows: the table's columns
    tables/<schema>/<table>/2026-03-02.parquet  one day

A glob takes its types from its first file, and fails if that one is replaced during a query. So
the empty file sorts first and is left alone, and every file of a table has the same columns.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from inbox_assets import disk
from inbox_assets.errors import ConfigError

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 1
HEAD = "0000.parquet"
RESHAPED = "RESHAPED"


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

    def files(self) -> list[Path]:
        """Those that may hold rows."""
        return sorted(path for path in self.directory.glob("*.parquet") if path.name != HEAD)


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        marker = root / "FORMAT"
        if not marker.exists():
            root.mkdir(parents=True, exist_ok=True)
            from filelock import FileLock

            with FileLock(root.with_suffix(".lock")):
                disk.write_whole(marker, f"{FORMAT}\n".encode())
        elif (found := marker.read_text().strip()) != str(FORMAT):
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
