"""The fields that expressions read. One that stands below the rows costs a second reading."""

from collections.abc import Collection, Mapping

import pyarrow as pa

from inbox_assets.config.feed import Feed
from inbox_assets.config.table import Table
from inbox_assets.formats.contract import Notes
from inbox_assets.reading.erased import Erased
from inbox_assets.reading.fields import Texts, type_fields
from inbox_assets.reading.table_pass import Around
from inbox_assets.values.arrow_types import arrow_type
from inbox_assets.values.typer import Typer

_Known = tuple[dict[str, pa.Scalar], set[str]]
"""Their values, and those of them that name an erased person."""


class GivenFields:
    """Serves one delivery. `outside` are the fields that are known without reading it."""

    def __init__(
        self,
        feed: Feed,
        read: Collection[str],
        erased: Erased,
        outside: Texts,
        control: Mapping[str, str],
    ) -> None:
        self._feed, self._read, self._erased = feed, read, erased
        self.outside, self.control = outside, control
        self._columns = [column for column in feed.field_columns if f"fields.{column.name}" in read]
        self._assumed: list[_Known] = []
        self._final: _Known | None = None

    @property
    def were_wrong(self) -> bool:
        return any(assumed != self._final for assumed in self._assumed)

    def around(self, table: Table, earlier: Texts, notes: Notes, typer: Typer) -> Around:
        """By what the reader has seen when it gives its first rows."""
        if not (known := self._final):
            self._assumed.append(known := self._typed(self.outside | notes.fields | earlier, typer))
        sheet = {"_sheet": pa.scalar(notes.detected.get("sheet"), pa.string())}
        values = known[0] | (sheet if "_sheet" in self._read else {})
        return Around(values, table.derived_from((), known[1]))

    def settle(self, texts: Texts, typer: Typer) -> None:
        self._final = self._typed(texts, typer)

    def _typed(self, texts: Texts, typer: Typer) -> _Known:
        if not self._columns:
            return {}, set()
        values, _ = type_fields(self._feed, texts, typer, self.control)
        return (
            {f"fields.{c.name}": pa.scalar(values[c.name], arrow_type(c)) for c in self._columns},
            erased_fields(self._feed, self._erased, texts) & {c.name for c in self._columns},
        )


def erased_fields(feed: Feed, erased: Erased, texts: Texts) -> set[str]:
    names = (column.name for column in feed.field_columns if erased and column.type == "text")
    return {name for name in names if any(erased.in_line(f.text) for f in texts.get(name, ()))}
