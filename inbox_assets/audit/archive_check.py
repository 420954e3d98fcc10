"""`check --archive`: try a feed file on every kept delivery, and touch nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from inbox_assets.config.feed import Feed, layer_name
from inbox_assets.errors import BadFile
from inbox_assets.inbox import Inbox
from inbox_assets.ledger.records import Delivery
from inbox_assets.loading.check import dry_reader
from inbox_assets.loading.decide import accepted
from inbox_assets.loading.engine import BadExpression
from inbox_assets.loading.findings import findings_of, reason
from inbox_assets.loading.gates import Context, Gatekeeper
from inbox_assets.loading.past import Past
from inbox_assets.loading.reading import Reader, Reading
from inbox_assets.loading.rebuild import archived
from inbox_assets.loading.schemas import Origin
from inbox_assets.model import State, blocked, counted
from inbox_assets.warehouse import sql


@dataclass(frozen=True)
class Trial:
    delivery: Delivery
    result: str
    """`same`, `changes`, `now_fails`, `now_passes`, `still_fails` or `not_kept`."""
    detail: str = ""


def check_archive(inbox: Inbox, feed: Feed) -> Iterator[Trial]:
    decided = (State.FINISHED, State.QUARANTINED)
    deliveries = [
        d for d in inbox.ledger.of_feed(feed.name) if d.state in decided and d.naming != "manifest"
    ]
    with dry_reader(feed, inbox, feed.day_of(inbox.clock.now())) as reader:
        gatekeeper = Gatekeeper(feed, reader.engine)
        for done, delivery in enumerate(deliveries, 1):
            yield _try(inbox, reader, gatekeeper, delivery)
            inbox.progress.update("Checking the archive", done, len(deliveries))


def _try(inbox: Inbox, reader: Reader, gatekeeper: Gatekeeper, delivery: Delivery) -> Trial:
    if not (paths := archived(inbox, delivery)):
        return Trial(delivery, "not_kept")
    failure = "now_fails" if delivery.state == State.FINISHED else "still_fails"
    try:
        reading = reader.read_files(Origin.of(delivery), paths)
    except BadFile as error:
        return Trial(delivery, failure, reason([error.finding]) or "")
    try:
        slots = inbox.ledger.slots(delivery.feed, reading.days[0], reading.days[-1])
        rivals = [
            s for s in slots if s.part == delivery.part and s.current and s.current < delivery.id
        ]
        context = Context(Past(inbox, reader.feed), {slot.day: slot.rows for slot in rivals})
        verdicts = accepted(gatekeeper.judge(reading, context), delivery)
        if blocked(verdicts):
            return Trial(delivery, failure, reason(findings_of(reading, verdicts)) or "")
        if delivery.state == State.QUARANTINED:
            return Trial(delivery, "now_passes")
        changes = " ".join(_changes(inbox, reader, delivery, reading))
        return Trial(delivery, "changes" if changes else "same", changes)
    finally:
        reading.discard()


def _changes(inbox: Inbox, reader: Reader, delivery: Delivery, reading: Reading) -> Iterator[str]:
    if (loaded := reading.counts["rows_loaded"]) != delivery.rows_loaded:
        yield f"It would load {counted(loaded, 'row')}, not {delivery.rows_loaded:,}."
    days = [slot.day for slot in inbox.ledger.slots_of(delivery.id)]
    for name, rows in reading.tables.items() if days else ():
        table = inbox.store.table(delivery.feed, layer_name(name, "temiz"))
        files = [table.file(day) for day in days if table.file(day).exists()]
        for column in rows.table.names if files else ():
            before = sql.name(column) if column in table.schema().names else "null"
            own = "where _delivery = $id and list_contains($days, _day)"
            query = (
                f"select count(*) from (select _file::varchar, _line, {before} from old {own} "
                f"except all select _file::varchar, _line, {sql.name(column)} from new {own})"
            )
            try:
                values = {"id": delivery.id, "days": days}
                result = reader.engine.query(query, values, old=files, new=rows.temiz)
            except BadExpression:
                yield f'"{column}" would change its type.'
                continue
            if count := result.column(0)[0].as_py():
                yield f'"{column}" would change in {counted(count, "row")}.'
