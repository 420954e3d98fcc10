"""`rollback`: withdraw deliveries on record, then put the version before each back in its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cmp_to_key

from inbox_assets.errors import BadFile, ConfigError
from inbox_assets.intake.naming import fold_part
from inbox_assets.ledger.records import OPEN, Delivery, Slot
from inbox_assets.loading.decide import accepted
from inbox_assets.loading.findings import findings_of, reason
from inbox_assets.loading.gates import Context
from inbox_assets.loading.publish import Publication
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.rebuild import archived
from inbox_assets.loading.schemas import Origin
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import State, blocked


@dataclass(frozen=True)
class Rollback:
    withdrawn: list[Delivery]
    restored: list[Delivery]


def the_slot(workspace: Workspace, day: date, part: str | None) -> Slot:
    """The one loaded part that a command can mean."""
    feed = workspace.feed.name
    slots = [slot for slot in workspace.ledger.slots(feed, day) if slot.current]
    chosen = [slot for slot in slots if part is None or slot.part == fold_part(part)]
    if len(chosen) == 1:
        return chosen[0]
    if not slots:
        raise ConfigError(f"{feed} has nothing loaded for {day}.")
    names = ", ".join(slot.part or '""' for slot in slots[:30])
    raise ConfigError(f"Name one part of {day} with --part: {names}.")


def passed_versions(workspace: Workspace, day: date, part: str) -> list[Delivery]:
    """The finished deliveries of a part, earliest first."""
    versions = workspace.ledger.versions(workspace.feed.name, day, part)
    passed = [delivery for delivery in versions if delivery.state == State.FINISHED]
    return sorted(passed, key=cmp_to_key(_order))


def _order(one: Delivery, other: Delivery) -> int:
    return 1 if one.follows(other) else -1


def roll_back(
    workspace: Workspace,
    day: date,
    *,
    part: str | None,
    version: int | None,
    actor: str,
    why: str,
) -> Rollback:
    """Record the intent, once it is sure that it can be met. The next load carries it out."""
    inbox, feed = workspace.inbox, workspace.feed.name
    slot = the_slot(workspace, day, part)
    passed = passed_versions(workspace, day, slot.part)
    earlier = [delivery for delivery in passed if delivery.id != slot.current]
    known = ", ".join(str(delivery.version) for delivery in earlier) or "none"
    if version is not None:
        earlier = [delivery for delivery in earlier if delivery.version == version]
    if not earlier and version is not None:
        raise ConfigError(f"{feed} has no earlier version {version} of {day}. There are: {known}.")
    versions = workspace.ledger.versions(feed, day, slot.part)
    if any(delivery.state in OPEN for delivery in versions):
        raise ConfigError(
            f"A delivery for {day} is still to be loaded. First: inbox-assets run {feed}"
        )
    out = [
        delivery
        for delivery in versions
        if delivery.state in (State.FINISHED, State.QUARANTINED)
        and (not earlier or delivery.follows(earlier[-1]))
    ]
    restored = _successors(workspace, out)
    for delivery, _ in restored.values():
        _read_again(workspace, delivery).discard()
    now = inbox.clock.now()
    with inbox.ledger.change(now, actor=actor) as changes:
        note = f"Withdrawn by {actor}" + (f": {why}" if why else ".")
        for delivery in out:
            changes.update(
                delivery,
                note,
                state=State.WITHDRAWN,
                reason=note,
                attention=False,
                next_try_at=now,
                watch_at=None,
            )
    return Rollback(out, [delivery for delivery, _ in restored.values()])


def finish_withdrawals(workspace: Workspace) -> None:
    if not (out := workspace.ledger.being_withdrawn(workspace.feed.name)):
        return
    publication, ids = Publication(workspace), {delivery.id for delivery in out}
    board, readings = publication.board, []
    try:
        successors = _successors(workspace, out)
        filled = {(day, d.part) for d, days in successors.values() for day in days}
        for delivery, days in successors.values():
            readings.append(reading := _read_again(workspace, delivery))
            for day in days:
                slot = board.slots(day)[delivery.part]
                board.place(reading, day, in_ham=slot.ham in ids, as_current=True)
            outcome = replace(delivery.outcome, tables=reading.formats)
            publication.update(delivery, "restored", outcome=outcome, reason=None, **reading.counts)
        for delivery in out:
            for slot in workspace.ledger.slots_holding(delivery.id):
                if (slot.day, slot.part) not in filled:
                    board.clear(slot.day, slot.part)
            board.news.update((day, "checks") for day in delivery.days)
            publication.update(delivery, next_try_at=None)
        publication.commit()
    finally:
        for reading in readings:
            reading.discard()


def _successors(
    workspace: Workspace, out: Sequence[Delivery]
) -> dict[int, tuple[Delivery, list[date]]]:
    """By id: the deliveries whose rows take the place of the withdrawn, and on which days."""
    ids = {delivery.id for delivery in out}
    found: dict[int, tuple[Delivery, list[date]]] = {}
    held = {(s.day, s.part): s for id in ids for s in workspace.ledger.slots_holding(id)}
    for slot in held.values():
        if left := [d for d in passed_versions(workspace, slot.day, slot.part) if d.id not in ids]:
            found.setdefault(left[-1].id, (left[-1], []))[1].append(slot.day)
    return found


def _read_again(workspace: Workspace, delivery: Delivery) -> Reading:
    named = f'Version {delivery.version}, "{delivery.name}" (delivery {delivery.id}),'
    if not (paths := archived(workspace.inbox, delivery)):
        raise ConfigError(
            f"{named} is no longer in tamam as it was loaded: it was pruned, erased or changed. "
            "Nothing was rolled back. Ask the sender for it again."
        )
    try:
        reading = workspace.reader.read_files(Origin.of(delivery), paths)
    except BadFile as error:
        findings = [error.finding]
    else:
        verdicts = accepted(workspace.gatekeeper.judge(reading, Context()), delivery)
        if not blocked(verdicts) and reading.days == delivery.days:
            return reading
        findings = findings_of(reading, verdicts)
        reading.discard()
    raise ConfigError(
        f"{named} does not pass under {workspace.feed.file.label} as it is now, so nothing was "
        f"rolled back. {reason(findings) or 'Its days have changed.'}"
    )
