"""The top of a delimited file: its delimiter, its header, and how many cells a row has."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from inbox_assets.errors import BadFile
from inbox_assets.formats.contract import Request
from inbox_assets.formats.header import (
    HEAD_ROWS,
    Layout,
    best_row,
    check_width,
    filled,
    find_header,
    map_names,
)
from inbox_assets.formats.outside import Outside
from inbox_assets.formats.text.dialect import STAND_IN, Dialect, Record, dialect_of, first_line
from inbox_assets.formats.text.stream import Chunk

# In the order that settles a tie: a comma is the likeliest to be part of a value.
_COMMON = ("\t", "|", ";", ",")
_RARE = ("\x1f", "\x01", "^", "~", "¦", ":")
_SEP_LINE = re.compile(rb'"?sep=(\\t|[^\r\n"][\x80-\xbf]*)"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)


@dataclass(frozen=True)
class HeadRow:
    line: int
    start: int
    record: Record
    cells: list[str]
    """Empty where the line is blank or a pattern matches it."""
    raw: bytes


@dataclass(frozen=True)
class Head:
    dialect: Dialect
    layout: Layout
    width: int
    """The cells in a row, with those that a delimiter after each row adds."""
    header: list[str]
    above: list[HeadRow]
    size: int
    """The bytes and lines before the first row."""
    lines: int


class _Rows:
    """The first rows under one dialect, split only as far as they are looked at."""

    def __init__(
        self, chunk: Chunk, start: int, dialect: Dialect, request: Request, outside: Outside
    ) -> None:
        self.dialect = dialect
        self.seen: list[HeadRow] = []
        self._rest = self._split(narrowed(chunk, dialect), start, request, outside)

    def __iter__(self) -> Iterator[list[str]]:
        yield from [row.cells for row in self.seen]
        for row in self._rest:
            self.seen.append(row)
            yield row.cells

    def _split(
        self, chunk: Chunk, start: int, request: Request, outside: Outside
    ) -> Iterator[HeadRow]:
        line, count, dialect = 1 + bool(start), 0, self.dialect
        while start < chunk.size and count < HEAD_ROWS and line < 100 * HEAD_ROWS:
            record = dialect.record(chunk.data, start, chunk.size, request.limits.columns)
            if record.lines > 1 and _holds_rows(chunk.data[start : record.stop], record, dialect):
                record = first_line(chunk.data, start, chunk.size)
            raw = chunk.data[start : record.stop]
            cells = list(map(dialect.text, record.cells or [raw]))
            first = next(iter(raw.splitlines()), b"")
            if outside.patterns and first and outside.matches(*dialect.spellings(first)):
                record, raw, cells = first_line(chunk.data, start, chunk.size), first, []
            cells = cells if any(map(str.strip, cells)) else []
            yield HeadRow(line, start, record, cells, raw)
            start, line, count = record.end, line + record.lines, count + bool(cells)


def _holds_rows(raw: bytes, record: Record, dialect: Dialect) -> bool:
    """Whether a stray quote has joined whole rows into what would pass for a wrapped header."""
    delimiters = len(record.cells or ()) - 1
    return delimiters > 0 and all(
        line.count(dialect.byte) >= delimiters for line in raw.splitlines()[:2]
    )


def narrowed(chunk: Chunk, dialect: Dialect) -> Chunk:
    """The chunk with one byte for each delimiter, where that is a wider character."""
    if not dialect.wide:
        return chunk
    data = chunk.data[: chunk.size].replace(dialect.delimiter.encode(), STAND_IN)
    return Chunk(data, len(data), chunk.last)


def read_head(chunk: Chunk, request: Request, outside: Outside) -> Head:
    quote = '"' if request.format.quote is None else request.format.quote
    stated, start = request.format.delimiter, 0
    if (hint := _SEP_LINE.match(chunk.data)) and hint[1] != quote.encode():
        stated, start = stated or hint[1].decode().replace("\\t", "\t"), hint.end()

    def under(delimiter: str) -> _Rows:
        begin = start
        if not delimiter.isascii():
            begin = len(chunk.data[:start].replace(delimiter.encode(), STAND_IN))
        return _Rows(chunk, begin, dialect_of(delimiter, quote), request, outside)

    def present(delimiters: tuple[str, ...]) -> Iterator[_Rows]:
        return (under(d) for d in delimiters if d != quote and d.encode() in chunk.data)

    index = None
    if request.columns and request.format.header is not False:
        choices = iter([under(stated)]) if stated else present(_COMMON + _RARE)
        rows, index = _by_names(choices, request) or (under(stated or ""), None)
        if index is None and stated and (other := _by_names(present(_COMMON), request)):
            raise _other_delimiter(other[0].dialect.delimiter, request)
        if not stated and index is not None and len(rows.seen[index].cells) == 1:
            rows = under("")
            index = best_row(rows, request.columns)[0]
    else:
        rows = under(stated) if stated else _by_shape(present(_COMMON), request) or under("")
    if index is None:
        table = list(rows)
        check_width(max(map(len, table), default=0), request)
        layout = find_header(table, request, [row.line for row in rows.seen])
    else:
        layout = map_names(rows.seen[index].cells, request, rows.seen[index].line, row=index)
    if layout.row is None:
        return Head(rows.dialect, layout, len(layout.names), [], [], start, int(bool(start)))
    header = rows.seen[layout.row]
    lines = header.line + header.record.lines - 1
    size = header.record.end
    if rows.dialect.wide:
        size = sum(map(len, chunk.data.splitlines(keepends=True)[:lines]))
    width = _width(layout, islice(rows, layout.row + 1, None))
    return Head(rows.dialect, layout, width, header.cells, rows.seen[: layout.row], size, lines)


def _other_delimiter(delimiter: str, request: Request) -> BadFile:
    shown = "tab" if delimiter == "\t" else f'"{delimiter}"'
    return BadFile(
        "no_header",
        f"No header was found with the stated delimiter, but there is one with {shown}. Set "
        f"`format.delimiter: {shown}` in {request.feed_file}, or remove that key.",
    )


def _by_names(choices: Iterator[_Rows], request: Request) -> tuple[_Rows, int] | None:
    """The delimiter under which a row names the most declared columns."""
    needed = sum(not column.may_be_absent for column in request.columns)
    tried = []
    for rows in choices:
        tried.append(rows)
        # Most files start with their header, and then no other line need be split.
        if len(first := next(iter(rows), [])) > 1:
            count = best_row([first], request.columns)[1]
            if count >= max(needed, min(3, len(request.columns))):
                return rows, 0
    best, rank = None, (0, 0)
    for rows in tried:
        index, count = best_row(rows, request.columns)
        if index is None and rows.dialect.delimiter in _COMMON:
            check_width(max(map(len, rows), default=0), request)
        if index is not None and (count, len(rows.seen[index].cells)) > rank:
            if rows.dialect.delimiter in _RARE and count < max(needed, rank[0] + 1, 2):
                continue
            best, rank = (rows, index), (count, len(rows.seen[index].cells))
    return best


def _by_shape(choices: Iterator[_Rows], request: Request) -> _Rows | None:
    """With no names to go by: the delimiter that gives the most rows one number of cells."""
    if len(request.columns) == 1:
        return None
    best, rank = None, (False, 0)
    for rows in choices:
        table = [cells for cells in rows if cells]
        widths = [len(cells) for cells in table]
        for width, count in Counter(w for w in widths if w > 1).most_common(1):
            if not request.columns and _is_one_column(rows, widths, width):
                continue
            fits = width >= len(request.columns) and count * 2 > len(widths)
            if (fits, count) > rank:
                best, rank = rows, (fits, count)
    return best


def _is_one_column(rows: _Rows, widths: list[int], width: int) -> bool:
    """Whether the delimiter is only part of some values, as in `12,50` or `Doe, Jane`."""
    first = widths.index(width)
    if not first:
        return False
    if widths[first:].count(1) * 2 >= len(widths) - first or widths.count(width) == 1:
        return len(filled([row.cells for row in rows.seen if row.cells][first])) < 3
    split = [row.cells for row in rows.seen if len(row.cells) > 1]
    return width == 2 and all(
        cells[1].startswith(" ") or (cells[0][-1:] + cells[1][:1]).isdigit() for cells in split
    )


def _width(layout: Layout, rows: Iterator[list[str]]) -> int:
    """A delimiter may end the header, the rows, or both."""
    header, named = len(layout.names), len(layout.shown)
    widths: Counter[int] = Counter()
    for cells in filter(None, rows):
        if len(cells) == header and not widths:
            return header
        fits = len(cells) >= named and not filled(cells[header:])
        widths[len(cells) if fits else header] += 1
    width, count = next(iter(widths.most_common(1)), (header, 0))
    return width if count * 2 > widths.total() else header
