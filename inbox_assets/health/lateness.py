"""The file that never came: each day's standing against what the feed expects."""

from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, timedelta

from inbox_assets.config.feed import Feed
from inbox_assets.health.problem import Kind, Problem
from inbox_assets.home.inbox import Inbox
from inbox_assets.intake.naming import fold_part
from inbox_assets.ledger.delivery import days_between
from inbox_assets.ledger.records import Day
from inbox_assets.words import listed


def expected_since(inbox: Inbox, feed: Feed) -> date:
    """The day on which we first knew what to expect. No earlier deadline counts."""
    seconds = inbox.ledger.counters(feed.name).get("expected_since")
    return feed.day_of(datetime.fromtimestamp(seconds, UTC) if seconds else inbox.clock.now())


def lacking(feed: Feed, day: date, known: Day | None) -> list[str] | None:
    """The parts that a day lacks; none by name where it lacks all. None if it lacks nothing."""
    expect = feed.expect
    if not expect or (known and (known.excused or known.pruned)):
        return None
    if known and (known.loaded or known.manifest):
        return known.missing or None
    return [*map(fold_part, expect.parts_due(day))] if expect.is_due(day) else None


def late(inbox: Inbox, feed: Feed, days: Mapping[date, Day], now: datetime) -> Iterator[Problem]:
    if not (expect := feed.expect):
        return
    since = expected_since(inbox, feed)
    # A day's deadline may be some days after it, and after a run of holidays.
    first = max(feed.start, since - timedelta(days=expect.days_after + 14))
    older = [day for day in days if day < first]
    for day in [*older, *days_between(first, feed.day_of(now))]:
        if (parts := lacking(feed, day, days.get(day))) is None:
            continue
        deadline, ready = expect.late_at(day, feed.zone), expect.ready_at(day, feed.zone)
        advice = f"If it will never come: inbox-assets dismiss {feed.name} --day {day}"
        if feed.day_of(deadline - timedelta(seconds=expect.by is None)) < since:
            if day in days and days[day].loaded:
                message = f"It lacks {listed(parts, 20)}."
                yield Problem(
                    Kind.INCOMPLETE, feed.name, str(day), message, advice, "warn", day, alerts=False
                )
            continue
        if now >= deadline:
            due = f"due by {deadline.astimezone(feed.zone):%Y-%m-%d %H:%M %Z}"
            # A day that is late stays one problem while its parts come in one by one.
            what = f"{listed(parts, 20)}, {due}" if parts else f"its file, {due}"
            message = f"Not loaded: {what}."
            yield Problem(Kind.LATE, feed.name, str(day), message, advice, day=day)
        if ready and now >= ready and not (day in days and days[day].complete):
            due = f"{ready.astimezone(feed.zone):%Y-%m-%d %H:%M %Z}"
            message = f"`ozet` was due by {due}, and waits for {listed(parts, 20) or 'its file'}."
            yield Problem(Kind.NOT_READY, feed.name, str(day), message, advice, day=day)
