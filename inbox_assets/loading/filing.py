"""Put a decided delivery on record, and its files in `tamam` or `hatali`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from inbox_assets.errors import InboxError
from inbox_assets.intake.archive import REPORTS, archive_originals, destinations
from inbox_assets.intake.connection import Connection
from inbox_assets.intake.fetch import Vanished
from inbox_assets.ledger.records import Delivery, Outcome
from inbox_assets.loading.findings import first_of_each_kind, reason
from inbox_assets.loading.publish import Publication
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import Finding, Report, State, Verdict


class Filing:
    def __init__(self, publication: Publication) -> None:
        self._publication, self._workspace = publication, publication.workspace
        self._taken: set[Path] = set()

    def file(
        self,
        delivery: Delivery,
        result: State,
        outcome: Outcome,
        *,
        reading: Reading | None = None,
        remark: str | None = None,
        holds_erased: bool = False,
        **values: Any,
    ) -> Delivery:
        """A finished or skipped file that `holds_erased` people is deleted instead of kept."""
        publication, inbox = self._publication, self._workspace.inbox
        if reading:
            values |= reading.counts | {"day": reading.days[0], "last_day": reading.days[-1]}
        if reading and result == State.QUARANTINED:
            values["rows_loaded"] = None
        if delivery.attention or values.get("day", delivery.day) != delivery.day:
            publication.board.news.update((day, "checks") for day in delivery.days)
        decided = delivery.but(**values)
        files = []
        places = destinations(inbox, decided, result, self._taken)
        for file, place in zip(delivery.files, places, strict=True):
            here = inbox.path(file.kept or "")
            if holds_erased and result != State.QUARANTINED:
                publication.move(None, here)
                files.append(replace(file, kept=None))
            else:
                publication.move(here, place)
                files.append(replace(file, kept=inbox.relative(place)))
        for report in delivery.outcome.reports:
            publication.move(None, inbox.path(report))
        reports: tuple[str, ...] = ()
        if result == State.QUARANTINED:
            reports = self._reports(decided, places[0], outcome.findings, reading)
        publication.board.news.update((day, "checks") for day in decided.days)
        return publication.update(
            delivery,
            **values,
            state=State.DELIVERING,
            result=result,
            reason=" ".join(filter(None, [reason(outcome.findings), remark])) or None,
            attention=any(finding.severity == "error" for finding in outcome.findings),
            warned=any(finding.severity == "warn" for finding in outcome.findings),
            files=tuple(files),
            sha256=delivery.sha256,
            outcome=replace(
                outcome, findings=first_of_each_kind(outcome.findings), reports=reports
            ),
            feed_version=self._workspace.feed.version,
        )

    def _reports(
        self, delivery: Delivery, place: Path, findings: Sequence[Finding], reading: Reading | None
    ) -> tuple[str, ...]:
        from inbox_assets.loading.rejection_page import render

        workspace = self._workspace
        keys = ("feed", "part", "version", "sha256", "rows_read", "rows_rejected")
        metadata = {"delivery": delivery.id, "file": delivery.name, "day": str(delivery.day)}
        metadata |= {key: getattr(delivery, key) for key in keys}
        report = Report("INVALID", tuple(findings), metadata).to_json()
        texts = (
            json.dumps(report, indent=2, ensure_ascii=False) + "\n",
            render(workspace.feed, delivery.name, findings, reading),
        )
        targets = [Path(f"{place}{ending}") for ending in REPORTS]
        for target, text in zip(targets, texts, strict=True):
            draft = workspace.draft()
            draft.write_text(text, "utf-8", "backslashreplace")
            self._publication.move(draft, target)
        return tuple(map(workspace.inbox.relative, targets))


def withdraw_vanished(publication: Publication, delivery: Delivery, why: Vanished) -> None:
    """Unless new content took its place, a claimed file that is gone needs a person."""
    inbox, first = publication.workspace.inbox, next(iter(publication.feed.tables))
    reason = str(why) if why.replaced else f"{why} Put it back in the inbox, or ask for it again."
    for file in delivery.files:
        if file.kept and file.origin:
            publication.move(None, inbox.path(file.kept))
    publication.update(
        delivery,
        state=State.WITHDRAWN,
        reason=reason,
        attention=not why.replaced,
        next_try_at=None,
        finished_at=inbox.clock.now(),
        files=tuple(replace(file, kept=None) if file.origin else file for file in delivery.files),
        outcome=Outcome((Verdict("schema", False, reason, table=first),)),
    )
    if not why.replaced:
        publication.board.news.add((delivery.day, "checks"))
        with inbox.ledger.change(inbox.clock.now()) as changes:
            changes.put_sightings(delivery.feed, [], [delivery.files[0].path])


def finish(workspace: Workspace, connection: Connection, deliveries: Sequence[Delivery]) -> None:
    """The last step, once the tables and our own folders are done: the originals at the source."""
    inbox, done, faults = workspace.inbox, [], []
    try:
        for delivery in deliveries:
            try:
                done.append((delivery, archive_originals(connection, delivery)))
            except InboxError as error:
                # A server may refuse one name. Once it has failed a few, it is not asked again.
                faults.append(error)
                if len(faults) >= 3:
                    break
        if faults:
            raise faults[0]
    finally:
        now = inbox.clock.now()
        with inbox.ledger.change(now, run_id=inbox.run_id) as changes:
            for delivery, files in done:
                changes.update(
                    delivery,
                    state=delivery.result,
                    files=files,
                    finished_at=now,
                    next_try_at=None,
                    watch_at=now if delivery.claim == "move" else None,
                )
