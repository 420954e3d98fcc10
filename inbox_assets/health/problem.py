"""A problem as it stands now. It is derived from the ledger each time, and never stored."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from inbox_assets.model import Severity

TITLES = {
    "broken": "its file cannot be used",
    "source": "the source cannot be scanned",
    "quarantined": "a delivery is quarantined",
    "duplicate": "a file repeats another day or part",
    "vanished": "a claimed file is gone",
    "check": "a check failed",
    "waiting": "a file is left waiting",
    "arriving": "a file is arriving",
    "retrying": "a delivery will be tried again",
    "exhausted": "a delivery keeps failing",
    "stuck": "a delivery is stuck",
    "stray": "an unknown file is in isleniyor",
    "late": "a file is late",
    "not_ready": "the summary is not ready",
    "incomplete": "a day is incomplete",
    "warning": "a delivery loaded with a warning",
    "interrupted": "work was cut off",
    "idle": "no pass has run",
    "future": "a day in the future is loaded",
    "orphan": "a feed has no file",
    "unwatched": "files wait in an inbox that no feed has",
    "too_old": "files from before the start are left",
    "stale": "days were built under an older feed file",
    "run": "a run failed",
    "alerts": "alerts cannot be sent",
}
OPERATIONAL = ("broken", "source", "exhausted", "stuck", "run", "alerts")
"""The kinds that say that we ourselves are not well."""


@dataclass(frozen=True)
class Problem:
    kind: str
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
        return f"{self.feed}: {TITLES[self.kind]}"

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
