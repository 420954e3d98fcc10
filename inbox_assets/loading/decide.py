"""What becomes of a delivery, given its reading and what stands. No I/O.

`check`, a load, a replay, a backfill and a rollback all end here. The last two bring one that
has passed before: if it fails now, it keeps its rows.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from inbox_assets.config.feed import Feed
from inbox_assets.findings import Finding, Verdict, blocked
from inbox_assets.gates.shrink import shrinkage
from inbox_assets.ledger.delivery import Delivery, Outcome
from inbox_assets.ledger.life import State
from inbox_assets.ledger.records import Slot
from inbox_assets.ledger.windows import Windows, common, without
from inbox_assets.loading.evidence import WARNINGS, Evidence
from inbox_assets.loading.judging import Judged, accepted
from inbox_assets.loading.layout import with_cover
from inbox_assets.loading.standing import Standing
from inbox_assets.publishing.decision import Cut, Decision
from inbox_assets.reading.findings import first_of_each_kind, reason, unreadable, verdict_finding


def decide(feed: Feed, was: Delivery, judged: Judged, standing: Standing) -> Decision:
    reading, delivery = judged.reading, standing.delivery
    evidence = Evidence(feed, standing, [line for _, line in reading.ends])
    shrinks = accepted(list(_shrinks(feed, was, judged, standing)), was)
    verdicts = [*judged.verdicts, *shrinks]
    findings = [*(verdict_finding(v, was.name) for v in shrinks if v.message), *judged.findings]
    # To have been accepted once is no answer to what an edit of the feed file asks later.
    answered = was.accepted and (was.needs_review or not was.has_passed)
    if not answered and (question := _question(feed, was, judged, standing, evidence)):
        verdicts.insert(0, unreadable(feed, question))
        findings.insert(0, question)
        was = replace(was, accepted=False)
    faulty = {verdict.table for verdict in verdicts if verdict.gate == "schema"}
    verdicts += [Verdict("schema", True, table=name) for name in feed.tables if name not in faulty]
    outcome = Outcome(tuple(verdicts), tables=reading.formats)
    if blocked(verdicts):
        outcome = replace(outcome, would_remove=_would_remove(standing))
        return _held_back(feed, was, judged, standing, outcome, findings)
    if was.has_passed:
        findings += [finding for finding in was.outcome.findings if finding.code in WARNINGS]
    elif not was.accepted:
        findings[:0] = evidence.warnings()
    come = tuple(_slots(feed, judged, standing))
    go = tuple(_cut(slot, lost, standing) for slot, lost in standing.layout.cuts)
    hiders = [other.id for other in standing.layout.hiders]
    across = [o.id for o in standing.around.rivals if o.part != was.part and o.follows(delivery)]
    before = was.rows_replaced if was.has_passed else 0
    decided = recorded(
        feed,
        delivery,
        State.FINISHED,
        outcome,
        findings,
        _remark(standing),
        **judged.counts,
        figures=judged.figures,
        rows_replaced=None if before is None else before + standing.covered.rows.total(),
        replaced_by=tuple(sorted({*hiders, *across})),
    )
    leave = (*standing.around.own, *_outdated(standing, come))
    replaced = tuple(_replaced(standing))
    return Decision(decided, tuple(findings), come, go, leave, replaced, reading.holds_erased)


def refuse(feed: Feed, was: Delivery, finding: Finding, remark: str | None = None) -> Decision:
    """For a delivery that cannot be read."""
    finding = replace(finding, file=finding.file or was.name)
    outcome = Outcome((unreadable(feed, finding),))
    if was.has_passed:
        return Decision(keeping_rows(was, outcome, [finding]), (finding,))
    return Decision(recorded(feed, was, State.QUARANTINED, outcome, [finding], remark), (finding,))


def recorded(
    feed: Feed,
    delivery: Delivery,
    result: State,
    outcome: Outcome,
    findings: Sequence[Finding],
    remark: str | None = None,
    **values: Any,
) -> Delivery:
    return replace(
        delivery,
        result=result,
        reason=" ".join(filter(None, [reason(findings), remark])) or None,
        needs_review=any(finding.severity == "error" for finding in findings),
        warned=any(finding.severity == "warn" for finding in findings),
        outcome=replace(outcome, findings=first_of_each_kind(findings)),
        feed_version=feed.version,
        **values,
    )


def keeping_rows(was: Delivery, outcome: Outcome, findings: Sequence[Finding]) -> Delivery:
    """The detected format stays too: it belongs to the raw rows that are kept."""
    kept = replace(outcome, findings=first_of_each_kind(findings), tables=was.outcome.tables)
    why = f"It fails under today's feed file, so its earlier rows stay. {reason(findings)}"
    return replace(was, outcome=kept, needs_review=True, dismissed=False, reason=why)


def _remark(standing: Standing) -> str | None:
    """Why rows that have passed do not stand."""
    if standing.layout.hiders and not standing.layout.own:
        return "A later version is loaded, and stays."
    if holder := standing.delivery.cover.yields_to:
        return f"Its first rows stand already, with others beside them, from delivery {holder}."
    return None


def _shrinks(feed: Feed, was: Delivery, judged: Judged, standing: Standing) -> Iterator[Verdict]:
    if was.has_passed and not standing.layout.cuts:
        yield from (v for v in was.outcome.verdicts if v.gate == "shrink" and not v.blocks)
        return
    for name, rows in judged.reading.tables.items():
        goes: Counter[date] = Counter()
        for (day, _, table), count in standing.covered.by_slot.items():
            goes[day] += count * (table == name)
        # Where too many rows are rejected, a count of the good ones would only echo it.
        echo = blocked(v for v in judged.verdicts if (v.gate, v.table) == ("rejected", name))
        own = {day: count for day, count in (rows.raw if echo else rows.good).items() if day}
        yield shrinkage(goes, own, feed.tables[name].gates.shrink, name)


def _question(
    feed: Feed, was: Delivery, judged: Judged, standing: Standing, evidence: Evidence
) -> Finding | None:
    """A rebuild asks only where an edit of the feed file would make rows go."""
    delivery, layout = standing.delivery, standing.layout
    if was.has_passed:
        stood = sum(sum(slot.rows.values()) for slot in standing.around.own if slot.current)
        moved = delivery.span != was.span or was.cover.first not in (None, delivery.cover.first)
        sinks = moved and bool(layout.hidden) and standing.comes.rows.total() < stood
        if not sinks and not layout.cuts:
            return None
        if not feed.files.day_from and not feed.files.has("day"):
            message = f"It would arrive on {delivery.day}, which has another version of its name."
            return Finding("second_file", message, file=was.name)
    rows_count = not blocked(v for v in judged.verdicts if v.gate == "rejected")
    return next(evidence.questions(rows_count=rows_count), None)


def _would_remove(standing: Standing) -> dict[date, int]:
    own = Counter({s.day: sum(s.rows.values()) for s in standing.around.own if s.current})
    lost = own - standing.comes.rows if own.total() > standing.comes.rows.total() else Counter()
    return dict(standing.covered.rows + lost)


def _held_back(
    feed: Feed,
    was: Delivery,
    judged: Judged,
    standing: Standing,
    outcome: Outcome,
    findings: Sequence[Finding],
) -> Decision:
    """Its rows show in `ham`, unless a later reading does."""
    delivery, around = standing.delivery, standing.around
    later = [slot for slot, other in around.failed if other.follows(delivery)]
    if was.has_passed:
        decided = keeping_rows(was, outcome, findings)
        places = {s.day: s.windows for s in around.own if s.current and delivery.span == was.span}
    else:
        erased = "The file holds rows of an erased person; `erase --unloaded` deletes it."
        remark = erased if judged.reading.holds_erased else None
        counts = judged.counts | {"rows_loaded": None}
        decided = recorded(feed, delivery, State.QUARANTINED, outcome, findings, remark, **counts)
        ids = {other.id for other in around.rivals if other.follows(delivery)}
        later += [slot for slot in around.slots if slot.delivery in ids]
        places = {day: with_cover(delivery, yields_to=None).reach(day) for day in delivery.days}
    free = {
        day: windows
        for day, windows in places.items()
        if not any(slot.day == day and common(slot.windows, windows) for slot in later)
    }
    come = tuple(_slots(feed, judged, standing, free))
    leave = (*(slot for slot in around.own if not slot.current), *_outdated(standing, come))
    return Decision(decided, tuple(findings), come, leave=leave)


def _slots(
    feed: Feed, judged: Judged, standing: Standing, failed: dict[date, Windows] | None = None
) -> Iterator[Slot]:
    """Rows with no usable day stand on the first."""
    delivery, around, tables = standing.delivery, standing.around, judged.reading.tables
    gone = around.closed - {slot.day for slot in around.own}
    places = standing.layout.own if failed is None else failed
    for at, day in enumerate(day for day in places if day not in gone):
        good = {name: rows.good[day] for name, rows in tables.items()}
        raw = {name: rows.raw[day] + rows.raw[None] * (at == 0) for name, rows in tables.items()}
        place = feed.name, day, delivery.part, delivery.id
        if failed is None:
            good = {name: standing.comes.by_slot[day, delivery.id, name] for name in tables}
        slot = Slot(*place, failed is None, raw, good, places[day])
        looked_up = judged.reading.looked_up.on(day)
        yield replace(slot, rules=feed.rules, looked_up=looked_up) if slot.current else slot


def _cut(slot: Slot, lost: Windows, standing: Standing) -> Cut:
    gone = {name: standing.covered.by_slot[slot.day, slot.delivery, name] for name in slot.rows}
    rows = {name: count - gone[name] for name, count in slot.rows.items()}
    left = without(slot.windows, lost)
    return Cut(slot, sum(gone.values()), replace(slot, windows=left, rows=rows) if left else None)


def _outdated(standing: Standing, come: Sequence[Slot]) -> Iterator[Slot]:
    """The earlier failed readings whose place in `ham` it takes."""
    delivery, windows = standing.delivery, {slot.day: slot.windows for slot in come}
    for slot, other in standing.around.failed:
        overlaps = other.span == delivery.span or common(slot.windows, windows.get(slot.day, ()))
        if delivery.follows(other) and slot.day in windows and overlaps:
            yield slot


def _replaced(standing: Standing) -> Iterator[Delivery]:
    """One of another part names it even if it has no rows left, so that none of them return."""
    delivery, cut = standing.delivery, {slot.delivery for slot, _ in standing.layout.cuts}
    for other in standing.around.rivals:
        whole = other.id in standing.superseded
        if delivery.follows(other) and (whole or other.id in cut or other.part != delivery.part):
            under = (*other.cover.wholly_under, *[delivery.id] * whole)
            named = tuple(sorted({*other.replaced_by, delivery.id}))
            yield replace(with_cover(other, wholly_under=under), replaced_by=named)
