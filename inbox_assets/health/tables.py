"""The problems of stored tables: files that are lost, or that the ledger does not know."""

from collections.abc import Iterator

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.health.problem import Kind, Problem
from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.damage import DISAGREEMENT, damage
from inbox_assets.storage.table import lost_words


def of_feed(inbox: Inbox, feed: Feed) -> Iterator[Problem]:
    return problems(inbox, feed.name, {layer.of(name) for layer in Layer for name in feed.tables})


def problems(inbox: Inbox, owner: str, tables: set[str]) -> Iterator[Problem]:
    found = damage(inbox, owner)
    if found.unknown:
        yield Problem(Kind.LEDGER, owner, "", DISAGREEMENT)
    elif lost := found.lost_of(tables):
        yield Problem(Kind.LOST, owner, "", *lost_words(lost))
    elif names := sorted(tables & {name for name, _ in found.unreadable}):
        message = f"Queries of {', '.join(names)} may fail or be out of date. No row is lost."
        advice = "To mend it: inbox-assets doctor --verify"
        yield Problem(Kind.LOST, owner, "", message, advice)
