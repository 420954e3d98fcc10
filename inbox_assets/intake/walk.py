"""List a source, at a cost that does not grow with years of dated directories.

A directory is listed when it is new, when its own time has changed, while it holds recent days or
waiting files, and otherwise in turn, so that each is listed at least once a day.
"""

import math
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from inbox_assets.config.feed import Feed
from inbox_assets.errors import ConfigError, TransientError
from inbox_assets.intake import naming
from inbox_assets.intake.connection import Connection
from inbox_assets.ledger.queries import Ledger
from inbox_assets.ledger.records import Directory
from inbox_assets.sources import connect
from inbox_assets.sources.contract import Entry

_RECENT = timedelta(days=7)
_LEAST_IN_TURN = 10
_DEEPEST = 8
_MAY_CHANGE = ("unstable", "empty", "companion", "future")


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    listed: set[str] = field(default_factory=set)
    """The directories whose entries are all here."""
    directories: list[Directory] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    refused: dict[str, str] = field(default_factory=dict)
    """The directories that could not be listed, with why."""


def walk(
    connection: Connection, ledger: Ledger, now: datetime, neighbours: Sequence[Feed] = ()
) -> Listing:
    feed = connection.feed
    ours = own_directories([feed, *neighbours])
    deep = naming.has_directories(feed)
    known = ledger.directories(feed.name) if deep else {}
    wanted = _wanted(known, ledger, feed.name, feed.day_of(now), now) if deep else set()
    listing = Listing()
    pending = [Entry("", 0, 0, "directory")]
    present, undated = set(), []
    if feed.source.type == "imap":
        # One listing gives every mail, so what waited in another has been deleted.
        listing.listed |= {posixpath.dirname(each.path) for each in ledger.waiting(feed.name)}
    while pending:
        directory = pending.pop()
        try:
            with connection.attempt():
                entries = visible(connection, directory.path, ours)
        except TransientError as fault:
            if not directory.path or connection.is_down():
                raise
            listing.refused[directory.path] = str(fault)
            continue
        listing.listed |= {directory.path, *(posixpath.dirname(entry.path) for entry in entries)}
        for entry in entries:
            if entry.kind != "directory" or not deep or entry.path.count("/") >= _DEEPEST:
                listing.entries.append(entry)
                continue
            present.add(entry.path)
            before = known.get(entry.path)
            if not before or before.fingerprint != entry.fingerprint or entry.path in wanted:
                pending.append(entry)
        if directory.path:
            before = known.get(directory.path)
            day = _last_day(connection, entries, now) or (before.day if before else None)
            # A directory of directories is listed for its children's sake, and not for its own.
            if not day and not any(entry.kind == "directory" for entry in entries):
                undated.append(directory)
                continue
            record = Directory(directory.path, directory.fingerprint, now, day or date.min)
            listing.directories.append(record)
    # Years of directories with no dated file may be new to us at once. Only the last are recent.
    undated.sort(key=lambda entry: (entry.modified, entry.path), reverse=True)
    for rank, entry in enumerate(undated):
        day = feed.day_of(now) if rank < _LEAST_IN_TURN else date.min
        listing.directories.append(Directory(entry.path, entry.fingerprint, now, day))
    listing.gone = [
        path for path in known if posixpath.dirname(path) in listing.listed and path not in present
    ]
    listing.gone += [
        path for path in known if any(path.startswith(f"{gone}/") for gone in listing.gone)
    ]
    listing.listed.update(listing.gone)
    return listing


def own_directories(feeds: Sequence[Feed]) -> set[str]:
    """Where these feeds, which share a source, put the files that they move."""
    found: set[str] = set()
    for feed in feeds:
        # A broken profile is reported by its own feed's scan.
        with suppress(ConfigError):
            found |= connect.places_below(feed.source, feed.root, feed.name)
    return found


def visible(connection: Connection, directory: str, ours: set[str]) -> list[Entry]:
    feed = connection.feed
    # What leads to a directory of ours is no stray, and only a pattern with a / looks into it.
    hidden = set(ours)
    if not naming.has_directories(feed):
        hidden |= {path.partition("/")[0] for path in ours}
    return [
        entry
        for entry in connection.source.list(directory)
        if entry.path not in hidden
        and not naming.is_litter(entry.name)
        and not naming.is_ignored(feed, entry.path)
    ]


def _wanted(
    known: dict[str, Directory], ledger: Ledger, feed: str, today: date, now: datetime
) -> set[str]:
    wanted = {path for path, directory in known.items() if directory.day >= today - _RECENT}
    for seen_file in ledger.waiting(feed):
        if seen_file.code == "unreadable":
            wanted.add(seen_file.path)
        elif seen_file.code in _MAY_CHANGE:
            wanted.add(posixpath.dirname(seen_file.path))
    # The newest directories hold the next day's, wherever the feed stopped.
    wanted |= {d.path for d in sorted(known.values(), key=lambda d: d.day)[-2:]}
    rest = sorted((d for d in known.values() if d.path not in wanted), key=lambda d: d.listed_at)
    idle = now - max((directory.listed_at for directory in known.values()), default=now)
    turn = max(_LEAST_IN_TURN, math.ceil(len(rest) * (idle / timedelta(days=1))))
    wanted |= {directory.path for directory in rest[:turn]}
    for path in list(wanted):
        while path := posixpath.dirname(path).rstrip("/"):
            wanted.add(path)
    return wanted


def _last_day(connection: Connection, entries: list[Entry], now: datetime) -> date | None:
    days = []
    for entry in entries if connection.feed.files.has("day") else ():
        try:
            days.append(naming.identify(connection.feed, entry.path, now).day)
        except naming.NotClaimable:
            continue
    return max(days, default=None)
