"""Copy one file from a source: resumed where it broke off, and never made of two versions."""

import hashlib
import os
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from inbox_assets import disk
from inbox_assets.errors import TransientError, disk_fault
from inbox_assets.sources.contract import Entry, Source
from inbox_assets.words import printable

Progress = Callable[[int, int], None]
"""Takes the bytes that we have, and the bytes in all."""

# Servers give times in whole seconds, and senders may preserve them, so a resumed download reads
# this much again to see that it continues the same content.
_OVERLAP = 2**16


class Changed(Exception):
    """The file is no longer the one that was listed."""

    def __init__(self, entry: Entry) -> None:
        super().__init__(f"{printable(entry.path)} changed at the source.")
        self.entry = entry


def download(source: Source, entry: Entry, target: Path, progress: Progress | None = None) -> None:
    """Put `entry` at `target`, whole. The caller is the only writer of `target`.

    Raises `Changed`, or `FileNotFoundError` where the file is gone. After a `TransientError`,
    another call goes on from what has arrived.
    """
    prefix = f".{_short(target.name)}."
    partial = target.with_name(f"{prefix}{_short(entry.fingerprint)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for stale in target.parent.glob(f"{prefix}*.partial"):
            if stale != partial:
                stale.unlink(missing_ok=True)
        entry = _unchanged(source, entry)
        while not _append(source, entry, partial, progress):
            partial.unlink()
        _unchanged(source, entry)
        _check_size(entry, partial)
        disk.sync(partial)
        os.replace(partial, target)
        disk.sync(target.parent)
    except (Changed, FileNotFoundError):
        partial.unlink(missing_ok=True)
        raise
    except OSError as error:
        raise TransientError(disk_fault(error)) from None


def _append(source: Source, entry: Entry, partial: Path, progress: Progress | None) -> bool:
    """False where the source does not continue what `partial` holds."""
    with partial.open("a+b") as file:
        have = file.seek(0, os.SEEK_END)
        offset = file.seek(max(0, have - _OVERLAP))
        expected = file.read()
        with closing(source.read(entry.path, offset)) as blocks:
            for block in blocks:
                if expected:
                    if not expected.startswith(block[: len(expected)]):
                        return False
                    block, expected = block[len(expected) :], expected[len(block) :]
                have += file.write(block)
                if progress:
                    progress(have, entry.size)
                if have > entry.size and entry.size_is_exact:
                    break
    return not expected


def _unchanged(source: Source, entry: Entry) -> Entry:
    now = source.stat(entry.path)
    if now is None:
        raise FileNotFoundError(entry.path)
    if (now.fingerprint, now.kind) != (entry.fingerprint, "file"):
        raise Changed(now)
    return now


def _check_size(entry: Entry, partial: Path) -> None:
    size = partial.stat().st_size
    if size == entry.size or not entry.size_is_exact:
        return
    if size > entry.size:
        partial.unlink()
    raise TransientError(
        f"{printable(entry.path)}: the source lists {entry.size:,} bytes, but sent {size:,}."
    )


def _short(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogateescape")).hexdigest()[:16]
