"""Reads a workbook: finds the sheet that holds the table, and hands it to `sheet.py`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from inbox_assets.config.base import fold
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.contract import Batch, Notes, Request
from inbox_assets.formats.workbook import container, refusals
from inbox_assets.formats.workbook.block import unpack
from inbox_assets.formats.workbook.process import Calamine, calamine
from inbox_assets.formats.workbook.sheet import Sheet
from inbox_assets.words import quoted


@dataclass(frozen=True)
class _Tab:
    index: int
    name: str
    visible: bool


def read_excel(path: Path, request: Request, notes: Notes) -> Iterator[Batch]:
    limits = request.limits
    with (
        container.scanner(path, limits) as scanner,
        calamine(path, container.allowance(path, limits), limits) as book,
    ):
        tabs = _tabs(book)
        if request.format.sheet is not None:
            tabs = [_named(tabs, request)]
        elif not request.columns or request.format.header is False:
            tabs = [tab for tab in tabs if tab.visible] or tabs
        sheet = _choose((_load(book, scanner, tab, request) for tab in tabs), request, notes)
    notes.detected["sheet"] = sheet.name
    yield from sheet.batches(notes)


def _tabs(book: Calamine) -> list[_Tab]:
    if (listing := book.receive()) is None:
        raise refusals.password()
    if any(kind.endswith(("MacroSheet", "Vba")) for _, kind, _ in listing):
        raise refusals.macros()
    return [
        _Tab(index, name, visibility.endswith(".Visible"))
        for index, (name, kind, visibility) in enumerate(listing)
        if kind.endswith("WorkSheet")
    ]


def _named(tabs: list[_Tab], request: Request) -> _Tab:
    wanted = request.format.sheet or ""
    found = [tab for tab in tabs if tab.name == wanted]
    found = found or [tab for tab in tabs if fold(tab.name) == fold(wanted)]
    if len(found) != 1:
        raise BadFile(
            "missing_sheet",
            f'The workbook has no sheet "{wanted}". It has {quoted([tab.name for tab in tabs])}. '
            f"Correct `sheet` in {request.feed_file}, or remove it to find the sheet by its "
            "columns.",
        )
    return found[0]


def _load(book: Calamine, scanner: container.Scanner, tab: _Tab, request: Request) -> Sheet:
    book.send(tab.index)
    # calamine parses the sheet meanwhile.
    patches = scanner.patches(tab.index, tab.name)
    if any(not (0 <= row < 2**31 and 0 <= column < 2**14) for row, column in patches):
        raise refusals.damaged()
    book.send(patches)
    blocks = (unpack(*packed) for packed in iter(book.receive, None))
    return Sheet(tab.name, [block for block in blocks if len(block.lines)], patches, request)


def _choose(sheets: Iterator[Sheet], request: Request, notes: Notes) -> Sheet:
    best: Sheet | None = None
    fits: dict[str, tuple[bool, int]] = {}
    for sheet in sheets:
        fits[sheet.name] = sheet.fit()
        if best is None or fits[sheet.name] > fits[best.name]:
            best = sheet
    if best is None:
        raise BadFile("missing_sheet", "The workbook has no worksheet. Ask for it again.")
    advice = f"Name the one to read in `format.sheet` in {request.feed_file}"
    complete = [name for name, (whole, _) in fits.items() if whole]
    if len(complete) > 1 and request.columns:
        raise BadFile(
            "ambiguous_sheet",
            f"The sheets {quoted(complete)} could each be the table. {advice}, or give each its "
            "own entry under `tables`.",
        )
    # A sheet with most of the columns may be the rest of the rows, under a changed header.
    others = [
        name
        for name, (whole, count) in fits.items()
        if name != best.name and (whole or count * 2 > len(request.columns) > 0)
    ]
    if others:
        message = f"The sheet {quoted([best.name])} was read, and {quoted(others)} not. {advice}."
        notes.warnings.append(Finding("other_sheet", message, "warn"))
    return best
