"""What commands print, and the options that they share. Results go to standard output."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import click

from inbox_assets import disk
from inbox_assets.findings import Report
from inbox_assets.words import at_most, printable

F = TypeVar("F", bound=Callable[..., Any])
JSON_WANTED = "inbox_assets.json"
DAY = click.DateTime(["%Y-%m-%d"])
PATH = click.Path(exists=True, path_type=Path)
HTML = click.option(
    "--html", is_flag=False, flag_value="-", metavar="[FILE]", help="Write one HTML page."
)


def json_option(command: F) -> F:
    def note(context: click.Context, _: click.Parameter, value: bool) -> bool:
        context.meta[JSON_WANTED] = value
        return value

    return click.option("--json", "as_json", is_flag=True, callback=note, help="Print JSON.")(
        command
    )


def plain(value: Any) -> Any:
    """As JSON can hold it without loss: decimals, dates and times are strings."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, date | datetime | time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.hex() if isinstance(value, bytes) else str(value)


def to_json(value: Any) -> bytes:
    """UTF-8, whatever the terminal's encoding is."""
    return json.dumps(plain(value), ensure_ascii=False).encode("utf-8", "backslashreplace")


def show_json(value: Any) -> None:
    click.echo(to_json(value))


def say(text: str = "", *, err: bool = False) -> None:
    """A partner's text must not steer the terminal."""
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


def cell(value: Any) -> str:
    shown = plain(value)
    return (
        "NULL"
        if shown is None
        else printable(shown if isinstance(shown, str) else json.dumps(shown, ensure_ascii=False))
    )


def show_table(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    listed = list(rows)
    texts = [
        [printable(name) for name in names],
        *([cell(value) for value in row] for row in listed),
    ]
    widths = [max(len(row[at]) for row in texts) for at in range(len(names))]
    numeric = [
        any(isinstance(row[at], int | float | Decimal) for row in listed)
        for at in range(len(names))
    ]
    texts.insert(1, ["-" * width for width in widths])
    for row in texts:
        padded = (
            t.rjust(w) if n else t.ljust(w) for t, w, n in zip(row, widths, numeric, strict=True)
        )
        click.echo("  ".join(padded).rstrip())


def show_report(report: Report, *, as_json: bool, err: bool = False) -> None:
    if as_json:
        click.echo(to_json(report.to_json()), err=err)
        return
    texts = [f"{'warning: ' if f.severity == 'warn' else ''}{f}" for f in report.findings]
    for text in at_most(texts, 20, "; --json lists them"):
        say(text, err=err)


def write_page(target: str, name: str, **values: object) -> None:
    """To standard output for `-`. A file is replaced whole: a web server may be reading it."""
    from inbox_assets.reports.pages import page

    content = page(name, **values).encode("utf-8", "backslashreplace")
    if target == "-":
        click.echo(content, nl=False)
    else:
        disk.write_whole(Path(target), content)
        say(f"Wrote {target}", err=True)
