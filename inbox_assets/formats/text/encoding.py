"""A text file as a stream of valid UTF-8, whatever it was saved in."""

import codecs
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.text import code_pages
from inbox_assets.model import StartOver

BLOCK_SIZE = 8 * 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_ASCII = bytes(range(128))


def utf8_blocks(
    path: Path, request: Request, notes: Notes, size: int = BLOCK_SIZE
) -> Iterator[bytes]:
    """The file as UTF-8 without a BOM or a final Ctrl-Z, in blocks of whole characters.

    Keeps `notes.detected["encoding"]` and `notes.progress` up to date: a file that starts as
    ASCII is `utf-8` until a later byte says otherwise. Raises `BadFile` and `StartOver`.
    """
    with path.open("rb", buffering=0) as file:
        total = os.fstat(file.fileno()).st_size
        decoder = _Decoder(path, file.read(min(total, 512)), request)
        done = file.seek(decoder.start)
        notes.detected["encoding"] = decoder.name
        padding = b""
        while block := file.read(min(size, max(total - done, 1))):
            done += len(block)
            text = padding + decoder.decode(block, done)
            padding = b""
            if text.endswith((b"\x1a", b"\n", b"\r")) and b"\x1a" in text[-3:]:
                kept = len(text.rstrip(b"\x1a\r\n"))
                kept = text.index(b"\x1a", kept) if b"\x1a" in text[kept:] else len(text)
                text, padding = text[:kept], text[kept:][:1024]
            notes.detected["encoding"] = decoder.name
            notes.progress = min(done / max(total, 1), 1.0)
            if text:
                yield text
        decoder.decode(b"", done)
        notes.progress = 1.0


class _Decoder:
    def __init__(self, path: Path, head: bytes, request: Request) -> None:
        self._path = path
        self._request = request
        self._rest = b""
        self._only_ascii = True
        mark, marked = next((pair for pair in _MARKS if head.startswith(pair[0])), (b"", None))
        self.start = len(mark)
        stated = request.format.encoding and codecs.lookup(request.format.encoding).name
        stated = "utf-8" if stated == "utf-8-sig" else stated
        if stated and marked and not marked.startswith(stated):
            raise BadFile(
                "encoding",
                f"The file's byte order mark says that it is {marked}, but `format.encoding` in "
                f"{request.feed_file} says {stated}. Correct or remove that key.",
                line=1,
            )
        seen = marked or _wide(head)
        if stated in ("utf-16", "utf-32"):
            stated = seen if seen and seen.startswith(stated) else f"{stated}-le"
        settled = stated or seen or request.settled.get("encoding")
        self._open = not settled
        self._use(settled or "utf-8")

    def _use(self, name: str) -> None:
        self.name = name
        self._codec = codecs.getincrementaldecoder(name)()

    def decode(self, block: bytes, end: int) -> bytes:
        """`end` is the file's offset after the block. An empty block ends the file."""
        text = self._as_utf8(block, end) if self.name == "utf-8" else self._transcode(block, end)
        if (at := text.find(b"\0")) >= 0:
            raise BadFile(
                "not_text",
                "The file holds NUL bytes, so it is damaged or is not text. Ask for it again; if "
                f"it is UTF-16, set `format.encoding` in {self._request.feed_file}.",
                line=self._line(end - len(block)) + line_ends(text[:at]),
            )
        return text

    def _as_utf8(self, block: bytes, end: int) -> bytes:
        data = self._rest + block
        if data.isascii():
            return data
        whole = _whole_characters(data) if block else len(data)
        self._rest = data[whole:]
        if _is_utf8(data, whole):
            self._only_ascii &= whole == 0 or (whole < len(data) and data[:whole].isascii())
            return data[:whole]
        try:
            data.decode()
        except UnicodeDecodeError as error:
            offset = end - len(data) + error.start
        if not self._open:
            raise self._bad_byte(offset)
        self._use(self._legacy(offset))
        if not self._only_ascii:
            raise StartOver({"encoding": self.name})
        self._rest = b""
        text = self._transcode(data, end)
        return text if block else text + self._transcode(b"", end)

    def _legacy(self, offset: int) -> str:
        """The code page of a file that is not valid UTF-8."""
        self._open = False
        with self._path.open("rb") as file:
            if _is_mostly_utf8(file):
                raise self._bad_byte(offset)
            file.seek(max(offset - 2000, 0))
            sample = file.read(200_000)
        locale = self._request.locale
        page = code_pages.of_locale(locale) if locale else None
        if page and code_pages.fits(sample, page):
            return page
        likely = code_pages.likely(sample)
        unless = f"nor {page}, which `locale` implies" if page else "and nothing says what it is"
        raise BadFile(
            "encoding",
            f"The file is not UTF-8, {unless}. It is probably {likely}: if so, set "
            f"`format.encoding: {likely}`{'' if locale else ' or `locale`'} in "
            f"{self._request.feed_file}.",
            line=self._line(offset),
        )

    def _transcode(self, block: bytes, end: int) -> bytes:
        waiting = len(self._codec.getstate()[0])
        try:
            text = self._codec.decode(block, final=not block)
        except UnicodeDecodeError as error:
            raise self._bad_byte(end - len(block) - waiting + error.start) from None
        return text.encode()

    def _bad_byte(self, offset: int) -> BadFile:
        key = "correct" if self._request.format.encoding else "set"
        return BadFile(
            "encoding",
            f"The file is read as {self.name}, but this line holds a byte that is not valid in it. "
            f"Ask for the file again or, if it has another encoding, {key} `format.encoding` in "
            f"{self._request.feed_file}.",
            line=self._line(offset),
        )

    def _line(self, offset: int) -> int:
        """Lines are counted only once there is something to report."""
        codec = codecs.getincrementaldecoder(self.name)("replace")
        line, last = 1, b""
        with self._path.open("rb") as file:
            while offset > 0 and (block := file.read(min(offset, BLOCK_SIZE))):
                offset -= len(block)
                text = block if self.name == "utf-8" else codec.decode(block).encode()
                line += line_ends(last + text) - line_ends(last)
                last = text[-1:] or last
        return line


def line_ends(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def _wide(head: bytes) -> str | None:
    """UTF-16 with no byte order mark shows in the NUL beside each ASCII character."""
    if b"\0" not in head:
        return None
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) * 4 > len(head) >= 4 and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _whole_characters(data: bytes) -> int:
    for back in range(1, min(3, len(data)) + 1):
        if (byte := data[-back]) < 0x80:
            break
        if byte >= 0xC0:
            length = 2 + (byte >= 0xE0) + (byte >= 0xF0)
            return len(data) - back if length > back else len(data)
    return len(data)


@lru_cache(maxsize=8)
def _one_cell(size: int) -> pa.Buffer:
    return pa.array([0, size], pa.int64()).buffers()[1]


def _is_utf8(data: bytes, size: int) -> bool:
    try:
        if size < 2**16:
            data[:size].decode()
        else:
            buffers = [None, _one_cell(size), pa.py_buffer(data)]
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except (UnicodeDecodeError, pa.ArrowInvalid):
        return False
    return True


def _is_mostly_utf8(file: BinaryIO) -> bool:
    """Whether whole lines are UTF-8 beyond chance, so that a code page would garble them."""
    good = bad = 0
    while good + bad < 2000 and (block := file.read(2**20)):
        if block.isascii():
            continue
        for line in (block + file.readline(2**16)).splitlines():
            if high := len(line.translate(None, _ASCII)):
                valid = len(line.decode("utf-8", "ignore").encode().translate(None, _ASCII))
                broken = high - valid
                good += broken == 0 or valid > 4 * broken
                bad += broken > 0 and valid <= 4 * broken
    return good > 0 and good * 2 >= bad
