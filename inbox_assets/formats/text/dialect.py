"""The exact meaning of delimiters and quotes, one record at a time.

This is the slow path, and the definition: `scan` only proves where Arrow reads the same.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.formats.arrays import Mask, as_mask
from inbox_assets.formats.text.utf8 import line_ends

_LINE = re.compile(rb"([^\r\n]*+)(?:\r\n?|\n)?")
STAND_IN = b"\x1f"


@dataclass(frozen=True)
class Record:
    cells: list[bytes] | None
    """None where the quoting is broken. The record is then its first line alone."""
    stop: int
    """Where its text ends, and its line end starts."""
    end: int
    lines: int = 1
    opened: int | None = None
    """Where the quoted cell starts that the data ran out in."""


class Dialect:
    def __init__(self, delimiter: str, quote: str) -> None:
        """An empty delimiter means one column, and an empty quote that nothing is quoted."""
        self.delimiter = delimiter
        self.quote = quote.encode()
        # Arrow splits at one byte, so another takes the place of a wider delimiter or of none.
        self.wide = not delimiter.isascii()
        self.byte = STAND_IN if self.wide or not delimiter else delimiter.encode()
        self.padding = b" \t".replace(self.byte, b"")
        d, q, pad = re.escape(self.byte), re.escape(self.quote or b"\0"), self.padding
        self._cell = re.compile(
            rb"[%b]*+%b(?P<quoted>(?:[^%b]++|%b%b)*+)(?P<closed>%b[%b]*+)?|[^%b\r\n]*+"
            % (pad, q, q, q, q, q, pad, d)
        )

    def record(self, data: bytes, start: int, size: int, most: int) -> Record:
        """The record at `start`. Splitting ends once there are more than `most` cells."""
        line = first_line(data, start, size)
        text = data[start : line.stop]
        if not self.quote or self.quote not in text:
            return Record(text.split(self.byte, most), line.stop, line.end)
        cells: list[bytes] = []
        at = start
        while match := self._cell.match(data, at, size):
            if match["quoted"] is None:
                cells.append(match[0])
            elif match["closed"]:
                cells.append(match["quoted"].replace(self.quote * 2, self.quote))
            else:
                return Record(None, line.stop, line.end, opened=at)
            at = match.end()
            if at == size or data[at] in b"\r\n":
                lines = 1 + line_ends(data[line.stop : at])
                return Record(cells, at, first_line(data, at, size).end, lines)
            if data[at] != self.byte[0]:
                break
            if len(cells) > most:
                return Record(cells, line.stop, line.end) if at < line.stop else line
            at += 1
        return line

    def written(self, cells: list[bytes]) -> bytes:
        """The cells as a line that Arrow reads exactly."""
        if quote := self.quote:
            cells = [quote + cell.replace(quote, quote * 2) + quote for cell in cells]
        return self.byte.join(cells) + b"\n"

    def text(self, raw: bytes) -> str:
        return (
            raw.decode().replace(STAND_IN.decode(), self.delimiter) if self.wide else raw.decode()
        )

    def spellings(self, line: bytes) -> list[str]:
        """A line for patterns: bare of the quotes and padding of a spreadsheet, and as sent."""
        cells = self.record(line, 0, len(line), len(line)).cells or [line]
        bare = self.byte.join(cell.strip() for cell in cells).rstrip(self.byte)
        cut = line.rstrip(self.byte + self.padding)
        # A pattern that spells out a quote fails on the bare form, and so gets the next.
        return [self.text(raw) for raw in dict.fromkeys((bare, cut, line))]

    def tidy_spellings(self, lines: pa.Array) -> tuple[Mask, list[pa.Array]]:
        """`spellings` for many lines at once, and those that it is right for.

        They have no padding, no line end, and no quote but around a whole cell.
        """
        byte, quote = self.byte.decode(), self.quote.decode()
        d, q = (rf"\x{{{ord(mark):x}}}" for mark in (byte, quote or "\0"))
        edge, inside = rf"[^{q}\s\v]", rf"[^{q}\r\n]"
        quoted = f"{q}({edge}({inside}*{edge})?)?{q}"
        plain = rf"([^{q}{d}\s\v]([^{q}{d}\r\n]*[^{q}{d}\s\v])?)?"
        cell = f"({quoted}|{plain})"
        tidy = as_mask(pc.match_substring_regex(lines, f"^{cell}({d}{cell})*$"))
        bare = pc.replace_substring(lines, quote, "") if quote else lines
        spellings = [pc.ascii_rtrim(bare, byte), pc.ascii_rtrim(lines, byte), lines]
        if self.wide:
            spellings = [pc.replace_substring(each, byte, self.delimiter) for each in spellings]
        return tidy, spellings


def first_line(data: bytes, start: int, size: int) -> Record:
    """The line at `start`, not split."""
    match = _LINE.match(data, start, size)
    assert match
    return Record(None, match.end(1), match.end())


@lru_cache(maxsize=64)
def dialect_of(delimiter: str, quote: str) -> Dialect:
    return Dialect(delimiter, quote)
