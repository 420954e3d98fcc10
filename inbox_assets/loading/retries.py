"""A fault that is not the file's leaves the delivery claimed, to be tried again."""

import traceback
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from inbox_assets import disk
from inbox_assets.errors import InboxError, TransientError
from inbox_assets.inbox import Inbox
from inbox_assets.ledger.records import OPEN, Delivery
from inbox_assets.model import State, printable

TRIES = 5


def backoff(attempts: int) -> timedelta:
    return timedelta(seconds=30 * 2 ** (attempts - 1)) if attempts < TRIES else timedelta(hours=1)


def begin(inbox: Inbox, deliveries: Sequence[Delivery]) -> list[Delivery]:
    """The next try is set before this one starts, so that a killed process backs off too."""
    now = inbox.clock.now()
    with inbox.ledger.change(now, run_id=inbox.run_id) as changes:
        return [
            changes.update(
                delivery,
                state=State.DELIVERING if delivery.state == State.DELIVERING else State.PARSING,
                attempts=delivery.attempts + 1,
                next_try_at=now + backoff(delivery.attempts + 1),
                run_id=inbox.run_id,
            )
            for delivery in deliveries
        ]


def fail(inbox: Inbox, deliveries: Sequence[Delivery], error: InboxError) -> None:
    """One that is `delivering` is decided already, and keeps its state."""
    now = inbox.clock.now()
    fresh = inbox.ledger.by_id(delivery.id for delivery in deliveries).values()
    with inbox.ledger.change(now, run_id=inbox.run_id) as changes:
        for delivery in fresh:
            later = {"next_try_at": now + backoff(max(1, delivery.attempts))}
            if delivery.state == State.DELIVERING:
                changes.update(delivery, str(error), **later)
            elif delivery.state in OPEN:
                changes.update(delivery, str(error), state=State.FAILED, reason=str(error), **later)


def hurry(inbox: Inbox, feed: str) -> list[Delivery]:
    """Make every claimed delivery due at once, and return them."""
    waiting = [delivery for delivery in inbox.ledger.open(feed) if delivery.claimed]
    if later := [delivery for delivery in waiting if delivery.next_try_at]:
        with inbox.ledger.change(inbox.clock.now()) as changes:
            for delivery in later:
                changes.update(delivery, next_try_at=None)
    return waiting


def explained(error: Exception) -> InboxError:
    """Any fault in words that are safe to show. The message of a bug could quote a cell."""
    if isinstance(error, InboxError):
        return error
    if isinstance(error, OSError):
        return TransientError(disk.explain(error, printable))
    if isinstance(error, MemoryError):
        return TransientError("The memory ran out.")
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames]
    return TransientError(
        f"inbox-assets has a bug: {type(error).__name__} at {' < '.join(places[:-5:-1])}. Nothing "
        "is lost, and it will be tried again. Please report this."
    )
