"""Where each table's files are. This layout is private; `FORMAT` names its version.

    tables/<schema>/<table>/files/
        0000-01-01.00000000.000000.parquet   no rows: the columns
        2026-03-02.9f3a61c2.000017.parquet   day, random, number; never changed
        _head                                no rows; its one column is named '<last day>|0110...'

The head has a digit for each number, which says whether that file is live. A glob takes its types
from its first file, so that of the columns sorts first. DuckDB 1.0 needs its day to be a date.
"""

import hashlib
import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from inbox_assets import disk
from inbox_assets.config.model_keys import ModelKey
from inbox_assets.errors import ConfigError

if TYPE_CHECKING:
    import pyarrow as pa

FORMAT = 3
RESHAPED = "RESHAPED"
"""Exists while the catalog may not know the columns of some table."""
COLUMNS, HEAD = "0000-01-01.00000000.000000.parquet", "_head"
_DECLARED = "DECLARED"


def file_name(day: date, number: int) -> str:
    return f"{day}.{secrets.token_hex(4)}.{number:06}.parquet"


def head_of(live: Collection[int], days: Iterable[date]) -> str:
    digits = bytearray(b"0" * (max(live, default=0) + 1))
    for number in live:
        digits[number] = ord("1")
    return f"{max(days, default='0000-01-01')}|{digits.decode()}"


def no_rows(schema: "pa.Schema") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.ParquetWriter(sink := pa.BufferOutputStream(), schema, store_decimal_as_integer=True).close()
    return bytes(sink.getvalue())


def head_file(head: str) -> bytes:
    import pyarrow as pa

    return no_rows(pa.schema([(head, pa.bool_())]))


@dataclass(frozen=True)
class Stored:
    """The rows of some of a table's files."""

    paths: tuple[Path, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.paths)

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.paths)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator["pa.RecordBatch"]:
        from inbox_assets.warehouse.spool import read_batches

        return (batch for path in self.paths for batch in read_batches(path, columns))


@dataclass(frozen=True)
class Folder:
    """One table's."""

    path: Path

    def stored(self, names: Iterable[str]) -> Stored:
        return Stored(tuple(self.path / name for name in names))

    def schema(self, name: str = COLUMNS) -> "pa.Schema":
        import pyarrow.parquet as pq

        with pq.ParquetFile(self.path / name) as file:
            return file.schema_arrow

    def names(self) -> set[str]:
        """Of the files that may hold rows."""
        with suppress(FileNotFoundError):
            return {name for name in os.listdir(self.path) if name.endswith(".parquet")} - {COLUMNS}
        return set()

    def has(self, name: str, size: int | None) -> bool:
        with suppress(FileNotFoundError):
            return os.stat(f"{self.path}/{name}").st_size == size
        return False

    def has_columns(self) -> bool:
        return self._read(COLUMNS).endswith(b"\0PAR1")

    def has_head(self, head: str) -> bool:
        """Without Arrow, which `status` does not import."""
        stored = self._read(HEAD)
        longer = (f"{head}{digit}".encode() in stored for digit in "01")
        return stored.endswith(b"\0PAR1") and head.encode() in stored and not any(longer)

    def fits(self, declared: "pa.Schema") -> bool:
        """Whether its columns were last fitted to these."""
        return self._read(_DECLARED) == _mark(declared)

    def note_fit(self, declared: "pa.Schema") -> None:
        self.write(_DECLARED, _mark(declared))

    def write(self, name: str, content: bytes) -> None:
        if not self.path.exists():
            self.path.mkdir(parents=True, exist_ok=True)
            disk.sync_all(self.path.parents[:3])
        disk.write_whole(self.path / name, content)

    def unlink(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            disk.sync(self.path)

    def _read(self, name: str) -> bytes:
        with suppress(FileNotFoundError):
            return (self.path / name).read_bytes()
        return b""


def _mark(declared: "pa.Schema") -> bytes:
    return hashlib.sha256(declared.serialize()).hexdigest().encode()


class Store:
    """An owner of tables is a feed, a model's key, or `inbox`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        if (found := self.format()) not in (None, *map(str, range(1, FORMAT + 1))):
            raise ConfigError(
                f"The tables have format {found}, and this release knows {FORMAT}. "
                "Upgrade inbox-assets."
            )

    def format(self) -> str | None:
        with suppress(FileNotFoundError):
            return (self.root / "FORMAT").read_text().strip()
        return None

    def note_format(self) -> None:
        self.note_reshaped()
        disk.write_whole(self.root / "FORMAT", f"{FORMAT}\n".encode())

    def note_reshaped(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / RESHAPED).touch()

    def place(self, owner: str) -> Path:
        """Where all its tables are."""
        return self.root.joinpath(*owner.split("."))

    def folder(self, owner: str, table: str) -> Folder:
        place = self.place(owner)
        return Folder((place if isinstance(owner, ModelKey) else place / table) / "files")

    def tables(self, owner: str | None = None, holding: str = "files") -> list[tuple[str, str]]:
        """Those on the disk, as owner and name."""
        below = "*/[!.]*/" if owner is None else "" if isinstance(owner, ModelKey) else "[!.]*/"
        top = self.root if owner is None else self.place(owner)
        found = sorted({path.parts[-3:-1] for path in top.glob(below + holding)})
        return [(ModelKey.of(n) if schema == "models" else schema, n) for schema, n in found]
