"""Content that has come before, known by its SHA-256."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from inbox_assets.ledger.records import Delivery
from inbox_assets.loading.board import Board
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import Finding, State


@dataclass(frozen=True)
class Duplicate:
    of: Delivery
    reason: str
    finding: Finding | None = None
    """An error where its day is still missing, and a warning where it is an outdated version."""


class Contents:
    def __init__(self, workspace: Workspace, board: Board, sizes: Collection[int]) -> None:
        self._feed, self._board = workspace.feed, board
        self._by_hash: dict[str | None, list[int]] = defaultdict(list)
        self.sizes: set[int] = set()
        self._ledger = workspace.ledger
        self._asked: set[int] = set()
        self.load(sizes)

    def load(self, sizes: Collection[int]) -> None:
        if not (sizes := set(sizes) - self._asked):
            return
        self._asked |= sizes
        for id, size, sha256 in self._ledger.of_size(self._feed.name, sizes):
            self._by_hash[sha256].append(id)
            self.sizes.add(size)

    def add(self, delivery: Delivery) -> None:
        self._by_hash[delivery.sha256].append(delivery.id)
        self.sizes.add(delivery.size)

    def _same(self, delivery: Delivery) -> list[Delivery]:
        return [self._board.delivery(id) for id in sorted(self._by_hash.get(delivery.sha256, ()))]

    def failed_before(self, delivery: Delivery) -> Delivery | None:
        same = self._same(delivery)
        return next((d for d in same if d.result == State.QUARANTINED and d.id < delivery.id), None)

    def duplicate(self, delivery: Delivery) -> Duplicate | None:
        if delivery.accepted:
            return None
        feed = self._feed
        loaded = [d for d in self._same(delivery) if d.result == State.FINISHED]
        for other in reversed(loaded):
            # A statement's days are in its rows, so the same content is for the same days.
            if other.part == delivery.part and (
                other.day == delivery.day or (feed.files.day_from and other.rows_read)
            ):
                reason = f'It has the same content as "{other.name}" (delivery {other.id}).'
                if self._is_current(other) or other.naming == "manifest":
                    return Duplicate(other, reason)
                reason += " A later version has replaced that, and stays."
                return Duplicate(
                    other, reason, Finding("old_version", reason, "warn", delivery.name)
                )
        if feed.files.repeats == "allow" or delivery.naming == "manifest":
            return None
        for other in loaded:
            if other.rows_read and self._is_current(other):
                if other.day == delivery.day and delivery.naming == "name":
                    # Its name was all that made it another part, so nothing is missing.
                    reason = f'It has the same content as "{other.name}" (delivery {other.id}).'
                    return Duplicate(
                        other, reason, Finding("repeat", reason, "warn", delivery.name)
                    )
                part = f", part {other.part}" if other.part else ""
                reason = (
                    f'It has the same content as "{other.name}", which is loaded for {other.day}'
                    f"{part}. Ask the sender for the right file. If equal files are normal, set "
                    f"`files.repeats: allow` in {feed.file.label}."
                )
                return Duplicate(other, reason, Finding("duplicate", reason, file=delivery.name))
        return None

    def _is_current(self, delivery: Delivery) -> bool:
        slots = (self._board.slots(day).get(delivery.part) for day in delivery.days)
        return any(slot and slot.current == delivery.id for slot in slots)
