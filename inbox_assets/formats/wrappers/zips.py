"""Reads a zip that nobody vouches for. No name in it is ever used as a path."""

import errno
import io
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from inbox_assets.config.limits import Limits
from inbox_assets.errors import BadFile
from inbox_assets.formats.encoding import code_page
from inbox_assets.words import printable

_LITTER = re.compile(
    r"(?i)(^|/)(__MACOSX/.*|\.DS_Store|Thumbs\.db|desktop\.ini|\._[^/]*|~\$[^/]*|\.~lock\.[^/]*#)$"
)
# Windows writes names in its console code page, some archivers in its other one.
_CONSOLE = {
    "cp1250": "cp852",
    "cp1251": "cp866",
    "cp1252": "cp850",
    "cp1253": "cp737",
    "cp1254": "cp857",
    "cp1255": "cp862",
    "cp1256": "cp720",
    "cp1257": "cp775",
}
_LONGEST_END = 22 + 0xFFFF
"""The record that ends a zip, with its comment."""
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, NotImplementedError)


class _Guarded(io.BufferedReader):
    """zipfile reads the whole directory at once, and makes an object of every entry."""

    limits: Limits

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > max(self.limits.members * 1024, 2**23):
            raise self.limits.exceeded("members", "The archive holds more files than")
        return super().read(size)


@contextmanager
def opened(path: Path, limits: Limits) -> Iterator[zipfile.ZipFile]:
    with _Guarded(io.FileIO(path)) as file:
        file.limits = limits
        with _damage():
            archive = zipfile.ZipFile(file)
            _check_directory(archive, file)
        with archive:
            yield archive


def _check_directory(archive: zipfile.ZipFile, file: io.BufferedReader) -> None:
    """zipfile reads the last directory that it finds, as far as it goes, with no complaint.

    That may be a damaged one, the second of two joined zips, or an inner zip's in a cut-off file.
    """
    entries = archive.infolist()
    file.seek(max(0, file.seek(0, io.SEEK_END) - _LONGEST_END))
    (stated,) = struct.unpack_from("<6xH", file.read().rpartition(b"PK\5\6")[2])
    # Four bytes may mark an archive that was meant to span disks.
    first = min((entry.header_offset for entry in entries), default=archive.start_dir)
    if stated not in (len(entries) & 0xFFFF, 0xFFFF) or first > 4:
        raise zipfile.BadZipFile


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, ValueError, OverflowError, OSError) as error:
        # A damaged offset makes zipfile seek before the file's start.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        raise BadFile(
            "bad_archive",
            "The zip archive or workbook is cut off or damaged. Ask the sender to send it again.",
        ) from None


def is_document(archive: zipfile.ZipFile) -> bool:
    """Office and OpenDocument files are zips too, and are read whole."""
    names = {name.replace("\\", "/").lower() for name in archive.namelist()}
    return bool(
        {"[content_types].xml", "xl/workbook.xml", "xl/workbook.bin"} & names
        or {"content.xml", "meta-inf/manifest.xml"} <= names
    )


def files(archive: zipfile.ZipFile, locale: str | None) -> list[tuple[str, zipfile.ZipInfo]]:
    """The entries that hold data, with their decoded names."""
    found = []
    for entry in archive.infolist():
        name = unicodedata.normalize("NFC", _name(entry, locale)).replace("\\", "/")
        if re.search(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)|\x00|^$", name):
            raise _refusal(name, "points outside the archive", "with relative names")
        if stat.S_IFMT(entry.external_attr >> 16) == stat.S_IFLNK:
            raise _refusal(name, "is a link", "with the files themselves")
        if not (name.endswith("/") and not entry.file_size) and not _LITTER.search(name):
            found.append((name.removeprefix("./"), entry))
    if not found:
        raise BadFile("bad_archive", "The zip archive holds no files. Ask the sender for the data.")
    return found


def chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Generator[bytes, None, None]:
    """An entry's content: checked against its CRC, and never more than its stated size."""
    if entry.flag_bits & 0x41:
        raise _refusal(entry.filename, "is locked with a password", "without one, or with PGP")
    # zipfile cannot bound the memory that the other methods take.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _refusal(entry.filename, "is compressed by a rare method", "with Deflate")
    with _damage(), archive.open(entry) as file:
        while chunk := file.read(2**20):
            yield chunk


def _refusal(name: str, fault: str, how: str) -> BadFile:
    message = f'The zip member "{printable(name)}" {fault}. Ask the sender to pack it {how}.'
    return BadFile("bad_archive", message)


def _name(entry: zipfile.ZipInfo, locale: str | None) -> str:
    if entry.flag_bits & 0x800:
        return entry.orig_filename
    raw = entry.orig_filename.encode("cp437")
    # Info-ZIP's Unicode Path field: its id and length, version 1, and the CRC of the legacy name.
    stamp = re.escape(struct.pack("<BI", 1, zlib.crc32(raw)))
    if field := re.search(b"(?s)up(..)" + stamp, entry.extra):
        size = int.from_bytes(field[1], "little") - 5
        return entry.extra[field.end() :][:size].decode("utf-8", "replace")
    with suppress(UnicodeDecodeError):
        return raw.decode("utf-8")
    readings = []
    for page in _code_pages(locale):
        with suppress(UnicodeDecodeError):
            readings.append(raw.decode(page))
    return min(readings, key=_symbols, default=entry.orig_filename)


def _symbols(name: str) -> int:
    return sum(not c.isascii() and not c.isalpha() for c in name)


def _code_pages(locale: str | None) -> tuple[str, ...]:
    page = code_page(locale) or "cp1252"
    return (_CONSOLE.get(page, page), page) if locale else ("cp437",)
