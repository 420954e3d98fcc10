"""One self-contained page on why a file was refused, for the user to forward to its sender."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from inbox_assets.config.feed import Feed
from inbox_assets.ledger.delivery import QUESTIONS
from inbox_assets.model import Finding, printable
from inbox_assets.pages import html_page
from inbox_assets.reading.findings import examples
from inbox_assets.reading.reader import Reading
from inbox_assets.reading.table_pass import TablePass
from inbox_assets.reports.rejection_words import words_for

_LONGEST_VALUE = 300
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 56rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.4rem; overflow-wrap: anywhere } h2 { font-size: 1.05rem; margin: 1.8rem 0 .4rem }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid #d8dde5;
  overflow-wrap: anywhere }
th:first-child { width: 14% } th:nth-child(2) { width: 26% }
code { white-space: pre-wrap; background: #fdecea; padding: 0 .2rem } small, i { color: #5a6575 }
"""


def render(feed: Feed, file: str, findings: Sequence[Finding], reading: Reading | None) -> str:
    words = words_for(feed.locale)
    body = [f"<h1>{escape(words['title'].format(file=file))}</h1>", f"<p>{words['lead']}</p>"]
    tables = reading.tables.values() if reading else ()
    if reading:
        body.append(f"<p>{words['counts'].format(**reading.counts)}</p>")
    for finding in findings:
        by_row = any(rows.rejects.rows for rows in tables) and finding.line is not None
        by_row &= finding.code not in QUESTIONS
        if finding.severity == "error" and not by_row and finding.code != "rejected":
            body.extend(_of_the_file(finding, words))
    for rows in tables:
        body.extend(_rejects(rows, file, words))
    return html_page(file, _STYLE, body, words["language"])


def _of_the_file(finding: Finding, words: dict[str, str]) -> Iterator[str]:
    yield f"<h2>{words.get(finding.code, words['unreadable'])}</h2>"
    place = {"line": finding.line, "column": finding.column}
    if shown := [f"{words[key]}: {escape(str(value))}" for key, value in place.items() if value]:
        yield f"<p>{', '.join(shown)}</p>"
    detail = f'<span lang="en">{escape(finding.message)}</span>'
    yield f"<p><small>{words['detail']}: {detail}</small></p>"


def _rejects(rows: TablePass, file: str, words: dict[str, str]) -> Iterator[str]:
    shown, counts = examples(rows.rejects)
    by_code: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in shown:
        by_code[row["code"]].append(row)
    for code, own in by_code.items():
        total = sum(count for (kind, _), count in counts.items() if kind == code)
        table = f"{escape(rows.name)}: " if rows.name else ""
        yield f"<h2>{table}{words.get(code, words['bad_row'])} ({total})</h2>"
        head = "".join(f"<th>{words[key]}</th>" for key in ("line", "column", "value"))
        yield f"<table><tr>{head}</tr>"
        for row in own:
            member = row["_file"].removeprefix(file).lstrip("/")
            line = escape(f"{member}:{row['_line']}" if member else str(row["_line"]))
            column = escape(_own_name(rows, row["column_name"]))
            yield f"<tr><td>{line}</td><td>{column}</td><td>{_value(rows, row, words)}</td></tr>"
        yield "</table>"
        if total > len(own):
            yield f"<p><small>{words['more'].format(count=total - len(own))}</small></p>"


def _own_name(rows: TablePass, name: str | None) -> str:
    """The sender knows a column by the name in their own header."""
    return rows.own_names.get(name or "", name or "")


def _value(rows: TablePass, row: dict[str, Any], words: dict[str, str]) -> str:
    table, value = rows.table, row["value"]
    if row["code"] == "duplicate_key":
        names = list(table.key)
    else:
        # A row that could not be split may hold any column's value.
        names = [row["column_name"]] if row["column_name"] else table.names
    if not value:
        return f"<i>{words['empty']}</i>"
    if any(column.personal for column in table.columns if column.name in names):
        return f"<i>{words['masked']}</i>"
    cut = "…" if len(value) > _LONGEST_VALUE else ""
    return f"<code>{escape(printable(value[:_LONGEST_VALUE]))}{cut}</code>"
