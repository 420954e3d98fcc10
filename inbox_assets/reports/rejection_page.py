"""One self-contained page on why a file was refused, for the user to forward to its sender."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from inbox_assets.config.feed import Feed
from inbox_assets.findings import Finding
from inbox_assets.ledger.delivery import QUESTIONS
from inbox_assets.reading.findings import examples
from inbox_assets.reading.reader import Reading
from inbox_assets.reading.table_pass import TablePass
from inbox_assets.reports.pages import page
from inbox_assets.reports.rejection_words import words_for
from inbox_assets.words import printable

_LONGEST_VALUE = 300


@dataclass(frozen=True)
class _Example:
    line: str
    column: str
    value: str
    masked: bool


@dataclass(frozen=True)
class _Group:
    table: str
    code: str
    total: int
    examples: list[_Example]


def render(feed: Feed, file: str, findings: Sequence[Finding], reading: Reading | None) -> str:
    tables = reading.tables.values() if reading else ()
    groups = [group for rows in tables for group in _groups(rows, file)]
    of_the_file = [
        finding
        for finding in findings
        if finding.severity == "error" and finding.code != "rejected"
        if not groups or finding.line is None or finding.code in QUESTIONS
    ]
    return page(
        "rejection",
        file=file,
        words=words_for(feed.locale),
        counts=reading and reading.counts,
        findings=of_the_file,
        groups=groups,
    )


def _groups(rows: TablePass, file: str) -> Iterator[_Group]:
    shown, counts = examples(rows.rejects)
    by_code: dict[str, list[_Example]] = defaultdict(list)
    for row in shown:
        by_code[row["code"]].append(_example(rows, file, row))
    for code, own in by_code.items():
        total = sum(count for (kind, _), count in counts.items() if kind == code)
        yield _Group(rows.name, code, total, own)


def _example(rows: TablePass, file: str, row: dict[str, Any]) -> _Example:
    table, name, value = rows.table, row["column_name"] or "", row["value"] or ""
    # A row that could not be split may hold any column's value.
    names = table.key if row["code"] == "duplicate_key" else [name] if name else table.names
    masked = bool(value) and any(c.personal for c in table.columns if c.name in names)
    member = row["_file"].removeprefix(file).lstrip("/")
    cut = "…" if len(value) > _LONGEST_VALUE else ""
    return _Example(
        line=f"{member}:{row['_line']}" if member else str(row["_line"]),
        # The sender knows a column by the name in their own header.
        column=rows.own_names.get(name, name),
        value="" if masked else printable(value[:_LONGEST_VALUE]) + cut,
        masked=masked,
    )
