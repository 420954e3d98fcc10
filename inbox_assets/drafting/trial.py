"""Read a sample under the draft, as a load will, and report what would not get through."""

from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from inbox_assets.config.feed import Feed
from inbox_assets.corrections.dry_run import dry_reader
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.reader import read
from inbox_assets.reading.findings import examples, reject_finding
from inbox_assets.reading.reader import Piece
from inbox_assets.reading.schemas import Origin


@dataclass(frozen=True)
class Trial:
    rows: int = 0
    rejected: tuple[tuple[Finding, int], ...] = ()
    """The first fault of each kind, and how many there are."""
    refusal: Finding | None = None


def try_sample(feed: Feed, table: str, path: Path) -> Trial:
    with dry_reader(feed, None, date.max) as reader:
        try:
            pieces = {table: [Piece("", partial(read, path))]}
            rows = reader.read(Origin(feed.start, "", 0, ""), pieces, {}, {}).tables[table]
        except BadFile as error:
            return Trial(refusal=error.finding)
        shown, counts = examples(rows.rejects)
    first = {(row["code"], row["column_name"]): reject_finding(row, "error") for row in shown[::-1]}
    return Trial(rows.rows_read, tuple((first[kind], count) for kind, count in counts.items()))
