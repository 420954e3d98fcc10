"""Delete the pages that replaced files left behind for queries under way."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from inbox_assets import disk
from inbox_assets.config.model_keys import model_key, model_name
from inbox_assets.errors import Busy
from inbox_assets.home.inbox import Inbox
from inbox_assets.warehouse.replacing import GRACE, holds_replaced, shed
from inbox_assets.warehouse.store import StoredTable

_SHORT_GRACE = 2
_SECONDS = 10
"""A sensor's tick has a time limit, and the next one goes on."""


def sweep(inbox: Inbox) -> None:
    """Those whose grace is over, of every feed and model that is not at work."""
    until = time.monotonic() + _SECONDS
    for owner in _due(inbox):
        work = inbox.lock(owner, "write" if owner == "inbox" else "load", wait=0)
        # On a full disk the marks stay for the next time, and the alerts must still go out.
        with suppress(Busy, OSError), work:
            # Renames on record may yet bring pages, and a load may have come before the lock.
            if not inbox.ledger.journal(owner):
                for table, file in _due(inbox)[owner]:
                    if time.monotonic() > until:
                        return
                    _shed(inbox, owner, table, file)


def sweep_now(inbox: Inbox, owner: str) -> None:
    """All of one feed's or model's, marked or not, for rows that must be gone. Under its lock."""
    model, store = model_name(owner), inbox.store
    tables = [store.table("models", model)] if model else [t for *_, t in store.tables([owner])]
    files = [(table, file) for table in tables for file in table.files() if holds_replaced(file)]
    if files:
        inbox.clock.sleep(_SHORT_GRACE)
    for table, file in files:
        _shed(inbox, owner, table, file)


def _due(inbox: Inbox) -> dict[str, list[tuple[StoredTable, Path]]]:
    found, now = defaultdict(list), inbox.clock.now().timestamp()
    for schema, table, file, since in inbox.store.unswept():
        if abs(now - since) >= GRACE.total_seconds():
            owner = model_key(table.directory.name) if schema == "models" else schema
            found[owner].append((table, file))
    return found


def _shed(inbox: Inbox, owner: str, table: StoredTable, file: Path) -> None:
    """The rows stay as they are, so this needs no record."""
    draft = inbox.home.staging(owner) / "swept"
    try:
        if shed(file, draft):
            disk.sync(draft)
            os.replace(draft, file)
            disk.sync(file.parent)
    finally:
        draft.unlink(missing_ok=True)
        with suppress(OSError):
            draft.parent.rmdir()
    table.mark(file).unlink(missing_ok=True)
