"""Feeds that have a history and no feed file: retired ones, and those whose file has just gone."""

from dataclasses import dataclass

from inbox_assets.config.feed import Feed, parse_feed, read_feed
from inbox_assets.home.inbox import Inbox


@dataclass(frozen=True)
class FormerFeed:
    name: str
    retired: bool

    def read(self, inbox: Inbox) -> Feed:
        """As it was last described."""
        if self.retired:
            label = inbox.relative(path := inbox.home.retired(self.name))
            return read_feed(path, label, self.name, inbox.home.root, inbox.settings)
        version = inbox.ledger.known_feeds()[self.name].version
        text = inbox.ledger.feed_files(self.name).get(version, "")
        return parse_feed(text, self.name, inbox.home.root, inbox.settings)


def former_feeds(inbox: Inbox) -> dict[str, FormerFeed]:
    gone = sorted(inbox.ledger.known_feeds().keys() - inbox.home.feed_files().keys())
    return {
        name: FormerFeed(name, inbox.home.retired(name).exists())
        for name in gone
        if inbox.ledger.has_history(name)
    }


def orphans(inbox: Inbox) -> list[str]:
    """Those of which nobody has said what became of them."""
    return [name for name, former in former_feeds(inbox).items() if not former.retired]
