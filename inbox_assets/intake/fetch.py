"""Bring a claimed delivery's files into `isleniyor`, whole and still."""

import os
import posixpath
import re
from dataclasses import replace
from pathlib import Path

from inbox_assets import disk
from inbox_assets.errors import BadFile, TransientError
from inbox_assets.home.inbox import Inbox
from inbox_assets.intake.connection import Connection, entry_of
from inbox_assets.intake.stability import wait_for
from inbox_assets.ledger.delivery import Delivery, File
from inbox_assets.ledger.life import Step
from inbox_assets.sources.download import Changed, download
from inbox_assets.words import printable

_LOOKS = 3


class Vanished(Exception):
    """The claimed content is no longer to be had."""

    def __init__(self, reason: str, *, replaced: bool) -> None:
        super().__init__(reason)
        self.replaced = replaced


def fetch(inbox: Inbox, connection: Connection, delivery: Delivery) -> Delivery:
    """The delivery with its files as they now are. What changed is already in the ledger."""
    for index, file in enumerate(delivery.files):
        # An erasure may have deleted our copy since a replay, and it must not be fetched again.
        if file.origin and file.kept and not is_here(inbox, file):
            delivery = _download(inbox, connection, delivery, index)
        elif not is_here(inbox, file):
            raise Vanished(f"{printable(file.kept or file.name)} was removed.", replaced=False)
        elif not file.origin and has_changed(inbox, file):
            delivery = _record(inbox, delivery, index, _still(inbox, connection, file))
    return delivery


def verify_checksum(inbox: Inbox, connection: Connection, delivery: Delivery) -> Delivery:
    """Where a checksum disagrees, what came over a network is fetched once more."""
    if not (fault := _checksum_fault(inbox, connection, delivery)):
        return delivery
    if all(file.origin for file in delivery.files):
        try:
            for index in range(len(delivery.files)):
                delivery = _download(inbox, connection, delivery, index)
        except Vanished:
            # Our copy is all that is left of this content, so it is judged as it is.
            pass
        fault = _checksum_fault(inbox, connection, delivery)
    if fault:
        raise BadFile("checksum", fault)
    return delivery


def path_of(inbox: Inbox, file: File) -> Path:
    assert file.kept
    return inbox.path(file.kept)


def has_changed(inbox: Inbox, file: File) -> bool:
    """Whether the writer of an original that we hold has gone on."""
    if file.origin:
        return False
    status = os.stat(path_of(inbox, file))
    return (status.st_size, status.st_mtime_ns) != (file.size, file.modified)


def is_here(inbox: Inbox, file: File) -> bool:
    return file.kept is not None and inbox.path(file.kept).exists()


def _still(inbox: Inbox, connection: Connection, file: File) -> File:
    path = path_of(inbox, file)
    for _ in range(_LOOKS):
        status = path.stat()
        file = replace(file, size=status.st_size, modified=status.st_mtime_ns)
        inbox.clock.sleep(
            wait_for(connection.feed.files.stable_for, file.size, path).total_seconds()
        )
        if not has_changed(inbox, file):
            return file
    raise TransientError("It is still being written.")


def _download(inbox: Inbox, connection: Connection, delivery: Delivery, index: int) -> Delivery:
    file = delivery.files[index]
    name, target = printable(file.name), path_of(inbox, file)
    with inbox.ledger.change(inbox.clock.now(), run_id=inbox.run_id) as changes:
        delivery = changes.updated(delivery, step=Step.DOWNLOAD)
    for _ in range(_LOOKS):
        try:
            with connection.attempt():
                download(
                    connection.source,
                    entry_of(file),
                    target,
                    lambda done, total: inbox.progress.update(f"Fetching {name}", done, total),
                )
            break
        except FileNotFoundError:
            raise Vanished(
                f"{name} left the source before it was fetched.", replaced=False
            ) from None
        except Changed as changed:
            if delivery.claim == "leave" or connection.leaves_in_place:
                _take_again(inbox, connection, delivery)
                reason = f"{name} was rewritten before it was fetched; the new content follows."
                raise Vanished(reason, replaced=True) from None
            now = changed.entry
            file = replace(file, size=now.size, modified=now.modified, tag=now.tag)
            delivery = _record(inbox, delivery, index, file)
            inbox.clock.sleep(connection.feed.files.stable_for.total_seconds())
    else:
        raise TransientError(f"{name} is still being written.")
    # The original of a move between volumes is removed later, so its copy must be proven.
    folder = connection.folder if connection.takes_originals else None
    if folder and file.origin and disk.digest(folder / file.origin) != disk.digest(target):
        target.unlink()
        raise TransientError(f"The copy of {name} differs from its original.")
    with inbox.ledger.change(inbox.clock.now(), run_id=inbox.run_id) as changes:
        size = path_of(inbox, delivery.files[0]).stat().st_size
        return changes.updated(delivery, step=Step.BEGIN, size=size)


def _take_again(inbox: Inbox, connection: Connection, delivery: Delivery) -> None:
    """The claimed content may come back before a scan has seen the other, and is not loaded."""
    first = delivery.files[0]
    seen = inbox.ledger.seen_files(delivery.feed, [posixpath.dirname(first.path)]).get(first.path)
    if seen and seen.fingerprint == " ".join(entry_of(f).fingerprint for f in delivery.files):
        connection.forget(first)


def _record(inbox: Inbox, delivery: Delivery, index: int, file: File) -> Delivery:
    files = (*delivery.files[:index], file, *delivery.files[index + 1 :])
    with inbox.ledger.change(inbox.clock.now()) as changes:
        return changes.updated(delivery, files=files, size=files[0].size)


def _checksum_fault(inbox: Inbox, connection: Connection, delivery: Delivery) -> str | None:
    companion = connection.feed.files.companion
    if not companion or companion.kind not in ("md5", "sha256") or len(delivery.files) < 2:
        return None
    primary, other = delivery.files
    with path_of(inbox, other).open("rb") as file:
        # Dropping the zero bytes reads PowerShell's UTF-16 too.
        lines = file.read(2**20).replace(b"\0", b"").splitlines()
    own = [line for line in lines if os.fsencode(primary.name).lower() in line.lower()]
    digits = 32 if companion.kind == "md5" else 64
    pattern = rb"(?<![0-9a-f])[0-9a-f]{%d}(?![0-9a-f])" % digits
    stated = re.findall(pattern, b" ".join(own).lower()) or re.findall(
        pattern, b" ".join(lines).lower()
    )
    name, kind = printable(other.name), companion.kind.upper()
    if not stated:
        return f'"{name}" holds no {kind} checksum. Ask the sender for both files again.'
    if disk.digest(path_of(inbox, primary), companion.kind).encode() not in stated:
        return (
            f'Its {kind} checksum is not the one that "{name}" states, so it was damaged or '
            "changed on the way. Ask the sender for both files again."
        )
    return None
