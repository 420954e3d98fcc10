"""Makes a chunk safe for Arrow: the few records that it would refuse or misread are rewritten."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.formats.arrays import Mask
from inbox_assets.formats.contract import Fault, Request
from inbox_assets.formats.header import is_value
from inbox_assets.formats.outside import Outside
from inbox_assets.formats.text.dialect import Record, first_line
from inbox_assets.formats.text.head import Head
from inbox_assets.formats.text.scan import Numbers, Scan, scan
from inbox_assets.formats.text.stream import Chunk, too_large

# In a table of one column nothing else tells a runaway quote from a long text.
_MOST_LINES_ALONE = 20


@dataclass(frozen=True)
class Rows:
    text: bytes | memoryview
    """A record of the right width for each of `lines`, and maybe empty lines."""
    lines: Numbers
    faults: list[Fault]
    used: int
    used_lines: int


@dataclass
class _Edits:
    pieces: list[bytes | memoryview] = field(default_factory=list)
    faults: list[tuple[int, str, str, str]] = field(default_factory=list)
    claims: list[tuple[int, list[str]]] = field(default_factory=list)


class Mender:
    def __init__(self, head: Head, request: Request, outside: Outside) -> None:
        self._dialect = head.dialect
        self._layout = head.layout
        self._width = head.width
        self._request = request
        self._outside = outside
        self._empty = head.dialect.byte * (head.width - 1) + b"\n" if head.width > 1 else b"_\n"
        self._typed = head.layout.typed(request.columns)

    def rows(self, chunk: Chunk, line: int) -> Rows:
        """The chunk's whole records. `line` is the number of its first line."""
        rows = self._mend(chunk, line, scan(chunk, self._dialect, self._width))
        if rows is None:
            rows = self._mend(chunk, line, scan(chunk, self._dialect, self._width, by_line=True))
        assert rows is not None
        return rows

    def _mend(self, chunk: Chunk, line: int, found: Scan) -> Rows | None:
        """None where a record ends elsewhere than the scan took it to."""
        spans, data = found.spans, memoryview(chunk.data)
        sizes = spans.stops - spans.bounds[:-1]
        is_row = sizes > 0
        hard = ~found.plain | (sizes > self._request.limits.cell_size)
        watched = None
        if self._outside.patterns:
            watched = self._matching(spans.texts(chunk.data))
            hard |= watched
        edits, copied, count = _Edits(), 0, len(sizes)
        for index in (hard & is_row).nonzero()[0].tolist():
            start, number = int(spans.bounds[index]), line + int(spans.lines[index])
            if start < copied:
                continue
            record = self._record(chunk, start, number)
            if record is None:
                count = index
                break
            if watched is not None and watched[index]:
                self._claim(chunk, start, number, edits)
                if len(record.cells or ()) != self._width:
                    record = first_line(chunk.data, start, chunk.size)
                text = b""
            else:
                text = self._rewritten(record, chunk.data[start : record.stop], index, edits)
            if found.by_line:
                is_row[index + 1 : index + record.lines] = False
            elif record.end != spans.bounds[index + 1]:
                return None
            is_row[index] = bool(text)
            edits.pieces += (data[copied:start], text)
            copied = record.end

        for number, spellings in edits.claims:
            self._outside.claims(number, *spellings)
        used = int(spans.bounds[count])
        rest = data[copied:used]
        kept = is_row[:count].nonzero()[0]
        places = kept.searchsorted([fault[0] for fault in edits.faults]) if edits.faults else ()
        faults = [
            Fault(int(row), code, message, text=sent)
            for row, (_, code, message, sent) in zip(places, edits.faults, strict=True)
        ]
        whole = b"".join([*edits.pieces, rest]) if edits.pieces else rest
        return Rows(whole, np.add(spans.lines[kept], line), faults, used, int(spans.lines[count]))

    def _matching(self, records: pa.Array) -> Mask:
        """Those whose first line a field or `format.skip` matches."""
        dialect, lines = self._dialect, pc.ascii_rtrim(records, "\r\n")
        tidy, spellings = dialect.tidy_spellings(lines)
        found = self._outside.matching(*spellings)
        others = lines.filter(pa.array(~tidy)).view(pa.binary()).to_pylist()
        found[~tidy] = [self._outside.matches(*dialect.spellings(_first(line))) for line in others]
        return found

    def _record(self, chunk: Chunk, start: int, line: int) -> Record | None:
        """None where the record goes on in the next chunk."""
        limit = self._request.limits.cell_size
        record = self._dialect.record(chunk.data, start, chunk.size, self._width + 64)
        if record.opened is not None:
            if chunk.size - record.opened > limit + 2:
                if not self._swallows_rows(chunk.data[start : min(start + 2**16, chunk.size)]):
                    raise too_large(self._request, line)
            elif not chunk.last:
                return None
        if record.lines > 1 and not self._trusts(chunk.data[start : record.stop]):
            return first_line(chunk.data, start, chunk.size)
        if record.stop - start > limit:
            cells = record.cells or [chunk.data[start : record.stop]]
            if max(map(len, cells)) > limit:
                raise too_large(self._request, line)
        return record

    def _trusts(self, text: bytes) -> bool:
        return self._request.format.quote is not None or not self._swallows_rows(text)

    def _swallows_rows(self, text: bytes) -> bool:
        """Whether the lines of a record would be rows themselves, but for a stray quote."""
        lines = [line for line in text[: 2**16].splitlines() if line.strip()]
        if self._width == 1:
            return len(lines) > _MOST_LINES_ALONE
        rows = [line.replace(self._dialect.quote, b"").split(self._dialect.byte) for line in lines]
        like = sum(len(cells) == self._width and self._is_typed(cells) for cells in rows[1:])
        enough = 3 if not rows or len(rows[0]) < self._width else 1 if self._typed else 2
        return like >= enough and like * 4 >= (len(rows) - 1) * 3

    def _is_typed(self, cells: list[bytes]) -> bool:
        texts = [cells[position].decode(errors="ignore").strip() for position in self._typed]
        return not texts or (
            any(map(is_value, texts)) and all(any(map(str.isdigit, t)) for t in texts if t)
        )

    def _claim(self, chunk: Chunk, start: int, line: int, edits: _Edits) -> None:
        stop = first_line(chunk.data, start, chunk.size).stop
        edits.claims.append((line, self._dialect.spellings(chunk.data[start:stop])))

    def _rewritten(self, record: Record, raw: bytes, index: int, edits: _Edits) -> bytes:
        """What stands in the record's place: nothing if it is blank, empty cells if it is bad."""
        cells, feed_file = record.cells, self._request.feed_file
        if cells is None:
            code = "bad_quote"
            message = (
                "A quote opens a cell on this line and does not close at the cell's end. Ask the "
                "sender to correct it. If quotes are plain text in these files, set "
                f"`format.quote: none` in {feed_file}; if a cell really spans lines that look like "
                "rows, set `format.quote` to the quote character."
            )
        elif not b"".join(cells).strip(b" \t" + self._dialect.byte * (len(cells) > self._width)):
            return b""
        elif self._fits(cells):
            return self._dialect.written((cells + [b""] * self._width)[: self._width])
        else:
            code = "ragged_row"
            message = ragged(len(cells), self._width, feed_file)
        edits.faults.append((index, code, message, self._dialect.text(raw)))
        return self._empty

    def _fits(self, cells: list[bytes]) -> bool:
        """A row may lack or add the closing delimiter only where no cell can have moved."""
        names, unnamed = len(self._layout.names), self._layout.unnamed
        if len(cells) >= self._width:
            surplus = b"".join(cells[self._width :]).strip()
            return len(cells) <= max(names, self._width) and not surplus
        spare = all(position in unnamed for position in range(len(cells), names))
        return spare and self._layout.row is not None and bool(cells[-1].strip())


def _first(text: bytes) -> bytes:
    return text[: first_line(text, 0, len(text)).stop]


def ragged(cells: int, width: int, feed_file: str) -> str:
    count = f"{cells} cell{'s' * (cells != 1)}" if cells <= width + 64 else "far more cells"
    return (
        f"The row has {count} where the table has {width}. Ask the sender to correct it or, if "
        f"the line is no row, add a pattern for it to `format.skip` or `fields` in {feed_file}."
    )
