"""Reads CSV and its relatives: any delimiter, line end and encoding, with true line numbers."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from inbox_assets.errors import BadFile
from inbox_assets.formats.arrays import blank
from inbox_assets.formats.contract import Batch, Fault, Notes, Request
from inbox_assets.formats.footer import mark_footers
from inbox_assets.formats.outside import Outside
from inbox_assets.formats.text.batches import Batcher
from inbox_assets.formats.text.dialect import STAND_IN, Dialect
from inbox_assets.formats.text.head import Head, narrowed, read_head
from inbox_assets.formats.text.records import Mender, Rows, ragged
from inbox_assets.formats.text.stream import Stream
from inbox_assets.formats.text.utf8 import BLOCK_SIZE

SMALL = 2**14
"""Below this many bytes, starting Arrow's parser takes longer than Python's takes in all."""

# Arrow would take Ctrl-C and SIGTERM over while it parses, and lose one that comes near the end.
pa.enable_signal_handlers(False)


def read_csv(
    path: Path, request: Request, notes: Notes, *, chunk_size: int = BLOCK_SIZE
) -> Iterator[Batch]:
    notes.detected["type"] = "csv"
    with closing(Stream(path, request, notes, chunk_size)) as stream:
        yield from _read(stream, request, notes)


def _read(stream: Stream, request: Request, notes: Notes) -> Iterator[Batch]:
    outside = Outside(request, notes)
    top = stream.head()
    if top.last and not top.data.strip():
        # The only line is held back as the end marker. If it is none, that is the fault to name.
        outside.require_end(stream.line, stream.last_line.decode().replace('"', ""))
    head = read_head(top, request, outside)
    notes.detected["delimiter"] = head.dialect.delimiter
    if head.layout.row is None:
        notes.detected["header"] = "false"
    notes.header = head.layout.shown
    stream.use(head.size, head.lines)
    yield from mark_footers(_batches(stream, head, request, notes, outside), head.layout, request)


def _batches(
    stream: Stream, head: Head, request: Request, notes: Notes, outside: Outside
) -> Iterator[Batch]:
    dialect = head.dialect
    batcher = Batcher(head.layout, head.header, request, notes)
    mender = Mender(head, request, outside)
    above = [(row.line, row.cells, dialect.text(row.raw)) for row in head.above]
    for row in head.above:
        if outside.patterns and row.raw and not row.cells:
            outside.claims(row.line, *dialect.spellings(row.raw))
    if batch := batcher.above(above, outside):
        yield batch
    for chunk in stream.chunks():
        if dialect.wide and STAND_IN in chunk.data:
            raise BadFile("not_text", "The file holds control characters. Ask for it again.")
        rows = mender.rows(narrowed(chunk, dialect), stream.line)
        used = rows.used
        if dialect.wide:
            used = sum(map(len, chunk.data.splitlines(keepends=True)[: rows.used_lines]))
        stream.use(used, rows.used_lines)
        if len(rows.lines):
            columns = parse(rows, dialect, head.width)
            faults = _with_surplus(columns, rows, head, request)
            if batch := batcher.batch(columns, rows.lines, faults):
                yield batch
    wide = dialect.delimiter.encode() if dialect.wide else STAND_IN
    stream.end(outside, lambda line: dialect.spellings(line.replace(wide, STAND_IN)))


def parse(rows: Rows, dialect: Dialect, width: int) -> list[pa.Array]:
    text = rows.text
    columns = _by_python(text, dialect) if len(text) < SMALL else _by_arrow(text, dialect, width)
    if len(columns) != width or len(columns[0]) != len(rows.lines):
        raise RuntimeError(f"the scan and the parser disagree on rows from line {rows.lines[0]}")
    if dialect.wide:
        return [pc.replace_substring(c, STAND_IN.decode(), dialect.delimiter) for c in columns]
    return columns


def _by_python(text: bytes | memoryview, dialect: Dialect) -> list[pa.Array]:
    rows = csv.reader(
        io.StringIO(str(text, "utf-8"), newline=""),
        delimiter=dialect.byte.decode(),
        quotechar=dialect.quote.decode() or None,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
    )
    return [pa.array(cells, pa.string()) for cells in zip(*filter(None, rows), strict=True)]


def _by_arrow(text: bytes | memoryview, dialect: Dialect, width: int) -> list[pa.Array]:
    if text[:3] == b"\xef\xbb\xbf":
        # Arrow would drop it, and then read the first cell otherwise than the scan did.
        text = b"\n" + text
    names = [str(position) for position in range(width)]
    table = arrow_csv.read_csv(
        pa.BufferReader(text),
        # One block, so that each column comes as one array.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
        arrow_csv.ParseOptions(
            delimiter=dialect.byte.decode(), quote_char=dialect.quote.decode() or False
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _with_surplus(columns: list[pa.Array], rows: Rows, head: Head, request: Request) -> list[Fault]:
    """Where rows end in a delimiter that the header lacks, nothing may follow that delimiter."""
    names = len(head.layout.names)
    if len(columns) <= names:
        return rows.faults
    empty = np.logical_and.reduce([blank(column) for column in columns[names:]])
    message = ragged(len(columns), names, request.feed_file)
    faults = list(rows.faults)
    for row in np.flatnonzero(~empty).tolist():
        text = head.dialect.delimiter.join(column[row].as_py() for column in columns)
        faults.append(Fault(row, "ragged_row", message, text=text))
    return sorted(faults, key=lambda fault: fault.row)
