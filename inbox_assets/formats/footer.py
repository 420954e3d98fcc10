"""Totals rows and footers that the feed does not declare. They must never load as data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from inbox_assets.config.base import fold
from inbox_assets.formats.contract import Batch, Fault, Request
from inbox_assets.formats.header import Layout

_TAIL = 10
_STEMS = (
    "totaal|totale?s?|totaux|toplam(?:lar|i)?|yekun|summe|summa|sum|suma|soma|gesamt|insgesamt|"
    "razem|итого|всего|合计|总计|小计|合計|總計|小計|합계"
)
_BEFORE = "grand|sub|sous|net|genel|ara|gunluk|aylik|sayfa|page|daily|report|zwischen|gesamt|end"
_AFTER = "general|geral|amount|tutar|rows|records|count|kayit|adet|betrag|sayisi|kayitsayisi"
_LABEL = re.compile(f"(?:{_BEFORE})?(?:{_STEMS})(?:{_AFTER})?")
# What a label must hold, in RE2's syntax, so that Python sees few rows.
_HINT = "(?i)tot|topl|yek|s[uo]m|gesamt|razem|итого|всего|计|計|합계"
_FOOTER = re.compile(
    r"(?i)#|\*\*|--|==|(?:generated|exported|printed|created|source|notes?|page|sayfa|kaynak|"
    r"end of|eof|report|rapor|oluşturul\w+|copyright|©)(?!\w)|\(?\d+ (?:rows?|records?|kayıt|satır)"
)
_NUMBER = re.compile(r"[-+−(]?\W?\s?\d[\d.,'\s]*[-)%]?\s?(?:[A-Z]{2,3}|\W)?")
_DATE = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2}(?:\d\d)?")


def mark_footers(batches: Iterable[Batch], layout: Layout, request: Request) -> Iterator[Batch]:
    """The same batches, with a fault on each totals row and footer. Give it no blank rows."""
    finder = _Finder(layout, request)
    held = None
    for batch in batches:
        if held is not None:
            yield finder.marked(held, last=False)
        held = batch
    if held is not None:
        yield finder.marked(held, last=True)


def offsets(cells: pa.Array) -> NDArray[np.int32]:
    """Where each cell of a string array starts in its data, and where the last one ends."""
    return np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, cells.offset * 4)


class _Finder:
    def __init__(self, layout: Layout, request: Request) -> None:
        self._layout = layout
        self._feed_file = request.feed_file
        self._rows = 0
        self._empty = [0] * len(layout.names)
        self._earlier: dict[int, pa.Array] = {}

    def marked(self, batch: Batch, *, last: bool) -> Batch:
        columns = {i: batch.cells[name] for name, i in self._layout.declared.items()}
        columns |= {i: batch.extra[n] for n, i in self._layout.extra.items() if n in batch.extra}
        columns = dict(sorted(columns.items()))
        known = {fault.row for fault in batch.faults if fault.column is None}
        rows = set()
        for row in self._with_gaps(columns, len(batch.lines), known):
            cells = _row(columns, row)
            if _is_labelled(cells) and self._has_gap(cells):
                rows.add(row)
        if last:
            rows.update(self._tail(columns, batch.lines, known | rows))
        self._earlier = columns
        if not rows:
            return batch
        message = (
            "This looks like a totals row or a footer, so it is not loaded. To check the rows "
            f"against it, declare it under `fields` in {self._feed_file}; to pass over it, add a "
            "pattern for it to `format.skip`."
        )
        faults = [*batch.faults, *(Fault(row, "footer", message) for row in rows)]
        return replace(batch, faults=tuple(sorted(faults, key=lambda fault: fault.row)))

    def _with_gaps(self, columns: dict[int, pa.Array], count: int, known: set[int]) -> list[int]:
        """The rows that leave a usually filled column empty, and may hold a total's label."""
        self._rows += count - len(known)
        gaps = None
        for position, cells in columns.items():
            ends = offsets(cells)
            empty = ends[1:] == ends[:-1]
            if (found := int(np.count_nonzero(empty)) - len(known)) > 0:
                self._empty[position] += found
                if self._is_usual(position):
                    gaps = empty if gaps is None else gaps | empty
        if gaps is None:
            return []
        gaps[list(known)] = False
        rows = np.flatnonzero(gaps)
        if len(rows) > 8:
            import pyarrow.compute as pc

            hinted = np.zeros(len(rows), bool)
            for cells in columns.values():
                hits = pc.match_substring_regex(cells.take(rows), _HINT).fill_null(False)
                hinted |= hits.to_numpy(zero_copy_only=False)
            rows = rows[hinted]
        return list(map(int, rows))

    def _is_usual(self, position: int) -> bool:
        return self._empty[position] * 2 <= self._rows

    def _has_gap(self, cells: dict[int, str]) -> bool:
        return any(not text and self._is_usual(position) for position, text in cells.items())

    def _tail(self, columns: dict[int, pa.Array], lines: pa.Array, known: set[int]) -> list[int]:
        """At the end of a table less evidence is enough."""
        found: list[int] = []
        remarks: list[int] = []
        for row in range(len(lines) - 1, max(len(lines) - _TAIL, 0) - 1, -1):
            if row in known:
                found += remarks
                continue
            cells = _row(columns, row)
            texts = [text for text in cells.values() if text]
            gap = self._has_gap(cells)
            if _is_labelled(cells, loosely=gap):
                if not gap and not self._adds_up(columns, row, cells, labelled=True):
                    break
            elif gap and all(map(_is_number, texts)):
                if not self._adds_up(columns, row, cells, labelled=False):
                    break
            elif gap and len(texts) == 1 and next(iter(cells.values())):
                remarks.append(row)
                apart = row and lines[row].as_py() - lines[row - 1].as_py() > 1
                broken = apart and any("\n" in text for text in _row(columns, row - 1).values())
                if not _FOOTER.match(texts[0]) and (not apart or broken or len(cells) < 3):
                    continue
            else:
                break
            found += [row, *remarks]
        return found

    def _adds_up(
        self, columns: dict[int, pa.Array], row: int, cells: dict[int, str], *, labelled: bool
    ) -> bool:
        """Whether a number in the row is the sum of those above, or with a label could be."""
        whole = not self._earlier
        for position, text in cells.items():
            if not _is_number(text):
                continue
            above = columns[position][:row].to_pylist()
            if position in self._earlier:
                above += self._earlier[position].to_pylist()
            for mark in ".,":
                values = _numbers(above, mark)
                if len(values) < (1 if labelled else 3) or not (stated := _numbers([text], mark)):
                    continue
                total, largest = sum(values), max(map(abs, values))
                if abs(stated[0] - total) < 0.005 + abs(total) * 1e-12 and (labelled or total):
                    return True
                if labelled and abs(stated[0]) > largest and len(values) > 1:
                    return True
                if not whole and abs(stated[0]) > max(abs(total), largest):
                    return True
        return False


def _row(columns: dict[int, pa.Array], row: int) -> dict[int, str]:
    return {position: (cells[row].as_py() or "").strip() for position, cells in columns.items()}


def _is_number(text: str) -> bool:
    return len(text) < 60 and bool(_NUMBER.fullmatch(text)) and not _DATE.fullmatch(text)


def _is_labelled(cells: dict[int, str], *, loosely: bool = False) -> bool:
    """Whether the row is a total's label, and then only numbers. Loosely, `Total for May` is one."""
    texts = [text for text in cells.values() if text and text != "-"]
    if len(cells) < 2 or not texts or len(texts[0]) > 80:
        return False
    words = texts[0].split() if loosely else []
    if not any(_LABEL.fullmatch(fold(label)) for label in (texts[0], *words[:1], *words[-1:])):
        return False
    return all(_is_number(text) or re.fullmatch(r"[A-Z]{3}|TL", text) for text in texts[1:])


def _numbers(texts: Sequence[str | None], mark: str) -> list[float]:
    values = []
    for text in filter(None, texts):
        try:
            value = float(re.sub(rf"[^\d{mark}]", "", text).replace(",", "."))
        except ValueError:
            continue
        values.append(-value if re.search("[-−(]", text) else value)
    return values
