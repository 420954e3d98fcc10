"""Replace a Parquet file under a running query, which goes on to read the old rows whole.

DuckDB opens a file once for its footer, and again, by name, for its pages. So the file that takes
over a name keeps the pages of those before it where they stood, and puts its own in a free place:

    PAR1  [pages of an earlier version]  [own pages]  footer

Only a query that holds an earlier footer can find those pages. Later a copy without them takes the
name, with its own pages unmoved and a hole for the rest.
"""

import json
import os
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

GRACE = timedelta(minutes=5)
"""How long replaced pages stay."""
_OLDER_BYTES = 32 * 2**20
"""Beyond the version just before, since each replacement copies all that stays."""
_MAGIC, _KEY = b"PAR1", b"inbox_assets.pages"
_TAIL, _BLOCK = 8, 2**20


@dataclass(frozen=True)
class _Span:
    start: int
    size: int
    replaced_at: float = 0


@dataclass(frozen=True)
class _Layout:
    path: Path
    own: _Span
    earlier: list[_Span]
    """The latest first."""
    footer: _Span

    def read(self, span: _Span) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(span.start)
            for done in range(0, span.size, _BLOCK):
                yield file.read(min(_BLOCK, span.size - done))


def succeed(stored: Path, draft: Path, now: datetime) -> bool:
    """Make a draft fit to be renamed over a stored file. True if it then holds earlier pages."""
    if not (old := _stored(stored)):
        return False
    new, moment = _layout(draft), now.timestamp()
    kept, room = [], _OLDER_BYTES
    for span in old.earlier:
        if abs(moment - span.replaced_at) < GRACE.total_seconds() and span.size <= room:
            kept.append(span)
            room -= span.size
    if new.own.size == old.own.size and all(
        map(bytes.__eq__, new.read(new.own), old.read(old.own))
    ):
        start = old.own.start
    else:
        kept[:0] = [_Span(old.own.start, old.own.size, moment)] if old.own.size else []
        start = _free_place(kept, new.own.size)
    if kept or start != new.own.start:
        joined = draft.with_name(f"{draft.name}.joined")
        _write(joined, new, start, old, kept)
        os.replace(joined, draft)
    return bool(kept)


def holds_replaced(stored: Path) -> bool:
    return bool((layout := _stored(stored)) and layout.earlier)


def shed(stored: Path, draft: Path) -> bool:
    """Write a stored file again without its earlier pages. False if it has none to lose."""
    if not (old := _stored(stored)) or not old.earlier:
        return False
    _write(draft, old, old.own.start, old, [])
    return True


def _stored(path: Path) -> _Layout | None:
    """None also for a damaged file: no query is reading it, and a backfill must replace it."""
    try:
        return _layout(path)
    except (FileNotFoundError, pa.ArrowInvalid):
        return None
    except OSError as error:
        # pyarrow reports a footer that makes no sense as an OSError with no number.
        if error.errno:
            raise
        return None


def _layout(path: Path) -> _Layout:
    with path.open("rb") as file:
        metadata = pq.read_metadata(file)
        end = file.seek(-_TAIL, os.SEEK_END)
        size = int.from_bytes(file.read(4), "little")
    footer = _Span(end - size, size)
    if note := (metadata.metadata or {}).get(_KEY):
        own, *earlier = (_Span(*span) for span in json.loads(note))
        return _Layout(path, own, earlier, footer)
    return _Layout(path, _Span(len(_MAGIC), footer.start - len(_MAGIC)), [], footer)


def _free_place(taken: list[_Span], size: int) -> int:
    start = len(_MAGIC)
    if not size:
        return start
    # A query that outstays the grace then fails, rather than find other rows at the same offset.
    gap = 1 + secrets.randbelow(4096)
    for span in sorted(taken, key=lambda span: span.start):
        if start + gap + size <= span.start:
            break
        start = span.start + span.size
    return start + gap


def _write(path: Path, new: _Layout, start: int, old: _Layout, kept: list[_Span]) -> None:
    from inbox_assets.warehouse.parquet_footer import moved

    spans = [_Span(start, new.own.size), *kept]
    note = json.dumps([[span.start, span.size, span.replaced_at] for span in spans]).encode()
    footer = moved(b"".join(new.read(new.footer)), start - new.own.start, _KEY, note)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(_MAGIC)
        _put(file, start, new.read(new.own))
        for span in kept:
            _put(file, span.start, old.read(span))
        end = max(span.start + span.size for span in spans)
        _put(file, end, iter([footer, len(footer).to_bytes(4, "little"), _MAGIC]))


def _put(file: BinaryIO, start: int, blocks: Iterator[bytes]) -> None:
    file.seek(start)
    file.writelines(blocks)
