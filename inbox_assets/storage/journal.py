"""Renames that go on record with a transaction, and that recovery carries out."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from inbox_assets import disk
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.changes import Changes

Move = tuple[Path | None, Path]
"""A rename. From None, the target is deleted."""
SWAP = ".swap"
"""A directory of such a name takes its target's place, if it still holds a file of its own name."""


@contextmanager
def journalled(
    inbox: Inbox, owner: str, moves: Iterable[Move], *, actor: str | None = None
) -> Iterator[Changes]:
    """One transaction that also puts these renames on record. They are then carried out."""
    relative, moves = inbox.relative, _sealed(inbox.home.staging(owner), moves)
    with inbox.ledger.change(inbox.clock.now(), run_id=inbox.run_id, actor=actor) as changes:
        if moves:
            changes.intend(owner, [(relative(o) if o else None, relative(t)) for o, t in moves])
        yield changes
    recover(inbox, owner)


def recover(inbox: Inbox, owner: str) -> None:
    """Finish the renames that are on record. Whatever else is staged was never decided."""
    for id, moves in inbox.ledger.journal(owner):
        _roll_forward(inbox, moves)
        with inbox.ledger.change(inbox.clock.now()) as changes:
            changes.carried_out(owner, id)
    if (staging := inbox.home.staging(owner)).exists():
        shutil.rmtree(staging)


def _sealed(staging: Path, moves: Iterable[Move]) -> list[Move]:
    """The moves, fit to go on record: their drafts are synced, and under names of their own.

    Whoever wrote a draft deletes it after a fault, and recovery would take that for a move done.
    """
    result, drafts = [], []
    for origin, target in moves:
        if origin and origin.suffix == SWAP and origin.parent == staging:
            (origin / origin.name).touch()
            drafts += [*origin.iterdir(), origin]
        elif origin and origin.is_relative_to(staging):
            drafts.append(origin := origin.rename(staging / f"{uuid4().hex}.sealed"))
        result.append((origin, target))
    disk.sync_all([*drafts, staging, staging.parent] if drafts else [])
    return result


def _roll_forward(inbox: Inbox, moves: Sequence[Sequence[str | None]]) -> None:
    directories: set[Path] = set()
    emptied: set[Path] = set()
    for origin, place in moves:
        assert place
        target = inbox.path(place)
        if origin is None:
            target.unlink(missing_ok=True)
            if target.parent.parent.name == "isleniyor":
                emptied.add(target.parent)
        elif (source := inbox.path(origin)).exists():
            if target.parent not in directories:
                target.parent.mkdir(parents=True, exist_ok=True)
            ours = _swap_in if source.suffix == SWAP else os.replace
            (disk.rename_new if origin.startswith("data/") else ours)(source, target)
            if source.parent.parent.name == "isleniyor":
                emptied.add(source.parent)
        directories.add(target.parent)
    disk.sync_all(p for path in directories for p in (path, path.parent) if p.exists())
    for directory in emptied:
        with suppress(OSError):
            directory.rmdir()


def _swap_in(draft: Path, target: Path) -> None:
    if (draft / draft.name).exists() and not (target.exists() and disk.swap(draft, target)):
        with suppress(FileNotFoundError):
            os.rename(target, draft.with_suffix(".old"))
        os.rename(draft, target)
