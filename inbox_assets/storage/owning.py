"""The way in for all that writes to a feed's or a model's tables."""

from collections.abc import Iterator
from contextlib import contextmanager

from inbox_assets.errors import disk_faults
from inbox_assets.home.inbox import Inbox
from inbox_assets.storage.damage import require_agreement
from inbox_assets.storage.journal import recover
from inbox_assets.warehouse.store import FORMAT


def require_usable(inbox: Inbox) -> None:
    """The tables are in today's format, and the ledger is the one that wrote them."""
    with disk_faults():
        if inbox.store.format() != str(FORMAT):
            from inbox_assets.storage.upgrade import upgrade

            upgrade(inbox)
        require_agreement(inbox)


@contextmanager
def owning(inbox: Inbox, owner: str, *, wait: float = -1) -> Iterator[None]:
    """Under its lock, and recovered from any crash."""
    require_usable(inbox)
    with disk_faults(), inbox.lock(owner, "write" if owner == "inbox" else "load", wait=wait):
        recover(inbox, owner)
        require_agreement(inbox, owner)
        yield
