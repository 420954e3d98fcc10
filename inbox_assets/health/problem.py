"""A problem as it stands now. It is derived from the ledger each time, and never stored."""

import re
from dataclasses import dataclass
from datetime import date
from enum import Enum, StrEnum
from typing import Any, Self

from inbox_assets.config.model_keys import ModelKey
from inbox_assets.findings import Finding, Severity


class Trait(Enum):
    OURS = "We ourselves are not well, so no heartbeat is sent"
    INBOX = "It fails the check of its feed's inbox"
    LEFT = "A pass over its feed tells of it, though it is none of that pass's deliveries"


class Kind(StrEnum):
    """Its value is the `code` in JSON."""

    words: str
    traits: tuple[Trait, ...]

    def __new__(cls, code: str, words: str, *traits: Trait) -> Self:
        kind = str.__new__(cls, code)
        kind._value_, kind.words, kind.traits = code, words, traits
        return kind

    BROKEN = "broken", "its file cannot be used", Trait.OURS, Trait.INBOX
    LEDGER = "ledger", "the ledger and the tables disagree", Trait.OURS, Trait.INBOX
    LOST = "lost", "stored rows are lost", Trait.INBOX, Trait.LEFT
    SOURCE = "source", "the source cannot be scanned", Trait.OURS, Trait.INBOX
    QUARANTINED = "quarantined", "a delivery is quarantined"
    DUPLICATE = "duplicate", "a file repeats another day or part"
    VANISHED = "vanished", "a claimed file is gone"
    CHECK = "check", "a check failed"
    WAITING = "waiting", "a file is left waiting", Trait.INBOX, Trait.LEFT
    ARRIVING = "arriving", "a file is arriving", Trait.LEFT
    RETRYING = "retrying", "a delivery will be tried again"
    EXHAUSTED = "exhausted", "a delivery keeps failing", Trait.OURS, Trait.INBOX
    STUCK = "stuck", "a delivery is stuck", Trait.OURS, Trait.INBOX
    STRAY = "stray", "an unknown file is in isleniyor", Trait.INBOX, Trait.LEFT
    LATE = "late", "a file is late", Trait.INBOX, Trait.LEFT
    NOT_READY = "not_ready", "the summary is not ready", Trait.INBOX, Trait.LEFT
    INCOMPLETE = "incomplete", "a day is incomplete"
    WARNING = "warning", "a delivery loaded with a warning"
    INTERRUPTED = "interrupted", "work was cut off"
    IDLE = "idle", "no pass has run"
    FUTURE = "future", "a day in the future is loaded", Trait.INBOX, Trait.LEFT
    ORPHAN = "orphan", "a feed has no file"
    UNWATCHED = "unwatched", "files wait in an inbox that no feed has"
    TOO_OLD = "too_old", "files from before the start are left", Trait.LEFT
    STALE = "stale", "days were built under an older feed file"
    RUN = "run", "a run failed", Trait.OURS
    ALERTS = "alerts", "alerts cannot be sent", Trait.OURS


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
    page: str | None = None
    """In the Dagster UI, if it is not that of its feed's inbox or of its model."""

    @property
    def place(self) -> str:
        return checks_page(*shown_at(self.feed)) if self.page is None else self.page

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
        return Finding(self.kind, self.message, self.severity, self.file).to_json() | {
            "feed": self.feed,
            "day": self.day and str(self.day),
            "delivery": self.delivery,
            "advice": self.advice or None,
        }


def shown_at(name: str) -> list[str]:
    """The asset key of a feed's inbox or of a model, whatever a broken file is called."""
    safe = re.sub(r"[^A-Za-z0-9_]", "_", name.name if isinstance(name, ModelKey) else name)
    return ["models", safe] if isinstance(name, ModelKey) else [safe, "gelen"]


def checks_page(*key: str) -> str:
    return f"/assets/{'/'.join(key)}?view=checks"
