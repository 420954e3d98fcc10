"""The gates: each judges one table of a delivery as a whole, and speaks only if it fails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from inbox_assets.config.feed import Feed
from inbox_assets.config.gates import ChangeGate, RejectedGate, RowsGate, ShrinkGate
from inbox_assets.loading import schemas, totals
from inbox_assets.loading.engine import BadExpression, Engine, Rows
from inbox_assets.loading.past import Past
from inbox_assets.loading.reading import Reading
from inbox_assets.loading.summary import blaming, is_personal
from inbox_assets.loading.table_pass import TablePass, days_of
from inbox_assets.model import Finding, Severity, Verdict, counted


@dataclass(frozen=True)
class Context:
    """What a delivery is compared with."""

    past: Past | None = None
    replaced: Mapping[date, Mapping[str, int]] = field(default_factory=dict)
    """The rows that it would replace, by day and table."""
    knows_day: bool = True
    may_wait: bool = False
    """Whether another delivery of its part is still to be loaded."""


class NotYet(Exception):
    """It does not continue the statement before it, and the one in between may still be waiting."""


def row_count(rows: int, gate: RowsGate) -> str | None:
    if gate.min is not None and rows < gate.min:
        return f"It has {counted(rows, 'row')}, and `gates.rows` asks for {gate.min:,} or more."
    if gate.max is not None and rows > gate.max:
        return f"It has {counted(rows, 'row')}, and `gates.rows` allows {gate.max:,} at most."
    return None


def rejected_count(rejected: int, rows: int, gate: RejectedGate) -> str | None:
    if rejected <= gate.max.of(rows):
        return None
    verb = "was" if rejected == 1 else "were"
    return (
        f"{rejected:,} of {counted(rows, 'row')} {verb} rejected, and `gates.rejected` allows "
        f"{gate.max}."
    )


def shrinkage(before: int, after: int, gate: ShrinkGate) -> str | None:
    if before - after <= gate.max.of(before):
        return None
    return (
        f"It has {counted(after, 'row')} and would replace {before:,}, while `gates.shrink` allows "
        f"a loss of {gate.max}. If it holds only the changed rows, ask for the whole file."
    )


def movement(before: Decimal, after: Decimal, since: date, gate: ChangeGate) -> str | None:
    """A move from zero has no size as a share, so it passes."""
    if not before:
        return None
    share = (after - before) / abs(before)
    verb, limit = ("fell", gate.drop) if share < 0 else ("rose", gate.rise)
    if limit is None or abs(share) <= limit:
        return None
    return (
        f"`{gate.of}` {verb} by {abs(share):.1%} since {since}, and `gates.change` allows "
        f"{(limit * 100).normalize():f}%."
    )


def measure_query(gate: ChangeGate) -> str:
    return f"select coalesce(({gate.of}), 0) as value, count(*) from rows"


def number(result: pa.Table) -> Decimal:
    value = result["value"][0].as_py()
    if not isinstance(value, int | float | Decimal):
        raise BadExpression("it must give a number")
    return Decimal(str(value)) if value == value else Decimal(0)


class Gatekeeper:
    """Serves one feed. Making it tries the feed's expressions on no rows."""

    def __init__(self, feed: Feed, engine: Engine) -> None:
        self._feed, self._engine = feed, engine
        self._equations: dict[str, list[totals.Equation]] = {}
        for name, table in feed.tables.items():
            empty = schemas.temiz(table).empty_table()
            for gate in table.gates.change:
                with blaming(feed, name, "gates", "change"):
                    number(engine.query(measure_query(gate), rows=empty))
            for text in table.gates.totals.equations if table.gates.totals else ():
                with blaming(feed, name, "gates", "totals"):
                    equation = totals.parse(
                        engine,
                        text,
                        table.names,
                        feed.field_columns,
                        personal=is_personal(engine, table, text),
                    )
                    engine.query(equation.query, dict.fromkeys(equation.fields), rows=empty)
                self._equations.setdefault(name, []).append(equation)

    @property
    def looks_back(self) -> bool:
        return any(e.looks_back for equations in self._equations.values() for e in equations)

    def judge(self, reading: Reading, context: Context) -> list[Verdict]:
        """The gates that fail."""
        verdicts = [
            Verdict(gate, False, message, severity, name)
            for name, rows in reading.tables.items()
            for gate, message, severity in self._table(reading, rows, context)
            if message
        ]
        if reading.field_faults:
            name = next(iter(self._equations), None)
            gate, name = (
                ("schema", next(iter(reading.tables))) if name is None else ("totals", name)
            )
            message = " ".join(_without_file(fault) for fault in reading.field_faults)
            verdicts.insert(0, Verdict(gate, False, message, table=name))
        return verdicts

    def _table(
        self, reading: Reading, rows: TablePass, context: Context
    ) -> Iterator[tuple[str, str | None, Severity]]:
        gates, name = rows.table.gates, rows.name
        yield "rows", row_count(rows.rows_read, gates.rows), gates.rows.severity
        rejected = rejected_count(rows.rows_rejected, rows.rows_read, gates.rejected)
        yield "rejected", rejected, gates.rejected.severity
        # Where too many rows are rejected, the gates that add up good rows would only echo it.
        echo = bool(rejected) and gates.rejected.severity == "error"
        if context.replaced:
            before = sum(tables.get(name, 0) for tables in context.replaced.values())
            after = sum(
                reading.on(day, rows.raw if echo else rows.good) for day in context.replaced
            )
            yield "shrink", shrinkage(before, after, gates.shrink), gates.shrink.severity
        if gates.day and context.knows_day:
            yield "day", self._day(reading, rows, gates.day.column), gates.day.severity
        if echo:
            return
        for gate in gates.change if context.past else ():
            with blaming(self._feed, name, "gates", "change"):
                yield "change", self._change(reading, rows, gate, context), gate.severity
        if gates.totals and not reading.field_faults:
            with blaming(self._feed, name, "gates", "totals"):
                yield "totals", self._totals(reading, rows, context), gates.totals.severity

    def _day(self, reading: Reading, rows: TablePass, column: str) -> str | None:
        count, first = 0, None
        for batch in rows.temiz.batches([column, "_day", "_line"]):
            other = pc.not_equal(days_of(batch.column(0), self._feed.timezone), batch.column(1))
            lines = batch.column(2).filter(other)
            count, first = count + len(lines), first or (lines[0].as_py() if len(lines) else None)
        if not count:
            return None
        return (
            f'In {counted(count, "row")}, first on line {first}, "{column}" is not the delivery\'s '
            f"day, {reading.origin.day}. The file may carry the wrong day in its name."
        )

    def _change(
        self, reading: Reading, rows: TablePass, gate: ChangeGate, context: Context
    ) -> str | None:
        assert context.past
        days, query, part = reading.days, measure_query(gate), reading.origin.part
        since, stored = context.past.rows_before(rows.name, part, days[0]) or (days[0], None)
        before = self._over(query, stored, part, since) if stored else None
        for day in days:
            if len(days) > 1 and not rows.good[day]:
                continue
            after = self._over(query, rows.temiz, part, day)
            if before is not None and (message := movement(before, after, since, gate)):
                return message
            since, before = day, after
        return None

    def _over(self, query: str, rows: Rows, part: str, day: date) -> Decimal:
        text = f"{query} where _part::varchar = $part and _day = $day"
        return number(self._engine.query(text, {"part": part, "day": day}, rows=rows))

    def _totals(self, reading: Reading, rows: TablePass, context: Context) -> str | None:
        previous = None
        if context.past and self.looks_back:
            previous = context.past.fields_before(reading.origin.part, reading.days[0])
        source: Rows = rows.temiz
        if rows.erased_rows:
            source = [rows.temiz, pa.Table.from_batches(rows.erased_rows)]
        faults, breaks_chain = [], False
        for equation in self._equations[rows.name]:
            if fault := equation.fault(self._engine, source, reading.fields, previous):
                faults.append(fault)
                breaks_chain |= equation.looks_back
        if faults and rows.rows_rejected:
            faults.append(f"The totals leave out {counted(rows.rows_rejected, 'rejected row')}.")
        if breaks_chain and context.may_wait:
            raise NotYet
        if breaks_chain:
            faults.append("If an earlier file has not come yet, replay this one after it.")
        return " ".join(faults) or None


def _without_file(finding: Finding) -> str:
    return str(replace(finding, file=None))
