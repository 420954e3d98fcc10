"""A text file as a stream of valid UTF-8, whatever it was saved in."""

import codecs
import os
import re
from collections.abc import Generator
from itertools import islice
from pathlib import Path

from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.text import code_pages, utf8
from inbox_assets.model import StartOver

BLOCK_SIZE = 8 * 2**20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CTRL_Z = re.compile(rb"\x1a[\x1a\r\n]*+\Z")


def utf8_blocks(
    path: Path, request: Request, notes: Notes, size: int = BLOCK_SIZE
) -> Generator[bytes, None, None]:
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
            if mark := _CTRL_Z.search(text, max(len(text) - 1024, 0)):
                text, padding = text[: mark.start()], mark[0]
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
        if b"\0" in text:
            raise BadFile(
                "not_text",
                "The file holds NUL bytes, so it is damaged or is not text. Ask for it again; if "
                f"it is UTF-16, set `format.encoding` in {self._request.feed_file}.",
                line=self._line(end),
            )
        return text

    def _as_utf8(self, block: bytes, end: int) -> bytes:
        data = self._rest + block
        if data.isascii():
            return data
        whole = utf8.whole_characters(data) if block else len(data)
        self._rest = data[whole:]
        if utf8.is_valid(data, whole):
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
        lines = list(islice(utf8.verdicts(self._path), 2000))
        if any(lines) and sum(lines) * 3 >= len(lines):
            raise self._bad_byte(offset)
        with self._path.open("rb") as file:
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
        self._refuse_utf8(block, end)
        if len(block) > 2**14 and (quick := code_pages.quick_utf8(block, self.name)):
            return quick
        waiting = len(self._codec.getstate()[0])
        try:
            text = self._codec.decode(block, final=not block)
        except UnicodeDecodeError as error:
            raise self._bad_byte(end - len(block) - waiting + error.start) from None
        return text.encode()

    def _refuse_utf8(self, block: bytes, end: int) -> None:
        """A code page decodes UTF-8 without an error, into nonsense."""
        feed_file = self._request.feed_file
        if not self._request.format.encoding:
            if (at := utf8.find_within(block, self.name)) is not None:
                raise BadFile(
                    "encoding",
                    f"The file is {self.name}, but this line is UTF-8. Ask for it again or, to "
                    f"read it as it is, set `format.encoding: {self.name}` in {feed_file}.",
                    line=self._line(end - len(block) + at),
                )
        elif self._only_ascii and not self.name.startswith("utf") and not block.isascii():
            self._only_ascii = False
            lines = list(islice(utf8.verdicts(self._path), 50))
            if all(lines) and len(lines) >= (1 if code_pages.is_single_byte(self.name) else 3):
                raise BadFile(
                    "encoding",
                    f"The file is UTF-8, but `format.encoding` in {feed_file} says {self.name}. "
                    "To read files of both kinds, remove that key and set `locale`.",
                )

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
