"""The words that every layer shares: findings, verdicts and the states of a delivery."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Any, Literal

Severity = Literal["error", "warn"]


class State(StrEnum):
    PENDING = "pending"
    DOWNLOADING = "downloading"
    PARSING = "parsing"
    DELIVERING = "delivering"
    FINISHED = "finished"
    FAILED = "failed"
    QUARANTINED = "quarantined"
    SKIPPED = "skipped"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Finding:
    """A problem as data. The message gives the cause and what to do, and never a cell value."""

    code: str
    message: str
    severity: Severity = "error"
    file: str | None = None
    line: int | None = None
    column: str | None = None

    def __str__(self) -> str:
        place = [self.file, self.line and f"line {self.line}"]
        if self.column and f'"{self.column}"' not in self.message:
            place.append(f'column "{self.column}"')
        where = ", ".join(step for step in place if step)
        return f"{where}: {self.message}" if where else self.message

    def to_json(self) -> dict[str, Any]:
        keys = ("code", "severity", "file", "line", "column", "message")
        return {key: getattr(self, key) for key in keys}


@dataclass(frozen=True)
class Verdict:
    """What one gate says of one delivery. `table` is empty in a feed of one table."""

    gate: str
    passed: bool
    message: str = ""
    severity: Severity = "error"
    table: str = ""
    advice: str = ""
    observed: float | None = None
    """None, as are the bounds, where the gate has no figure or reads a personal column."""
    expected_min: float | None = None
    expected_max: float | None = None

    @property
    def blocks(self) -> bool:
        return not self.passed and self.severity == "error"


def blocked(verdicts: Iterable[Verdict]) -> bool:
    return any(verdict.blocks for verdict in verdicts)


@dataclass(frozen=True)
class Report:
    """The result of a command, in the shape that scripts rely on."""

    status: Literal["VALID", "INVALID", "ERROR"]
    findings: tuple[Finding, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def exit_code(self) -> int:
        return {"VALID": 0, "INVALID": 1, "ERROR": 2}[self.status]

    def to_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "valid": self.status == "VALID",
            "findings": [finding.to_json() for finding in self.findings],
            **({"metadata": self.metadata} if self.metadata else {}),
        }


class StartOver(Exception):
    """A later batch contradicts what the first one suggested: read the file again.

    `settled` holds what is now known, such as the decimal mark. The next reading gets it
    back, with all that earlier readings settled, and must not raise for the same reason again.
    """

    def __init__(self, settled: dict[str, str]) -> None:
        super().__init__(", ".join(settled))
        self.settled = settled


def model_key(name: str) -> str:
    """A model's name wherever a feed's would stand: in locks, the journal, news and alerts."""
    return f"models.{name}"


def model_name(key: str) -> str | None:
    """None for a feed."""
    return key.removeprefix("models.") if key.startswith("models.") else None


def printable(name: str) -> str:
    """A partner's file name as one line of valid text, whatever bytes it holds."""
    text = name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int, separator: str = ", ") -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def days_named(days: Iterable[date]) -> str:
    """Each unbroken stretch by its ends."""
    stretches: list[list[date]] = []
    for day in sorted(set(days)):
        if stretches and (day - stretches[-1][-1]).days == 1:
            stretches[-1][1:] = [day]
        else:
            stretches.append([day])
    return listed([" to ".join(map(str, ends)) for ends in stretches], 6)


def rows_of_days(rows: Mapping[date, int]) -> str:
    days = days_named(day for day, count in rows.items() if count)
    return f"{counted(sum(rows.values()), 'row')} of {days}" if days else "no row"


def quoted(names: Sequence[str]) -> str:
    """A partner's names for columns or sheets, each cut short and on one line."""
    return listed([f'"{printable(" ".join(name[:60].split()))}"' for name in names], 12)


class Progress:
    """Where long work says how far it is. This one tells nobody."""

    def update(self, task: str, done: float, total: float) -> None:
        pass
