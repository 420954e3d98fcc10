"""Scan feeds, wait once for the files that are not yet still, and scan those feeds again."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime, timedelta

from inbox_assets.config.feed import Feed
from inbox_assets.errors import InboxError
from inbox_assets.home.inbox import Inbox
from inbox_assets.intake.connection import LONG_WAIT, SHORT_WAIT, Connection
from inbox_assets.intake.scan import scan
from inbox_assets.ledger.records import Scan

_AFTER_A_FAULT = _PATIENCE = timedelta(minutes=1)


def is_time_to_scan(inbox: Inbox, feed: Feed) -> bool:
    """By `files.poll`. A file that was still settling does not wait a whole turn."""
    poll, last = feed.files.poll, inbox.ledger.last_scan(feed.name)
    if poll is None or last is None or last.at > inbox.clock.now():
        return True
    if any(seen_file.code == "unstable" for seen_file in inbox.ledger.waiting(feed.name)):
        return True
    turn = next_scan(feed, last)
    if last.error:
        turn = min(turn or last.at + _AFTER_A_FAULT, last.at + _AFTER_A_FAULT)
    return turn is not None and inbox.clock.now() >= turn


def next_scan(feed: Feed, last: Scan) -> datetime | None:
    """The earliest that `files.poll` allows."""
    poll = feed.files.poll or timedelta(0)
    return (
        last.at + poll if isinstance(poll, timedelta) else poll.after(last.at.astimezone(feed.zone))
    )


def collect(
    inbox: Inbox,
    feed: Feed,
    neighbours: Sequence[Feed] = (),
    *,
    patience: timedelta,
    wait: float = SHORT_WAIT,
) -> None:
    """A file that needs longer than `patience` is left for a later pass."""

    def look() -> list[datetime]:
        # While its files hold still, the feed gives up its turn at the server.
        with Connection(inbox, feed, wait=wait) as connection:
            return scan(inbox, connection, neighbours)

    ready_at = look()
    now = inbox.clock.now()
    if until := max((at for at in ready_at if at <= now + patience), default=None):
        inbox.clock.sleep(max(0.0, (until - now).total_seconds()) + 0.01)
        look()


def collect_all(
    inbox: Inbox, feeds: Sequence[Feed], neighbours: Mapping[str, Sequence[Feed]]
) -> Iterator[tuple[Feed, InboxError | None]]:
    """Each is given as it ends: one wait covers all, and a dead server delays no other."""

    def one(feed: Feed) -> tuple[Feed, InboxError | None]:
        try:
            collect(inbox, feed, neighbours.get(feed.name, ()), patience=_PATIENCE, wait=LONG_WAIT)
        except InboxError as error:
            return feed, error
        return feed, None

    pool = ThreadPoolExecutor(max(1, len(feeds)), "scan")
    scans = [pool.submit(one, feed) for feed in feeds]
    pool.shutdown(wait=False)
    return _faults_last(done.result() for done in as_completed(scans))


def _faults_last(
    ended: Iterator[tuple[Feed, InboxError | None]],
) -> Iterator[tuple[Feed, InboxError | None]]:
    """The load of what such a feed claimed earlier may wait for its server once more."""
    failed = []
    for feed, error in ended:
        if error:
            failed.append((feed, error))
        else:
            yield feed, None
    yield from failed
