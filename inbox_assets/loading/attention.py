"""When a delivery that needed a person no longer does: a later version has taken its place."""

from collections.abc import Iterator

from inbox_assets.ledger.records import QUESTIONS, Delivery
from inbox_assets.loading.board import Board
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import State


def resolved(workspace: Workspace, board: Board) -> Iterator[Delivery]:
    feed, known = workspace.feed, {delivery.id: delivery for delivery in board.known()}
    waiting = {d.id: d for d in workspace.ledger.needing_attention(feed.name)} | known
    finished = [d for d in known.values() if d.result == State.FINISHED]
    for delivery in waiting.values():
        if not delivery.attention:
            continue
        if delivery.naming == "manifest" or (feed.files.day_from and delivery.rows_read is None):
            # It stands in no part, or its days are unknown. Only the same file sent again will do.
            if any(_is_resent(workspace, later, delivery) for later in finished):
                yield delivery
        elif any(day in board.before for day in delivery.days) and _is_replaced(board, delivery):
            yield delivery


def _is_resent(workspace: Workspace, later: Delivery, delivery: Delivery) -> bool:
    if later.part != delivery.part or not later.follows(delivery):
        return False
    if delivery.naming == "manifest":
        return later.day == delivery.day
    same_day = workspace.feed.day_of(later.arrived_at) == workspace.feed.day_of(delivery.arrived_at)
    return later.name == delivery.name and (same_day or workspace.feed.files.has("day"))


def _is_replaced(board: Board, delivery: Delivery) -> bool:
    asked = any(finding.code in QUESTIONS for finding in delivery.outcome.findings)
    for day in delivery.days:
        slot = board.slots(day).get(delivery.part)
        if not slot or not slot.current or slot.current == delivery.id:
            return False
        holder = board.delivery(slot.current)
        # A file that may have been an addition is not settled by a correction of another.
        if not holder.follows(delivery) or (asked and holder.name != delivery.name):
            return False
    return True
