"""A text file as a stream of valid UTF-8, whatever it was saved in."""

import codecs
import os
import re
from collections.abc import Generator
from pathlib import Path

import numpy as np
import pyarrow as pa

from inbox_assets.errors import BadFile
from inbox_assets.formats import encoding
from inbox_assets.formats.arrays import strings_of
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.text import garbled

BLOCK_SIZE = 8 * 2**20

_CTRL_Z = re.compile(rb"\x1a[\x1a\r\n]*+\Z")


class UnknownEncoding(BadFile):
    def __init__(self, request: Request, likely: str, line: int) -> None:
        page = encoding.code_page(request.locale)
        unless = f"nor {page}, which `locale` implies" if page else "and nothing says what it is"
        super().__init__(
            "encoding",
            f"The file is not UTF-8, {unless}. It is probably {likely}: if so, set "
            f"`format.encoding: {likely}`{'' if request.locale else ' or `locale`'} in "
            f"{request.feed_file}.",
            line=line,
        )
        self.likely = likely


def utf8_blocks(
    path: Path, request: Request, notes: Notes, size: int = BLOCK_SIZE
) -> Generator[bytes, None, None]:
    """The file as UTF-8 without a BOM or a final Ctrl-Z, in blocks of whole characters.

    Sets `notes.detected["encoding"]`, and keeps `notes.progress` up to date. Raises `BadFile`.
    """
    with path.open("rb", buffering=0) as file:
        total = os.fstat(file.fileno()).st_size
        decoder = _Decoder(path, file.read(min(total, encoding.HEAD)), request)
        done = file.seek(decoder.start)
        notes.detected["encoding"] = decoder.name
        padding = b""
        while block := file.read(min(size, max(total - done, 1))):
            # To the end of a character, so that UTF-8 can pass through as it is.
            if decoder.name == "utf-8":
                block += file.read(_rest_of_character(block))
            done += len(block)
            text = padding + decoder.decode(block, done)
            padding = b""
            if mark := _CTRL_Z.search(text, max(len(text) - 1024, 0)):
                text, padding = text[: mark.start()], mark[0]
            notes.progress = min(done / max(total, 1), 1.0)
            if text:
                yield text
        decoder.decode(b"", done)
        notes.progress = 1.0


def is_utf8(data: bytes) -> bool:
    """Arrow's check is ten times as fast as Python's codec."""
    try:
        strings_of(pa.large_string(), np.array([0, len(data)], np.int64), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _rest_of_character(block: bytes) -> int:
    for back, byte in enumerate(reversed(block[-3:]), 1):
        if byte >= 0xC0:
            return max(2 + (byte >= 0xE0) + (byte >= 0xF0) - back, 0)
    return 0


def line_ends(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


class _Decoder:
    def __init__(self, path: Path, head: bytes, request: Request) -> None:
        self._path = path
        self._request = request
        marked = encoding.marked(head)
        self.start = len("\ufeff".encode(marked)) if marked else 0
        if request.format.encoding:
            self.name = self._stated(request.format.encoding, head)
        else:
            self.name = encoding.of_head(head) or request.settled.get("encoding") or self._found()
        self._codec = codecs.getincrementaldecoder(self.name)()

    def _stated(self, stated: str, head: bytes) -> str:
        name, feed_file = codecs.lookup(stated).name.removesuffix("-sig"), self._request.feed_file
        if (marked := encoding.marked(head)) and not marked.startswith(name):
            raise BadFile(
                "encoding",
                f"The file's byte order mark says that it is {marked}, but `format.encoding` in "
                f"{feed_file} says {name}. Correct or remove that key.",
                line=1,
            )
        if name in ("utf-16", "utf-32"):
            seen = encoding.of_head(head) or ""
            return seen if seen.startswith(name) else f"{name}-le"
        if not name.startswith("utf"):
            sample = encoding.sample_of(self._path)
            # A short line in a double-byte page may be valid UTF-8 by chance.
            enough = encoding.is_single_byte(name) or sample.count(b"\n") >= 3
            if enough and garbled.is_mostly_utf8(sample, 0.9):
                raise BadFile(
                    "encoding",
                    f"The file is UTF-8, but `format.encoding` in {feed_file} says {name}. "
                    "To read files of both kinds, remove that key and set `locale`.",
                )
        return name

    def _found(self) -> str:
        sample, page = encoding.sample_of(self._path), encoding.code_page(self._request.locale)
        # Where nothing fits, the codec refuses the file at the line of its first bad byte.
        name = encoding.detect(sample, page) or page or "utf-8"
        return "utf-8" if name == page and garbled.would_garble(name, sample) else name

    def decode(self, block: bytes, end: int) -> bytes:
        """`end` is the file's offset after the block. An empty block ends the file."""
        if self.name == "utf-8" and not self._codec.getstate()[0] and is_utf8(block):
            text = block
        else:
            text = self._transcode(block, end)
        if b"\0" in text:
            raise BadFile(
                "not_text",
                "The file holds NUL bytes, so it is damaged or is not text. Ask for it again; if "
                f"it is UTF-16, set `format.encoding` in {self._request.feed_file}.",
                line=self._line(end),
            )
        return text

    def _transcode(self, block: bytes, end: int) -> bytes:
        at = None if self._request.format.encoding else garbled.utf8_within(block, self.name)
        if at is not None:
            raise BadFile(
                "encoding",
                f"The file is {self.name}, but this line is UTF-8. Ask for it again or, to read "
                f"it as it is, set `format.encoding: {self.name}` in {self._request.feed_file}.",
                line=self._line(end - len(block) + at),
            )
        waiting = len(self._codec.getstate()[0])
        try:
            return self._codec.decode(block, final=not block).encode()
        except UnicodeDecodeError as error:
            raise self._bad_byte(self._line(end - len(block) - waiting + error.start)) from None

    def _bad_byte(self, line: int) -> BadFile:
        stated = self._request.format.encoding
        if self.name == "utf-8" and not (stated or self.start):
            sample = encoding.sample_of(self._path)
            if not garbled.is_mostly_utf8(sample):
                return UnknownEncoding(self._request, encoding.likely(sample), line)
        return BadFile(
            "encoding",
            f"The file is read as {self.name}, but this line holds a byte that is not valid in it. "
            "Ask for the file again or, if it has another encoding, "
            f"{'correct' if stated else 'set'} `format.encoding` in {self._request.feed_file}.",
            line=line,
        )

    def _line(self, offset: int) -> int:
        """The line at `offset`, or at the first NUL. Only a finding pays for this count."""
        codec = codecs.getincrementaldecoder(self.name)("replace")
        line, last = 1, b""
        with self._path.open("rb") as file:
            while offset > 0 and (block := file.read(min(offset, BLOCK_SIZE))):
                offset -= len(block)
                text = block if self.name == "utf-8" else codec.decode(block).encode()
                text, nul, _ = text.partition(b"\0")
                line += line_ends(last + text) - line_ends(last)
                if nul:
                    break
                last = text[-1:] or last
        return line
