"""A problem as it stands now. It is derived from the ledger each time, and never stored."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, Self

from inbox_assets.findings import Severity


class Kind(StrEnum):
    """Its value is the `code` in JSON."""

    words: str

    def __new__(cls, code: str, words: str) -> Self:
        kind = str.__new__(cls, code)
        kind._value_, kind.words = code, words
        return kind

    BROKEN = "broken", "its file cannot be used"
    LEDGER = "ledger", "the ledger and the tables disagree"
    LOST = "lost", "stored rows are lost"
    SOURCE = "source", "the source cannot be scanned"
    QUARANTINED = "quarantined", "a delivery is quarantined"
    DUPLICATE = "duplicate", "a file repeats another day or part"
    VANISHED = "vanished", "a claimed file is gone"
    CHECK = "check", "a check failed"
    WAITING = "waiting", "a file is left waiting"
    ARRIVING = "arriving", "a file is arriving"
    RETRYING = "retrying", "a delivery will be tried again"
    EXHAUSTED = "exhausted", "a delivery keeps failing"
    STUCK = "stuck", "a delivery is stuck"
    STRAY = "stray", "an unknown file is in isleniyor"
    LATE = "late", "a file is late"
    NOT_READY = "not_ready", "the summary is not ready"
    INCOMPLETE = "incomplete", "a day is incomplete"
    WARNING = "warning", "a delivery loaded with a warning"
    INTERRUPTED = "interrupted", "work was cut off"
    IDLE = "idle", "no pass has run"
    FUTURE = "future", "a day in the future is loaded"
    ORPHAN = "orphan", "a feed has no file"
    UNWATCHED = "unwatched", "files wait in an inbox that no feed has"
    TOO_OLD = "too_old", "files from before the start are left"
    STALE = "stale", "days were built under an older feed file"
    RUN = "run", "a run failed"
    ALERTS = "alerts", "alerts cannot be sent"


OPERATIONAL = (
    Kind.BROKEN,
    Kind.LEDGER,
    Kind.SOURCE,
    Kind.EXHAUSTED,
    Kind.STUCK,
    Kind.RUN,
    Kind.ALERTS,
)
"""The kinds that say that we ourselves are not well."""


@dataclass(frozen=True)
class Problem:
    kind: Kind
    feed: str
    subject: str
    """Tells it from others of its kind, and stays the same for as long as it lasts."""
    message: str
    advice: str = ""
    severity: Severity = "error"
    day: date | None = None
    delivery: int | None = None
    file: str | None = None
    alerts: bool = True
    place: str = ""
    """Its page in the Dagster UI."""

    @property
    def key(self) -> str:
        return f"{self.feed}/{self.kind}/{self.subject}"

    @property
    def title(self) -> str:
        """Holds no partner's text, so it is safe as a mail's subject."""
        return f"{self.feed}: {self.kind.words}"

    def __str__(self) -> str:
        whose = [self.file, self.delivery and f"delivery {self.delivery}", self.day]
        where = ", ".join(str(step) for step in whose if step)
        return f"{where}: {self.message}" if where else self.message

    def to_json(self) -> dict[str, Any]:
        return {
            "code": self.kind,
            "severity": self.severity,
            "file": self.file,
            "line": None,
            "column": None,
            "message": self.message,
            "feed": self.feed,
            "day": self.day and str(self.day),
            "delivery": self.delivery,
            "advice": self.advice or None,
        }


def checks_page(*key: str) -> str:
    return f"/assets/{'/'.join(key)}?view=checks"
