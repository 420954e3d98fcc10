"""A feed's source, and how files are claimed on it."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Self

from inbox_assets.config.feed import Feed
from inbox_assets.inbox import Inbox
from inbox_assets.ledger.records import File
from inbox_assets.sources import connect
from inbox_assets.sources.contract import Entry, Source
from inbox_assets.sources.grouping import Grouping
from inbox_assets.sources.places import Places


class Connection:
    """Connects at its first use, and serves every file of a scan or a run."""

    def __init__(self, inbox: Inbox, feed: Feed) -> None:
        self._inbox, self.feed = inbox, feed
        self._turn = ExitStack()

    @cached_property
    def source(self) -> Source:
        if server := connect.server_of(self.feed.source, self.feed.root):
            self._turn.enter_context(self._inbox.turn(server, self.feed.connections))
        return connect.open_source(self.feed.source, root=self.feed.root, feed=self.feed.name)

    @cached_property
    def folder(self) -> Path | None:
        if self.feed.source.type != "folder":
            return None
        return connect.folder_of(self.feed.source, self.feed.root, self.feed.name)

    @cached_property
    def takes_originals(self) -> bool:
        """Whether a claim brings the file itself into the home, and leaves none at the source."""
        config = self.feed.source
        placed = config.claim_path or config.archive_path or config.quarantine_path
        return self.folder is not None and config.moves and not placed

    @cached_property
    def places(self) -> Places:
        if self.takes_originals:
            # Used only where the inbox is on another volume than the home.
            return Places(".isleniyor", None, None)
        return connect.places(self.feed.source, self.feed.root, self.feed.name)

    @cached_property
    def grouping(self) -> Grouping | None:
        return connect.grouping(self.feed.source, self.feed.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._turn:
            if "source" in vars(self):
                self.source.close()


def file_of(entry: Entry) -> File:
    return File(entry.path, entry.size, entry.modified, entry.tag, entry.size_is_exact)


def entry_of(file: File) -> Entry:
    """The original, as we last saw it on the source."""
    path = file.origin or file.path
    return Entry(path, file.size, file.modified, "file", file.tag, file.size_is_exact)
