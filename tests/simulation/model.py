"""What the tables must hold, worked out row by row from the manual. It imports nothing of ours."""

import math
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tests.simulation.story import BAD, CODES, START, File, Row


@dataclass(eq=False)
class Delivery:
    id: int
    file: File
    arrived: datetime
    imported: int = 0
    """Which `import` brought it."""
    given_day: date | None = None
    state: str = "open"
    why: str = ""
    part: str = ""
    accepted: bool = False
    settled: bool = False
    """Held back, and no longer a matter for a person."""
    beneath: bool = False
    yields_to: "Delivery | None" = None
    versions: set = field(default_factory=set)
    """Those of other parts that count as its later versions."""
    wholly: set = field(default_factory=set)
    """Those that cover all of it."""
    pruned: set = field(default_factory=set)
    replaced: int = 0
    thin: bool = False
    """It has loaded on evidence that deserves a warning."""
    bad: set = field(default_factory=set)
    """The rows that were rejected when it was last built."""
    factor: int = 0

    @property
    def rows(self):
        return [Row._make(row) for row in self.file.rows]


class Model:
    def __init__(self, feed):
        self.feed, self.deliveries, self.erased = feed, {}, set()
        self.unknown_code = 0

    def bad(self, d):
        """Under the feed file and the list of codes as they are now."""
        feed = self.feed
        return {
            row
            for row in d.rows
            if row.amount == BAD
            or (feed.rule and row.amount % feed.rule == 0)
            or (feed.lookup and row.id % CODES == self.unknown_code)
        }

    def build(self, d):
        d.bad, d.factor = self.bad(d), self.feed.factor

    def day(self, d, row=None):
        feed = self.feed
        if feed.days == "name":
            one, other = int(d.file.day[:2]), int(d.file.day[2:])
            return date(START.year, *((other, one) if feed.swapped else (one, other)))
        if feed.days == "arrival":
            return d.given_day or d.arrived.astimezone(ZoneInfo(feed.zone)).date()
        return row.moment.astimezone(ZoneInfo("UTC" if feed.days == "date" else feed.zone)).date()

    def tick(self, d, row=None):
        """The unit in which a delivery covers: an instant, or a day."""
        return row.moment if self.feed.days == "timestamp" else self.day(d, row)

    def span(self, d, unit=None):
        ticks = [(unit or self.tick)(d, row) for row in (d.rows if self.feed.by_rows else [None])]
        return min(ticks), max(ticks)

    def days(self, d):
        return self.span(d, self.day)

    def part(self, d):
        feed = self.feed
        if feed.parts:
            return d.file.part
        if feed.second == "add" or (feed.days == "arrival" and not feed.second):
            return d.file.day * (feed.days == "name") + d.file.stem.lower().replace("ı", "i")
        return ""

    def later(self, one, other):
        if self.feed.versions:
            return (one.file.version, one.id) > (other.file.version, other.id)
        if one.beneath and other.beneath:
            return (self.days(one)[1], one.id) > (self.days(other)[1], other.id)
        return (not one.beneath, one.id) > (not other.beneath, other.id)

    @property
    def loaded(self):
        return [d for d in self.deliveries.values() if d.state == "finished"]

    def covers(self, d, tick):
        first, last = self.span(d)
        yields = d.yields_to and d.yields_to.state == "finished"
        return first <= tick <= last and not (yields and tick == first)

    def replacers(self, d, row):
        return [
            e
            for e in self.loaded
            if (e.part == d.part or e in d.versions)
            and self.later(e, d)
            and (e in d.wholly or self.covers(e, self.tick(d, row)))
        ]

    def good(self, d):
        return [row for row in d.rows if row not in d.bad and row.who not in self.erased]

    def shows(self, d, row=None):
        return (
            self.covers(d, self.tick(d, row))
            and self.day(d, row) not in d.pruned
            and not self.replacers(d, row)
        )

    def standing(self):
        return [(d, row) for d in self.loaded for row in self.good(d) if self.shows(d, row)]

    def decide(self, d, now):
        d.part, d.why, d.thin, d.beneath, d.yields_to = self.part(d), "", False, False, None
        self.build(d)
        rivals = [e for e in self.loaded if d.part in (e.part, self.part(e))]
        if not d.accepted and (repeat := self._repeat(d, rivals)):
            d.state, d.settled = "skipped", repeat == "harmless"
            return
        before = [(e, row) for e, row in self.standing() if e in rivals]
        met = [e for e in rivals if self._meets(d, e)]
        doubts = [e for e in met if self._order_is_unknown(d, e, now)]
        if self.feed.by_rows and doubts and all(self.days(e)[1] != self.days(d)[1] for e in doubts):
            d.beneath, doubts = any(self.days(e)[1] > self.days(d)[1] for e in doubts), []
        d.yields_to = self._cut_into(d, before)
        whole = [e for e in rivals if self._is_same_stretch(d, e, before)]
        covered = [
            (e, row)
            for e, row in before
            if self.later(d, e) and (e in whole or self.covers(d, self.tick(e, row)))
        ]
        why = (
            (self._fails_a_gate(d, covered) and "for a gate")
            or (any(self.later(d, e) for e in doubts) and "as perhaps older")
            or (self.feed.by_rows and self._lacks_evidence(d, before, covered, rivals, whole))
            or (not self.feed.by_rows and self._has_another_name(d, met) and "for its name")
        )
        if why and not d.accepted:
            d.state, d.why = "quarantined", why
            return
        d.state, d.replaced = "finished", len(covered)
        d.why = "over others" if covered else ""
        for e in rivals:
            old, new = (e, d) if self.later(d, e) else (d, e)
            old.versions |= {new} if self._overlap(d, e) else set()
            old.wholly |= {new} if e in whole else set()

    def _repeat(self, d, rivals):
        twins = [e for e in self.loaded if e.file.content(self.feed) == d.file.content(self.feed)]
        own = [e for e in twins if e in rivals and self.days(e) == self.days(d)]
        if own:
            newer = self.feed.versions and all(d.file.version > e.file.version for e in own)
            return None if newer else "harmless"
        for e in twins:
            if e.rows and any(self.shows(e, row) for row in e.rows):
                by_name = self.part(d) and not self.feed.parts
                return "harmless" if by_name and self.days(e) == self.days(d) else "missing"
        return None

    def _overlap(self, one, other):
        (first, last), (start, end) = self.days(one), self.days(other)
        return first <= end and start <= last

    def _meets(self, d, e):
        if not self.feed.by_rows:
            return self._overlap(d, e) and self.shows(e)
        first, last = self.span(d)
        start, end = self.span(e)
        return self.days(d) == self.days(e) or (first <= end and start <= last)

    def _order_is_unknown(self, d, e, now):
        if self.feed.versions:
            return False
        return (d.imported and d.imported != e.imported) or (
            d.id > e.id and d.arrived < e.arrived <= now
        )

    def _has_another_name(self, d, met):
        if self.feed.parts:
            return False
        if self.part(d):
            return any(d.file.stem != e.file.stem for e in met)
        asks = not (self.feed.second or self.feed.versions)
        return asks and any(d.file.stem.casefold() != e.file.stem.casefold() for e in met)

    def _at_first(self, d, before):
        """Its own rows of its first day or instant, and those that stand there."""
        first = self.span(d)[0]
        there = [(e, row) for e, row in before if self.tick(e, row) == first and self.later(d, e)]
        own = {self._cells(row) for row in self.good(d) if self.tick(d, row) == first}
        return own, {self._cells(row) for _, row in there}, there[0][0] if there else None

    def _cut_into(self, d, before):
        if not self.feed.by_rows:
            return None
        (own, there, e), (first, last) = self._at_first(d, before), self.span(d)
        cuts = own and own < there and self.span(e)[0] < first < last and self.span(e)[1] <= last
        return e if cuts else None

    def _is_same_stretch(self, d, e, before):
        if self.feed.days != "timestamp" or self.days(d) != self.days(e):
            return False
        old, new = (e, d) if self.later(d, e) else (d, e)
        (first, last), (start, end) = self.span(old), self.span(new)
        if not first < start <= last < end:
            return d.yields_to is not e
        own, there, _ = self._at_first(d, before)
        return new is d and not (own and own <= there)

    def _cells(self, row):
        return row._replace(booked=row.booked[:5]) if self.feed.days == "date" else row

    def _back(self, rows, among, *, whole=False):
        cells, ids = {self._cells(row) for row in among}, {row.id for row in among}
        by_key = self.feed.key and not whole
        return [row for row in rows if self._cells(row) in cells or (by_key and row.id in ids)]

    def _lacks_evidence(self, d, before, covered, rivals, whole):
        feed, (first, last) = self.feed, self.days(d)
        said = feed.versions or feed.second == "replace"
        later = [e for e in rivals if self.later(e, d)]
        own = [row for row in self.good(d) if self.covers(d, self.tick(d, row))]
        hidden = [
            row
            for row in own
            if any(e in whole or self.covers(e, self.tick(d, row)) for e in later)
        ]
        own = [row for row in own if row not in hidden]

        def resends(others):
            return others and all(
                e.file.name(feed) == d.file.name(feed) and self.days(e) == (first, last)
                for e in others
            )

        above = [(e, r) for e, r in before if e in later and first <= self.day(e, r) <= last]
        found = self._back(hidden, [row for _, row in above])
        if 2 * len(found) < len(hidden) and not said and not resends({e for e, _ in above}):
            return "as no older version"
        if not covered:
            return False
        going = [row for _, row in covered]
        had = Counter(self.day(e, row) for e, row in before if first <= self.day(e, row) <= last)
        goes = Counter(self.day(d, row) for row in going)
        left = had - goes + Counter(self.day(d, row) for row in own)
        back = Counter(self.day(d, row) for row in self._back(going, self.good(d)))
        gutted = [day for day in goes if not back[day] and 2 * left[day] < had[day]]
        known_days = any(self.days(e) == (first, last) for e, _ in covered)
        if first < last and not known_days and (min(had) in gutted or len(gutted) > 3):
            return "for a stray date"
        if said:
            return False
        fewer = any(left[day] < had[day] for day in goes)
        d.thin = fewer or not self._back(going, self.good(d), whole=True)
        corrects = 2 * back.total() >= len(going) or resends({e for e, _ in covered})
        return not corrects and "as no correction"

    def _fails_a_gate(self, d, covered):
        feed = self.feed
        days = [self.day(e, row) for e, row in covered]
        for table in feed.table_names:
            rows = [r for r in d.rows if feed.table_of(r) == table and r.who not in self.erased]
            if sum(row in d.bad for row in rows) > feed.allowance:
                return True
            goes = sum(feed.table_of(row) == table for _, row in covered)
            comes = sum(
                row not in d.bad and min(days) <= self.day(d, row) <= max(days)
                for row in (rows if goes else ())
            )
            if comes < math.ceil(goes / 2):
                return True
        return False

    def is_made_good(self, d):
        """Whether later deliveries stand for all that a held one has."""
        later = [e for e in self.loaded if d.part in (e.part, self.part(e)) and self.later(e, d)]
        resent = any(
            e.file.stem == d.file.stem and self.days(e)[1] == self.days(d)[1] for e in later
        )
        return (resent and self.feed.by_rows) or all(
            any(self.days(e) == self.days(d) or self.covers(e, self.tick(d, row)) for e in later)
            for row in (d.rows if self.feed.by_rows else [None])
        )
