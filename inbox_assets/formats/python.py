"""A reader of the user's own: a function that yields each row as a mapping of texts."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from itertools import islice
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from inbox_assets.config.base import local_file
from inbox_assets.errors import BadFile, ConfigError, StartOver
from inbox_assets.formats.contract import Batch, Notes, Request
from inbox_assets.formats.header import check_width, map_names

_ROWS = 20_000
Row = Mapping[str, Any]


def read_python(path: Path, request: Request, notes: Notes) -> Iterator[Batch]:
    """The names are those of all rows together. A name that first comes late starts it over."""
    code, count = _Code(request), 0
    names = [value for key, value in request.settled.items() if key.startswith("name:")]
    rows = code.rows(path)
    while chunk := code.next(rows, _ROWS):
        known = len(names)
        names = [name for name in dict.fromkeys([*names, *_keys(chunk, code)]) if name != "_line"]
        check_width(len(names), request)
        if count and len(names) > known:
            raise StartOver({f"name:{at}": name for at, name in enumerate(names)})
        layout = map_names(names, request)
        notes.header = list(layout.names)
        cells = [code.texts(chunk, name, count) for name in names]
        lines = [row.get("_line") or number for number, row in enumerate(chunk, count + 1)]
        yield Batch(
            code.lines(lines),
            {name: cells[at] for name, at in layout.declared.items()},
            {name: cells[at] for name, at in layout.extra.items()},
        )
        count += len(chunk)


def _keys(chunk: list[Row], code: "_Code") -> Iterable[str]:
    if not all(isinstance(row, Mapping) for row in chunk):
        raise code.fault("gave a row that is no mapping. Yield a dict for each row")
    keys = dict.fromkeys(key for row in chunk for key in row)
    if not all(isinstance(key, str) for key in keys):
        raise code.fault("gave a row with a key that is no text. Name each column")
    return keys


class _Code:
    """An exception's own words may quote a cell, so only its kind and place are told."""

    def __init__(self, request: Request) -> None:
        self._format, self._limits = request.format, request.limits
        self._path = local_file(request.root, request.format.reader_file)

    def rows(self, path: Path) -> Iterator[Row]:
        name = (self._format.reader or "").rpartition(":")[2]
        module = sys.modules["inbox_assets_reader"] = ModuleType("inbox_assets_reader")
        module.__file__ = str(self._path)
        with self._running():
            # Not imported: Python would take its cached bytecode for an edit of the same second.
            exec(compile(self._path.read_bytes(), self._path, "exec"), vars(module))
        function: Callable[[Path], Iterable[Row]] | None = getattr(module, name, None)
        if not callable(function):
            raise self.fault(f"has no function `{name}`")
        with self._running():
            return iter(function(path))

    def next(self, rows: Iterator[Row], count: int) -> list[Row]:
        with self._running():
            # A reader may fill the same dict again for its next row.
            return [dict(row) if isinstance(row, Mapping) else row for row in islice(rows, count)]

    def texts(self, chunk: list[Row], name: str, before: int) -> pa.Array:
        cells = [row.get(name) for row in chunk]
        for at, cell in enumerate(cells, before + 1):
            if cell is not None and not isinstance(cell, str):
                raise self.fault(
                    f"gave a {type(cell).__name__} in row {at}. Give text, or None for an empty "
                    "cell: a float could have lost digits"
                )
            if cell and len(cell) > self._limits.cell_size:
                raise self._limits.exceeded("cell_size", f"A cell of row {at} is larger than")
        try:
            return pa.array(cells, pa.string())
        except UnicodeError:
            raise self.fault("gave text that is not valid Unicode. Decode it strictly") from None

    def lines(self, lines: list[Any]) -> pa.Array:
        try:
            return pa.array([int(line) for line in lines], pa.int64())
        except (TypeError, ValueError, OverflowError):
            raise self.fault("gave a `_line` that is no whole number") from None

    def fault(self, words: str) -> ConfigError:
        return ConfigError(f"{self._format.reader_file} {words}.")

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            # Standard output holds rows or JSON.
            with redirect_stdout(sys.stderr):
                yield
        except BadFile:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self._path)]
            kind = type(error).__name__
            if isinstance(error, SyntaxError) and error.filename == str(self._path):
                lines, kind = [error.lineno], f"{kind} ({error.msg})"
            elif isinstance(error, ImportError):
                kind = f"{kind} ({error.msg})"
            place = f", line {lines[-1]}" if lines else ""
            raise ConfigError(
                f"{self._format.reader_file}{place}: {kind}. Correct the reader. If the file is "
                "at fault, let it raise inbox_assets.BadFile."
            ) from None
