"""`reconcile`: go on with a ledger that is older than the home, and delete nothing."""

import re
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from inbox_assets import disk
from inbox_assets.errors import disk_faults
from inbox_assets.home.inbox import Inbox
from inbox_assets.intake.archive import REPORTS, unknown_files
from inbox_assets.ledger.records import Erasure
from inbox_assets.storage.damage import damage, forgotten_erasures
from inbox_assets.storage.journal import recover
from inbox_assets.storage.upgrade import note_gaps

_MARK = re.compile(r"~\d+(-\d+)?(?=(\.[^.]*)?$)")
"""What told two kept files of one name apart."""


@dataclass(frozen=True)
class Forgotten:
    """What the ledger does not know."""

    erasures: list[Erasure]
    kept: list[tuple[str, Path]]
    """Partners' files, each with its feed."""
    tables: list[tuple[str, str, str]]
    """By owner, table and name."""


def forgotten(inbox: Inbox) -> Forgotten:
    # Last those of `inbox`, which stop all work until the rest is done.
    owners = sorted({owner for owner, _ in inbox.store.tables()}, key=lambda o: (o == "inbox", o))
    tables = [(owner, *file) for owner in owners for file in sorted(damage(inbox, owner).unknown)]
    erasures = forgotten_erasures(inbox)
    kept = [
        (feed, path)
        for feed in (owners if tables or erasures else ())
        for path in unknown_files(inbox, feed, "isleniyor", "tamam", "hatali")
        if not path.name.endswith(REPORTS) and not path.parent.name.startswith("unknown-")
    ]
    return Forgotten(erasures, kept, tables)


def reconcile(inbox: Inbox, found: Forgotten) -> None:
    """Each step can be repeated. `status` then asks for what is left to do."""
    with disk_faults(), ExitStack() as locks:
        for owner in sorted({*inbox.ledger.known_feeds(), *inbox.ledger.models()}):
            locks.enter_context(inbox.lock(owner, "load"))
            recover(inbox, owner)
        _reconcile(inbox, found)


def _reconcile(inbox: Inbox, found: Forgotten) -> None:
    for feed, path in found.kept:
        # There, each is a problem in `status` until a person has loaded or deleted it.
        folder = inbox.home.folder(feed, "isleniyor") / f"unknown-{uuid4().hex[:8]}"
        _move(path, folder / _MARK.sub("", path.name).removeprefix("tekrar_"))
        for ending in REPORTS:
            Path(f"{path}{ending}").unlink(missing_ok=True)
    with inbox.ledger.change(inbox.clock.now()) as changes:
        for erasure in found.erasures:
            changes.add_erasure(replace(erasure, files=[], pages=[], done=False))
    note_gaps(inbox)
    inbox.store.note_reshaped()
    for owner, table, name in found.tables:
        (path,) = inbox.store.folder(owner, table).stored([name]).paths
        _move(path, inbox.home.set_aside / owner / table / name)


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    disk.rename_new(path, target)
