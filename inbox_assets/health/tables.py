"""The problems of stored tables: files that are lost, or that the ledger does not know."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.health.problem import Kind, Problem, checks_page
from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.damage import DISAGREEMENT, damage
from inbox_assets.storage.table import lost_words

if TYPE_CHECKING:
    from inbox_assets.home.models import Model


def of_feed(inbox: Inbox, feed: Feed) -> Iterator[Problem]:
    tables = {layer.of(name) for layer in Layer for name in feed.tables}
    return _problems(inbox, feed.name, tables, checks_page(feed.name, "gelen"))


def of_model(inbox: Inbox, model: "Model") -> Iterator[Problem]:
    return _problems(inbox, model.key, {model.name}, checks_page("models", model.name))


def _problems(inbox: Inbox, owner: str, tables: set[str], place: str) -> Iterator[Problem]:
    found = damage(inbox, owner)
    if found.unknown:
        yield Problem(Kind.LEDGER, owner, "", DISAGREEMENT, place=place)
    elif lost := found.lost_of(tables):
        yield Problem(Kind.LOST, owner, "", *lost_words(lost), place=place)
    elif names := sorted(tables & {name for name, _ in found.unreadable}):
        message = f"Queries of {', '.join(names)} may fail or be out of date. No row is lost."
        advice = "To mend it: inbox-assets doctor --verify"
        yield Problem(Kind.LOST, owner, "", message, advice, place=place)
