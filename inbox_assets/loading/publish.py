"""Make a board's changes real: stage and sync every file, record the intent, then rename."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from inbox_assets.config.feed import layer_name
from inbox_assets.ledger.changes import Changes
from inbox_assets.ledger.records import Day, Delivery
from inbox_assets.loading import differences
from inbox_assets.loading.attention import resolved
from inbox_assets.loading.board import Board
from inbox_assets.loading.completeness import missing_parts
from inbox_assets.loading.workspace import Workspace, journalled
from inbox_assets.model import Finding
from inbox_assets.warehouse.edit import Edit
from inbox_assets.warehouse.store import Move


class Publication:
    """All of it takes effect, or none. After the ledger's transaction, recovery rolls forward."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.feed = workspace, workspace.feed
        self.board = Board(workspace)
        self.updates: list[tuple[Delivery, str | None, dict[str, Any]]] = []
        self.manifests: dict[date, Delivery | None] = {}
        self.summarise: set[date] = set()
        """Days whose `ozet` is computed again though their rows stay."""
        self._moves: dict[Path, Path | None] = {}
        """By target. From None, the target is removed."""
        self._drafts: dict[tuple[str, date], Path | None] = {}
        """By table and day. With None, the day is removed."""

    def update(self, delivery: Delivery, note: str | None = None, **values: Any) -> Delivery:
        self.updates.append((delivery, note, values))
        changed = delivery.but(**values)
        self.board.know(changed)
        return changed

    def move(self, origin: Path | None, target: Path) -> None:
        if origin != target:
            self._moves[target] = origin

    def remove(self, table: str, day: date) -> None:
        self._drafts[table, day] = None

    def commit(self, also: Callable[[Changes], None] | None = None) -> None:
        workspace, board, feed = self.workspace, self.board, self.feed
        inbox = workspace.inbox
        for (table, day), edit in board.edits.items():
            self._stage(table, day, edit)
        days = [self._day(day) for day in sorted(self._days_to_summarise())]
        moves = [*self._table_moves(), *((o, target) for target, o in self._moves.items())]
        put, gone = board.changed_slots()
        standing = list(self._standing())
        for delivery in resolved(workspace, board):
            self.update(delivery, "resolved by a later version", attention=False)
            board.news.update((day, "checks") for day in delivery.days)
        with journalled(inbox, feed.name, moves, run_id=inbox.run_id) as changes:
            for delivery, note, values in self.updates:
                changes.update(delivery, note, **values)
            for delivery, is_current in standing:
                changes.update(delivery, is_current=is_current)
            changes.put_slots(put, gone)
            changes.put_days(days)
            changes.announce(feed.name, board.news)
            changes.put_feed_file(feed.name, feed.version, feed.text)
            if also:
                also(changes)

    def _table_moves(self) -> Iterator[Move]:
        workspace, now = self.workspace, self.workspace.inbox.clock.now()
        for (name, day), draft in self._drafts.items():
            table = workspace.table(name)
            yield from (
                table.put(day, draft, now) if draft else table.remove(day, workspace.staging, now)
            )

    def _stage(self, table: str, day: date, edit: Edit) -> None:
        workspace, slots = self.workspace, self.board.slots(day).values()
        stored, layer = workspace.table(table).file(day), table.rpartition("_")[2]
        # A day of no rows is still a loaded day, and has its file.
        wanted = any(layer == "ham" or (layer == "temiz" and slot.current) for slot in slots)
        stay = not self.board.before[day].keys() <= edit.removed
        if not edit.added and not wanted and not (stay and stored.exists()):
            self.remove(table, day)
            return
        spool = edit.stage(
            stored, workspace.stored_schema(table), workspace.draft(), parts_stay=stay
        )
        self._drafts[table, day] = spool.path if spool.rows or wanted else None

    def _days_to_summarise(self) -> set[date]:
        days = {day for day, layer in self.board.news if layer == "temiz"} | set(self.manifests)
        if self.feed.expect and self.feed.expect.sequence == "running":
            later = (self.workspace.ledger.day_after(self.feed.name, day) for day in days)
            self.summarise.update(day for day in later if day)
        return days | self.summarise

    def _day(self, day: date) -> Day:
        feed, board, ledger = self.feed, self.board, self.workspace.ledger
        old = ledger.days(feed.name, day, day).get(day) or Day(feed.name, day)
        manifest = self.manifests.get(day, board.delivery(old.manifest) if old.manifest else None)
        loaded = board.loaded(day)
        listed = manifest.outcome.listed if manifest else None
        missing = [] if old.excused else missing_parts(board, feed, day, listed)
        publishes = not missing or bool(feed.expect and feed.expect.incomplete == "publish")
        changed = (day, "temiz") in board.news
        new = replace(
            old,
            revision=old.revision + 1,
            complete=bool(loaded) and publishes,
            loaded=bool(loaded),
            missing=missing,
            manifest=manifest.id if manifest else None,
            measures={},
            changes={} if changed else old.changes,
        )
        warnings: list[Finding] = []
        for name, summariser in self.workspace.summarisers.items():
            temiz, ozet = layer_name(name, "temiz"), layer_name(name, "ozet")
            kept = self.workspace.table(temiz)
            stored = kept.file(day) if kept.has(day) else None
            rows = self._drafts.get((temiz, day), stored)
            if rows and new.complete:
                summary, new.measures[name] = summariser.rows(day, rows)
                self._stage_summary(ozet, day, Edit(added=[summary.to_batches]))
            else:
                self.remove(ozet, day)
            if rows and len(loaded) > 1:
                warnings += summariser.key_clashes(rows)
            if rows and stored and (parts := self._corrected(day)):
                engine, table = self.workspace.engine, feed.tables[name]
                new.changes[name] = differences.counts(engine, table, stored, rows, parts)
        if new.complete or old.complete:
            board.news.add((day, "ozet"))
        # Models keep what they made of a pruned day, whatever trickles in before the next pruning.
        return old if old.pruned else replace(new, warnings=tuple(warnings))

    def _stage_summary(self, table: str, day: date, edit: Edit) -> None:
        workspace = self.workspace
        stored, schema = workspace.table(table).file(day), workspace.stored_schema(table)
        self._drafts[table, day] = edit.stage(
            stored, schema, workspace.draft(), parts_stay=False
        ).path

    def _corrected(self, day: date) -> list[str]:
        now = self.board.slots(day)
        return [
            part
            for part, old in self.board.before[day].items()
            if old.current and (part not in now or now[part].current != old.current)
        ]

    def _standing(self) -> Iterator[tuple[Delivery, bool]]:
        """The deliveries that become current, or stop being so on their last day."""
        board = self.board
        now = {slot.current for day in board.before for slot in board.slots(day).values()}
        then = {slot.current for slots in board.before.values() for slot in slots.values()}
        for id in filter(None, now ^ then):
            delivery = board.delivery(id)
            elsewhere = delivery.last_day > delivery.day and any(
                slot.day not in board.before for slot in self.workspace.ledger.slots_of(id)
            )
            yield delivery, id in now or elsewhere
