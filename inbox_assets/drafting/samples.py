"""Read a sample unaided, and keep what drafting needs: its header and its distinct values."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from inbox_assets.config.columns import Column
from inbox_assets.drafting.widths import fixed_widths
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.arrays import numbers_of, strings_of
from inbox_assets.formats.contract import Batch, Notes, Request, until_settled
from inbox_assets.formats.header import is_value
from inbox_assets.formats.reader import read
from inbox_assets.formats.text.utf8 import UnknownEncoding
from inbox_assets.formats.totals import FOOTER, is_labelled
from inbox_assets.values.cells import Cells, tidy

_KEPT_IN_FULL = 20_000
_OUTLINE = bytes.maketrans(b"12345678", b"9" * 8)


@dataclass
class Values:
    """A column's distinct values: all of the first, then one of each further spelling."""

    texts: set[str] = field(default_factory=set)
    natives: set[str] = field(default_factory=set)
    unique: bool = True
    """No value is missing or repeated, as far as all were kept."""
    has_gaps: bool = False
    """Some record has no such value, not even an empty one."""

    def add(self, cells: pa.Array, native: pa.Array | None) -> None:
        self.has_gaps |= bool(cells.null_count)
        cells = tidy(cells).array
        before = len(self.texts) + len(self.natives)
        if native is None:
            _keep(self.texts, cells)
        else:
            mask = native.fill_null(False)
            _keep(self.natives, cells.filter(mask))
            _keep(self.texts, cells.filter(pa.array(~mask.to_numpy(zero_copy_only=False))))
        if before < _KEPT_IN_FULL:
            self.unique &= not cells.null_count and len(cells.unique()) == len(cells)
            self.unique &= len(self.texts) + len(self.natives) >= min(
                before + len(cells), _KEPT_IN_FULL
            )


def _keep(kept: set[str], cells: pa.Array) -> None:
    if len(kept) > 4 * _KEPT_IN_FULL:
        return
    distinct = cells.drop_null().unique()
    room = max(_KEPT_IN_FULL - len(kept), 0)
    kept.update(distinct[:room].to_pylist())
    if len(rest := distinct[room:]):
        text = Cells.of(rest)
        outlines = strings_of(pa.binary(), text.offsets, text.raw.translate(_OUTLINE))
        index = numbers_of(outlines.dictionary_encode().indices, np.int32)
        firsts = np.unique(index, return_index=True)[1][:_KEPT_IN_FULL]
        known = {value.encode().translate(_OUTLINE) for value in kept}
        fresh = rest.take(firsts).to_pylist()
        kept.update(value for value in fresh if value.encode().translate(_OUTLINE) not in known)


@dataclass
class Sample:
    """One table: a file, a member of a zip, or a sheet."""

    path: Path
    file: str
    member: str | None
    detected: dict[str, str] = field(default_factory=dict)
    columns: dict[str, Values] = field(default_factory=dict)
    """By the file's own names, in its order."""
    widths: dict[str, int] = field(default_factory=dict)
    footers: list[list[str]] = field(default_factory=list)
    """The filled cells of each totals row or footer."""
    warnings: list[Finding] = field(default_factory=list)
    rows: int = 0
    guessed_encoding: str | None = None


def read_sample(path: Path, file: str, member: str | None, request: Request) -> Sample:
    try:
        return _read(Sample(path, file, member), request)
    except UnknownEncoding as error:
        sample = Sample(path, file, member, guessed_encoding=error.likely)
    return _read(sample, with_format(request, encoding=sample.guessed_encoding))


def _read(blank: Sample, request: Request) -> Sample:
    def attempt(request: Request) -> tuple[Sample, Notes]:
        sample, notes = replace(blank, columns={}, footers=[]), Notes()
        for batch in read(blank.path, request, notes):
            _add(sample, batch)
        return sample, notes

    sample, notes = until_settled(request, attempt)
    names = dict.fromkeys([*notes.header, *sample.columns])
    sample.columns = {name: sample.columns.get(name, Values()) for name in names}
    sample.detected, sample.warnings = notes.detected, notes.warnings
    if notes.detected.get("header") == "false" and request.format.header is None:
        # A header with years in it looks like a row, but it spoils the columns of numbers.
        with suppress(BadFile):
            headed = _read(blank, with_format(request, header=True))
            if headed.rows and _columns_of_values(headed) > _columns_of_values(sample):
                headed.detected["header"] = "true"
                return headed
    if notes.detected["type"] == "csv" and notes.detected.get("delimiter") in ("", ","):
        widths, has_header = fixed_widths(blank.path, request)
        if widths:
            columns = tuple(Column(name=name, width=width) for name, width in widths.items())
            fixed = with_format(replace(request, columns=columns), type="fixed", header=has_header)
            sample = _read(replace(blank, widths=widths), fixed)
            sample.detected["header"] = str(has_header).lower()
    return sample


def with_format(request: Request, **keys: object) -> Request:
    return replace(request, format=request.format.model_copy(update=keys))


def _columns_of_values(sample: Sample) -> int:
    return sum(
        bool(values.texts or values.natives) and all(map(is_value, values.texts))
        for values in sample.columns.values()
    )


def _add(sample: Sample, batch: Batch) -> None:
    columns = {**batch.cells, **batch.extra}
    good = np.ones(len(batch.lines), bool)
    for fault in batch.faults:
        good[fault.row] = False
        if fault.code == "footer":
            sample.footers.append(list(_filled(columns, fault.row)))
        elif fault.text and _is_remark(fault.text):
            sample.footers.append([fault.text])
    mask, first = pa.array(good), not sample.rows
    for name in sample.columns.keys() - columns.keys():
        sample.columns[name].add(pa.nulls(int(good.sum()), pa.string()), None)
    for name, cells in columns.items():
        native = batch.native.get(name)
        values = sample.columns.setdefault(name, Values(unique=first, has_gaps=not first))
        values.add(cells.filter(mask), None if native is None else native.filter(mask))
    sample.rows += int(good.sum())


def _is_remark(line: str) -> bool:
    """Whether a line with too few or too many cells is a footer, and no broken row."""
    cells = dict(enumerate(cell.strip('" ') for cell in re.split(r"[;\t|]|,(?!\d\d$)", line)))
    return bool(FOOTER.match(cells[0])) or is_labelled(cells)


def _filled(columns: dict[str, pa.Array], row: int) -> Iterator[str]:
    for cells in columns.values():
        if text := (cells[row].as_py() or "").strip():
            yield text
