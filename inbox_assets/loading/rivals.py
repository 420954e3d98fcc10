"""Whose place a delivery would take, and the cases in which only a person can say."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date

from inbox_assets.intake import naming
from inbox_assets.ledger.records import Delivery, Slot
from inbox_assets.loading.board import Board
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import Finding


@dataclass
class _Renamed:
    """A day's deliveries that today's pattern names otherwise than the one that loaded them."""

    by_part: dict[str, list[Delivery]] = field(default_factory=lambda: defaultdict(list))
    unmatched: list[Delivery] = field(default_factory=list)


class Rivals:
    def __init__(self, workspace: Workspace, board: Board) -> None:
        self._workspace, self._feed, self._board = workspace, workspace.feed, board
        self._renamed: dict[date, _Renamed] = {}

    def replaced(self, delivery: Delivery, day: date) -> list[Slot]:
        """The loaded parts of a day that are earlier or later versions of this one."""
        olds = self._on(day).by_part.get(delivery.part, ())
        slots = [self._board.slots(day).get(delivery.part), *(self._slot(day, o) for o in olds)]
        return [slot for slot in slots if slot and slot.current]

    def question(self, delivery: Delivery, days: list[date]) -> Finding | None:
        files, label = self._feed.files, self._feed.file.label
        undecided = delivery.naming == "none" and not (
            files.on_second_file or files.day_from or files.has("version")
        )
        for day in days:
            for slot in self.replaced(delivery, day) if undecided else ():
                other = self._board.delivery(slot.current or 0)
                if naming.fold_part(other.name) != naming.fold_part(delivery.name):
                    message = (
                        f'{day} already has "{other.name}". Is this file a correction or an '
                        f"addition? Set `files.on_second_file` in {label} to replace or add."
                    )
                    return Finding("second_file", message, file=delivery.name)
            for other in self._on(day).unmatched:
                if other.naming != delivery.naming and self._slot(day, other):
                    message = (
                        f'{day} already has "{other.name}", loaded under an earlier '
                        "`files.pattern`, and this file may repeat its rows. If it replaces that "
                        f"file, first run `inbox-assets rollback {self._feed.name} {day}`. "
                        "If it adds to it, accept it."
                    )
                    return Finding("pattern_changed", message, file=delivery.name)
        return None

    def _slot(self, day: date, delivery: Delivery) -> Slot | None:
        slot = self._board.slots(day).get(delivery.part)
        return slot if slot and slot.current == delivery.id else None

    def _on(self, day: date) -> _Renamed:
        if day not in self._renamed:
            feed, renamed = self._feed, self._renamed.setdefault(day, _Renamed())
            for old in self._workspace.ledger.current_claimed_otherwise(
                feed.name, day, feed.naming
            ):
                try:
                    part = naming.identify(feed, old.files[0].path, old.arrived_at).part
                except naming.NotClaimable:
                    renamed.unmatched.append(old)
                    continue
                if part != old.part:
                    renamed.by_part[part].append(old)
        return self._renamed[day]
