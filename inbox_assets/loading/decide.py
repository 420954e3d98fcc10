"""What becomes of each claimed delivery of a batch: finished, skipped or quarantined."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial

from inbox_assets import disk
from inbox_assets.config.feed import layer_name
from inbox_assets.errors import BadFile, TransientError, explained
from inbox_assets.intake.connection import Connection
from inbox_assets.intake.fetch import has_changed, path_of, verify_checksum
from inbox_assets.ledger.records import Delivery, Outcome
from inbox_assets.loading.completeness import read_manifest
from inbox_assets.loading.duplicates import Contents, Duplicate
from inbox_assets.loading.filing import Filing
from inbox_assets.loading.findings import findings_of, unreadable
from inbox_assets.loading.gates import Context
from inbox_assets.loading.past import Past
from inbox_assets.loading.publish import Publication
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.rivals import Rivals
from inbox_assets.loading.schemas import Origin
from inbox_assets.loading.stored import StoredRows
from inbox_assets.model import Finding, State, Verdict, blocked

_WORTH_A_THREAD = 8 * 2**20
_WORTH_READING_AHEAD = 4
_HELD_IN_MEMORY = 256 * 2**20


def accepted(verdicts: Sequence[Verdict], delivery: Delivery) -> list[Verdict]:
    """An accepted delivery passes every gate but `schema`, with the gate's words on record."""
    return [
        replace(v, passed=True, severity="warn", message=f"Accepted, although: {v.message}")
        if delivery.accepted and v.gate != "schema"
        else v
        for v in verdicts
    ]


class Decider:
    def __init__(
        self, publication: Publication, connection: Connection, batch: Sequence[Delivery]
    ) -> None:
        workspace = self._workspace = publication.workspace
        self._inbox, self._feed, self._connection = workspace.inbox, workspace.feed, connection
        self._publication, self._board = publication, publication.board
        self._contents = Contents(workspace, self._board, {delivery.size for delivery in batch})
        self._rivals = Rivals(workspace, self._board)
        self._file = Filing(publication).file
        self._past = Past(self._inbox, self._feed)
        self._readings: list[Reading] = []
        self._in_memory = 0
        self._ahead: dict[tuple[int, str | None], Reading] = {}
        if len(batch) >= _WORTH_READING_AHEAD:
            from inbox_assets.loading.ahead import read_ahead

            self._ahead = read_ahead(workspace, batch)

    def close(self) -> None:
        for reading in self._readings:
            reading.discard()

    def decide(self, delivery: Delivery, *, may_wait: bool) -> Delivery:
        """Where it raises an `InboxError`, the publication is as it was."""
        try:
            delivery = verify_checksum(self._inbox, self._connection, delivery)
        except BadFile as error:
            return self._unreadable(self._hashed(delivery), error.finding)
        self._contents.load({delivery.size})
        # With no earlier file of its size it is no duplicate, so the hash need not come first.
        if delivery.size < _WORTH_A_THREAD or delivery.size in self._contents.sizes:
            delivery = self._hashed(delivery)
            if duplicate := self._contents.duplicate(delivery):
                return self._skip(delivery, duplicate)
            reading = self._read(delivery)
        else:
            with ThreadPoolExecutor(1, "hash") as pool:
                hashed = pool.submit(self._hashed, delivery)
                reading = self._read(delivery)
            delivery = hashed.result()
        if any(has_changed(self._inbox, file) for file in delivery.files):
            raise TransientError("It changed while it was being read.")
        if isinstance(reading, Finding):
            decided = self._unreadable(delivery, reading)
        elif isinstance(reading, list):
            decided = self._manifest(delivery, reading)
        else:
            decided = self._judge(delivery, reading, may_wait)
        self._contents.add(decided)
        return decided

    def _hashed(self, delivery: Delivery) -> Delivery:
        return delivery.but(sha256=disk.digest(path_of(self._inbox, delivery.files[0])))

    def _read(self, delivery: Delivery) -> Reading | list[str] | Finding:
        paths = [path_of(self._inbox, file) for file in delivery.files]
        try:
            if delivery.naming == "manifest":
                return read_manifest(self._feed, paths[0], delivery.arrived_at)
            reading = self._ahead.pop((delivery.id, delivery.sha256), None)
            reading = reading or self._workspace.reader.read_files(Origin.of(delivery), paths)
        except BadFile as error:
            return error.finding
        except Exception as error:
            raise explained(error) from None
        self._readings.append(reading)
        for spool in (spool for rows in reading.tables.values() for spool in rows.spools):
            if self._in_memory > _HELD_IN_MEMORY and spool.bytes_in_memory:
                spool.close(to_disk=True)
            self._in_memory += spool.bytes_in_memory
        return reading

    def _skip(self, delivery: Delivery, duplicate: Duplicate) -> Delivery:
        finding, other = duplicate.finding, duplicate.of
        serious = bool(finding and finding.severity == "error")
        verdicts = [unreadable(self._feed, finding)] if finding and serious else []
        span = {"day": other.day, "last_day": other.last_day} if self._feed.files.day_from else {}
        return self._file(
            delivery,
            State.SKIPPED,
            Outcome(tuple(verdicts), (finding,) if finding else ()),
            remark=None if serious else duplicate.reason,
            holds_erased=self._holds_erased(delivery),
            **span,  # type: ignore[arg-type]
        )

    def _holds_erased(self, delivery: Delivery) -> bool:
        reading = self._read(delivery) if self._workspace.reader.erased else None
        return isinstance(reading, Reading) and reading.holds_erased

    def _unreadable(self, delivery: Delivery, finding: Finding) -> Delivery:
        finding = replace(finding, file=finding.file or delivery.name)
        outcome = Outcome((unreadable(self._feed, finding),), (finding,))
        return self._file(delivery, State.QUARANTINED, outcome, remark=self._repeat(delivery))

    def _manifest(self, delivery: Delivery, parts: list[str]) -> Delivery:
        day, manifests = delivery.day, self._publication.manifests
        known = self._workspace.ledger.days(self._feed.name, day, day).get(day)
        decided = self._file(delivery, State.FINISHED, Outcome(listed=parts))
        if self._board.overtakes(decided, known.manifest if known else None):
            manifests[day] = decided
        return decided

    def _judge(self, delivery: Delivery, reading: Reading, may_wait: bool) -> Delivery:
        board, days = self._board, reading.days
        rivals = {day: self._rivals.replaced(delivery, day) for day in days}
        wins = [d for d in days if all(board.overtakes(delivery, s.current) for s in rivals[d])]
        replaced: dict[date, Counter[str]] = {}
        for day in wins:
            for slot in rivals[day]:
                replaced.setdefault(day, Counter()).update(slot.rows)
        context = Context(self._past, replaced, may_wait=may_wait)
        verdicts = accepted(self._workspace.gatekeeper.judge(reading, context), delivery)
        findings = findings_of(reading, verdicts)
        if not delivery.accepted and (question := self._rivals.question(delivery, days)):
            verdicts.insert(0, unreadable(self._feed, question))
            findings.insert(0, question)
        passed = not blocked(verdicts)
        remark = None if passed else self._repeat(delivery)
        if not passed and reading.holds_erased:
            remark = "The file holds rows of an erased person; `erase --unloaded` deletes it."
        if passed and not wins:
            remark = "A later version is loaded, and stays."
        decided = self._file(
            delivery,
            State.FINISHED if passed else State.QUARANTINED,
            Outcome(tuple(verdicts), tuple(findings), reading.formats),
            reading=reading,
            remark=remark,
            holds_erased=reading.holds_erased,
        )
        self._leave_old_places(delivery, days)
        for day in days:
            own = board.slots(day).get(delivery.part)
            in_ham = board.overtakes(delivery, own.ham) if own else day in wins
            board.place(reading, day, in_ham=in_ham, as_current=passed and day in wins)
            for slot in rivals[day] if passed and day in wins else ():
                if slot.part != delivery.part:
                    board.clear(day, slot.part)
        return decided

    def _leave_old_places(self, delivery: Delivery, days: list[date]) -> None:
        """A replay under an edited feed file may give it another part, or other days."""
        if delivery.rows_read is None:
            return
        board, stored = self._board, StoredRows(self._workspace)
        for old in self._workspace.ledger.slots_holding(delivery.id):
            slot = board.slots(old.day).get(old.part)
            if (
                not slot
                or slot.ham != delivery.id
                or (slot.part == delivery.part and slot.day in days)
            ):
                continue
            if not slot.current:
                board.clear(slot.day, slot.part)
                continue
            raw = {
                name: partial(stored.rows, layer_name(name, "held"), slot.day, slot.current)
                for name in self._feed.tables
            }
            try:
                self._readings.append(stored.read(board.delivery(slot.current), [slot]))
                board.release(slot, raw, self._readings[-1])
            except BadFile:
                board.release(slot, raw, None)

    def _repeat(self, delivery: Delivery) -> str | None:
        other = self._contents.failed_before(delivery)
        return f"It is a repeat of delivery {other.id}, which failed too." if other else None
