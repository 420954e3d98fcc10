"""Where the disk and the ledger differ."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime

from inbox_assets import disk
from inbox_assets.errors import Disagreement
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.records import Erasure, TableFile
from inbox_assets.warehouse.store import head_of

DISAGREEMENT = (
    "The ledger does not know all that this home has stored: it was deleted, or it or the tables "
    "were put back from a backup without the other. Nothing is written until they agree. Put back "
    "the latest ledger, or the whole home from one backup. With neither: inbox-assets reconcile"
)


@dataclass(frozen=True)
class Damage:
    lost: set[TableFile]
    """Live files that are missing, or of another size."""
    unreadable: set[tuple[str, str]]
    """The tables that lack their columns or their head, each with the head that is due."""
    unknown: set[tuple[str, str]]
    """The files that the ledger does not know, by table and name."""

    def lost_of(self, tables: Collection[str]) -> list[TableFile]:
        return [file for file in self.lost if file.table in tables]


def damage(inbox: Inbox, owner: str) -> Damage:
    """It needs no lock: only what two looks show counts, if no rename was due between them."""
    first = _look(inbox, owner)
    if not (first.lost or first.unreadable or first.unknown):
        return first
    if inbox.ledger.journal(owner):
        first = Damage(set(), set(), first.unknown)
    then = _look(inbox, owner)
    lost = first.lost & then.lost & {*inbox.ledger.table_files(owner)}
    return Damage(lost, first.unreadable & then.unreadable, first.unknown & then.unknown)


def _look(inbox: Inbox, owner: str) -> Damage:
    store, known = inbox.store, inbox.ledger.table_files(owner)
    live: dict[str, dict[int, date]] = defaultdict(dict)
    for file in (file for file in known if not file.retired):
        live[file.table][file.number] = file.day
    folders = {name: store.folder(owner, name) for name in live}
    lost = {f for f in known if not f.retired and not folders[f.table].has(f.name, f.size)}
    heads = ((name, head_of(days, days.values()), folders[name]) for name, days in live.items())
    bad = {(name, head) for name, head, at in heads if not (at.has_head(head) and at.has_columns())}
    return Damage(lost, bad, _unknown(inbox, owner))


def _unknown(inbox: Inbox, owner: str) -> set[tuple[str, str]]:
    """The disk is listed first, since a file is on record before it is there."""
    tables = (name for _, name in inbox.store.tables(owner))
    found = {(table, name) for table in tables for name in inbox.store.folder(owner, table).names()}
    return found - inbox.ledger.file_names(owner)


def require_agreement(inbox: Inbox, owner: str = "inbox") -> None:
    """`inbox` stands for the whole home, since every pass rewrites some file of its tables."""
    if (owner == "inbox" and forgotten_erasures(inbox)) or (
        (unknown := _unknown(inbox, owner)) and unknown & _unknown(inbox, owner)
    ):
        raise Disagreement(DISAGREEMENT)


def note_erasures(inbox: Inbox) -> None:
    """A copy of them outside the ledger, so that no person returns with an old one."""
    path, erasures = inbox.home.erasures, inbox.ledger.erasures()
    text = json.dumps([vars(erasure) for erasure in erasures], default=str).encode()
    if erasures and not (path.exists() and path.read_bytes() == text):
        disk.write_whole(path, text)


def forgotten_erasures(inbox: Inbox) -> list[Erasure]:
    if not inbox.home.erasures.exists():
        return []
    rows = json.loads(inbox.home.erasures.read_bytes())
    noted = [Erasure(**row | {"at": datetime.fromisoformat(row["at"])}) for row in rows]
    known = {(erasure.at, *erasure.hashes) for erasure in inbox.ledger.erasures()}
    return [erasure for erasure in noted if (erasure.at, *erasure.hashes) not in known]
