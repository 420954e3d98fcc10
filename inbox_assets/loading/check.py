"""`check`: read and judge a file as a load would, and change nothing."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from inbox_assets.clock import Clock
from inbox_assets.config.feed import Feed
from inbox_assets.errors import BadFile
from inbox_assets.intake import naming
from inbox_assets.loading.engine import Engine
from inbox_assets.loading.erased import Erased
from inbox_assets.loading.findings import findings_of
from inbox_assets.loading.gates import Context, Gatekeeper
from inbox_assets.loading.past import Past
from inbox_assets.loading.reading import Reader, Reading
from inbox_assets.loading.schemas import Origin
from inbox_assets.model import Finding, Report, blocked, printable
from inbox_assets.warehouse import sql

if TYPE_CHECKING:
    from inbox_assets.inbox import Inbox

OnRows = Callable[[str, pa.RecordBatch], None]


@contextmanager
def dry_reader(feed: Feed, inbox: "Inbox | None", today: date) -> Iterator[Reader]:
    """A reader whose spools are outside the home, and gone afterwards."""
    with tempfile.TemporaryDirectory(prefix="inbox-assets-") as scratch:
        engine = Engine(sql.connect, feed.timezone, Path(scratch))
        yield Reader(feed, Path(scratch), today, engine, Erased.of(inbox, feed) if inbox else None)


def check_file(
    feed: Feed,
    path: Path,
    *,
    inbox: "Inbox | None" = None,
    on_rows: OnRows | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Report:
    """With `inbox`, it is also compared with what is loaded. `on_rows` gets the good rows."""
    now, name = (inbox.clock if inbox else Clock()).now(), printable(path.name)
    identity, notes = _identify(feed, path, now)
    today = feed.day_of(now)
    origin = Origin(identity.day if identity else today, identity.part if identity else "", 0, name)
    metadata: dict[str, Any] = {"feed": feed.name, "file": name}
    with dry_reader(feed, inbox, today) as reader:
        gatekeeper = Gatekeeper(feed, reader.engine)
        reader.on_progress = on_progress or reader.on_progress
        try:
            reading = reader.read_files(origin, [path, *_companion(feed, path)])
        except BadFile as error:
            return Report("INVALID", (error.finding, *notes), metadata)
        context = Context(knows_day=identity is not None)
        if inbox and identity:
            context = _context(inbox, feed, reading)
        verdicts = gatekeeper.judge(reading, context)
        findings = (*findings_of(reading, verdicts), *notes)
        if on_rows:
            for table, rows in reading.tables.items():
                for batch in rows.temiz.batches(rows.table.names):
                    on_rows(table, batch)
    if identity:
        metadata |= {"day": str(reading.days[0]), "part": identity.part}
    first = next(iter(reading.formats[next(iter(feed.tables))].values()))
    metadata |= reading.counts | {"format": first["detected"]}
    return Report("INVALID" if blocked(verdicts) else "VALID", findings, metadata)


def _identify(
    feed: Feed, path: Path, now: datetime
) -> tuple[naming.Identity | None, list[Finding]]:
    steps = path.absolute().parts
    tails = ("/".join(steps[-depth:]) for depth in range(1, len(steps)))
    try:
        identity = naming.identify(
            feed, next((tail for tail in tails if naming.match(feed, tail)), path.name), now
        )
        naming.check_day(feed, identity.day, now)
    except naming.NotClaimable as why:
        message = f"Under this name it would stay in the inbox. {why}"
        return None, [Finding(why.code, message, "warn", printable(path.name))]
    return identity, []


def _companion(feed: Feed, path: Path) -> list[Path]:
    if not (companion := feed.files.companion):
        return []
    found = naming.match(feed, path.name)
    wanted = naming.fold_part(companion.name_for(path.name, found.groupdict("") if found else {}))
    return [other for other in path.parent.iterdir() if naming.fold_part(other.name) == wanted][:1]


def _context(inbox: "Inbox", feed: Feed, reading: Reading) -> Context:
    slots = inbox.ledger.slots(feed.name, reading.days[0], reading.days[-1])
    replaced = {s.day: s.rows for s in slots if s.part == reading.origin.part and s.current}
    return Context(Past(inbox, feed), replaced)
