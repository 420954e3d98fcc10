"""A backfill: read the current deliveries again under today's feed file.

The archived file is read where it is still there and unchanged; otherwise its stored raw rows are.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from inbox_assets import disk
from inbox_assets.errors import BadFile
from inbox_assets.inbox import Inbox
from inbox_assets.ledger.records import Delivery, Outcome
from inbox_assets.loading.decide import accepted
from inbox_assets.loading.findings import findings_of, first_of_each_kind, reason, unreadable
from inbox_assets.loading.gates import Context
from inbox_assets.loading.load import batches
from inbox_assets.loading.past import Past
from inbox_assets.loading.publish import Publication
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.schemas import Origin
from inbox_assets.loading.stored import StoredRows
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import Finding, State, Verdict, blocked


def rebuild(workspace: Workspace, first: date, last: date) -> None:
    ledger, feed = workspace.ledger, workspace.feed
    current = [d for d in ledger.current(feed.name, first, last) if d.state != State.WITHDRAWN]
    done = 0
    steady = [delivery.but(attempts=0) for delivery in current]
    for batch in batches(steady, singly=bool(feed.files.day_from)):
        publication, stored = Publication(workspace), StoredRows(workspace)
        readings = []
        try:
            for delivery in batch:
                readings.append(_rebuild(publication, stored, delivery))
            publication.commit()
        finally:
            for reading in filter(None, readings):
                reading.discard()
        done += len(batch)
        workspace.inbox.progress.update(f"Rebuilding {feed.name}", done, len(current))
    workspace.settle(narrow=True)


def summarise(workspace: Workspace, first: date, last: date) -> None:
    """Compute `ozet` again, from `temiz` as it is."""
    for day, known in workspace.ledger.days(workspace.feed.name, first, last).items():
        if known.loaded:
            publication = Publication(workspace)
            publication.summarise.add(day)
            publication.commit()
    workspace.settle(narrow=True)


def archived(inbox: Inbox, delivery: Delivery) -> list[Path] | None:
    """Its files, if all are kept and the primary one is what was loaded."""
    paths = [inbox.path(file.kept) for file in delivery.files if file.kept]
    if len(paths) < len(delivery.files) or not all(path.is_file() for path in paths):
        return None
    return paths if disk.digest(paths[0]) == delivery.sha256 else None


def _rebuild(publication: Publication, stored: StoredRows, delivery: Delivery) -> Reading | None:
    workspace, board = publication.workspace, publication.board
    standing = (board.slots(day).get(delivery.part) for day in delivery.days)
    slots = [slot for slot in standing if slot and slot.current == delivery.id]
    board.news.update((slot.day, "checks") for slot in slots)
    paths = archived(workspace.inbox, delivery)
    whole = bool(paths) or (len(slots) == len(delivery.days) and not delivery.rows_erased)
    try:
        if paths:
            reading = workspace.reader.read_files(Origin.of(delivery), paths)
        else:
            reading = stored.read(delivery, slots)
        _check_days(
            workspace, delivery, reading, delivery.days if paths else [s.day for s in slots]
        )
    except BadFile as error:
        verdict = unreadable(workspace.feed, error.finding)
        _keep_rows(publication, delivery, [verdict], [error.finding])
        return None
    judged = workspace.gatekeeper.judge(reading, Context(Past(workspace.inbox, workspace.feed)))
    # Without the file, some rows may be gone, and what was said of their totals stands.
    kept = ("shrink",) if whole else ("shrink", "rows", "totals")
    verdicts = accepted([v for v in judged if v.gate not in kept], delivery)
    verdicts += [v for v in delivery.outcome.verdicts if v.gate in kept and not v.blocks]
    findings, passed = findings_of(reading, verdicts), not blocked(verdicts)
    for slot in slots:
        board.place(reading, slot.day, in_ham=slot.ham == delivery.id, as_current=passed)
    if not passed:
        _keep_rows(publication, delivery, verdicts, findings)
        return reading
    counts = reading.counts
    for name in () if paths else ("rows_read", "rows_erased"):
        counts[name] += delivery.rows_erased or 0
    outcome = Outcome(tuple(verdicts), first_of_each_kind(findings), reading.formats)
    publication.update(
        delivery,
        "rebuilt",
        **(counts if paths or len(slots) == len(delivery.days) else {}),
        outcome=outcome,
        attention=False,
        warned=bool(findings),
        reason=None,
        feed_version=workspace.feed.version,
    )
    return reading


def _check_days(
    workspace: Workspace, delivery: Delivery, reading: Reading, days: list[date]
) -> None:
    tables = reading.tables.values()
    if any(day not in days and reading.on(day, t.raw) for day in reading.days for t in tables):
        reading.discard()
        raise BadFile(
            "days_changed",
            f"Under {workspace.feed.file.label} as it is now, its rows fall on other days than "
            "those it was loaded for. Withdraw it with `rollback`, and send it again.",
            file=delivery.name,
        )


def _keep_rows(
    publication: Publication,
    delivery: Delivery,
    verdicts: Sequence[Verdict],
    findings: Sequence[Finding],
) -> None:
    """The detected format stays too: it belongs to the raw rows that are kept."""
    outcome = replace(
        delivery.outcome, verdicts=tuple(verdicts), findings=first_of_each_kind(findings)
    )
    why = f"It fails under today's feed file, so its earlier rows stay. {reason(findings)}"
    publication.update(delivery, why, outcome=outcome, attention=True, dismissed=False, reason=why)
