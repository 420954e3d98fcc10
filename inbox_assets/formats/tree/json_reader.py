"""Reads JSON, and JSON lines, where a broken line costs only its own row."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from inbox_assets.formats.contract import Batch, Notes, Request
from inbox_assets.formats.outside import Outside
from inbox_assets.formats.sniff import sniff
from inbox_assets.formats.text.utf8 import utf8_blocks
from inbox_assets.formats.tree import json_scanner
from inbox_assets.formats.tree.events import Event, Place, Record
from inbox_assets.formats.tree.json_scanner import DECODER, Scanner
from inbox_assets.formats.tree.records import Records

_BLOCK = 2**18
_ROOT = ("$",)


def read_json(path: Path, request: Request, notes: Notes) -> Iterator[Batch]:
    by_line = request.format.type == "jsonl" or _is_by_line(path, request)
    notes.detected["type"] = "jsonl" if by_line else "json"
    walk = partial(_walk_lines if by_line else _walk, path, request)
    records = Records(partial(walk, Notes()), request, notes, xml=False)
    events = walk(notes, records.is_record)
    if request.format.json_schema:
        from inbox_assets.formats.tree.json_schema import Schema

        schema = Schema(request)
        if schema.describes_a_record(
            records.place, in_list=by_line or sniff(path).start[:1] == "["
        ):
            events = schema.check_records(events)
        elif by_line:
            events = schema.check_lines(events, _data_lines(path, request, Notes()))
        else:
            events = schema.check_document(events, _blocks(path, request, Notes()))
    yield from records.batches(events)


def _blocks(path: Path, request: Request, notes: Notes) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for block in utf8_blocks(path, request, notes, _BLOCK):
        yield newlines.decode(block.decode())
    yield newlines.decode("", final=True)


def _is_by_line(path: Path, request: Request) -> bool:
    """Whether a whole object fills one of the first two lines, and more follows."""
    head = ""
    for block in _blocks(path, request, Notes()):
        head = (head + block).lstrip()
        if head[:1] not in "{" or head.count("\n") > 2 or len(head) > request.limits.cell_size:
            break
    lines = [line for line in head.split("\n", 10) if line.strip()]
    if len(lines) < 2 or not head.startswith("{"):
        return False
    # The second line counts only where the first cannot be the start of a document.
    opens = lines[0].rstrip().endswith(("[", "{", ",", ":"))
    return _is_object(lines[0]) or (not opens and _is_object(lines[1]))


def _is_object(line: str) -> bool:
    try:
        return line.startswith("{") and isinstance(DECODER.decode(line), tuple)
    except (ValueError, RecursionError):
        return False


def _walk(
    path: Path, request: Request, notes: Notes, is_record: Callable[[Place], bool]
) -> Iterator[Event]:
    return Scanner(_blocks(path, request, notes), request.limits, is_record).events()


def _walk_lines(
    path: Path, request: Request, notes: Notes, is_record: Callable[[Place], bool]
) -> Iterator[Event]:
    limits = request.limits
    for ordinal, (line, text) in enumerate(_data_lines(path, request, notes)):
        try:
            value = DECODER.decode(text)
        except RecursionError:
            raise json_scanner.too_deep(limits, line) from None
        except json.JSONDecodeError as error:
            reason = json_scanner.cause(error.msg, text[error.pos : error.pos + 1])
            problem = "bad_json", f"The line is not valid JSON ({reason}). Ask the sender for it."
            yield Record((), (), line, (), [], len(text), text, problem)
            continue
        if is_record(_ROOT):
            yield json_scanner.record(_ROOT, (ordinal,), line, value, text, limits)
        else:
            yield from Scanner(iter([text]), limits, is_record, line).events(ordinal)


def _data_lines(path: Path, request: Request, notes: Notes) -> Iterator[tuple[int, str]]:
    outside = Outside(request, notes)
    lines = _lines(_blocks(path, request, notes), request)
    line, text = next(lines, (0, ""))
    for following in lines:
        if not (outside.patterns and outside.claims(line, text)):
            yield line, text
        line, text = following
    outside.require_end(line or None, text)
    if line and not outside.claims(line, text) and not request.ends_with:
        yield line, text


def _lines(blocks: Iterator[str], request: Request) -> Iterator[tuple[int, str]]:
    """Those that are not blank."""
    line, rest = 1, ""
    for block in blocks:
        *whole, rest = (rest + block).split("\n")
        yield from ((at, text) for at, text in enumerate(whole, line) if text.strip())
        line += len(whole)
        if len(rest) > request.limits.record_size:
            raise json_scanner.too_large(request.limits, line)
    if rest.strip():
        yield line, rest
