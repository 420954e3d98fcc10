"""One table of a feed: its columns, key, gates and summary."""

from collections.abc import Iterator

from pydantic import Field

from inbox_assets.config.base import KeyProblem, Many, Regex, Section, fold
from inbox_assets.config.columns import Column
from inbox_assets.config.gates import Gates, Summary


class Table(Section):
    columns: tuple[Column, ...] = Field(min_length=1)
    key: Many[str] = ()
    gates: Gates = Field(default_factory=Gates)
    summary: Summary = Field(default_factory=Summary)

    # Where the table is, in a delivery that holds several.
    member: Regex | None = None
    sheet: str | None = None
    record: str | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def problems(self) -> Iterator[KeyProblem]:
        owners: dict[str, int] = {}
        for index, column in enumerate(self.columns):
            for name in (column.name, *column.aliases):
                # Symbols tell `Rate %` from `Rate #`, so only case and spacing make a clash here.
                owner = owners.setdefault("".join(name.casefold().split()), index)
                if owner != index:
                    other = self.columns[owner].name
                    yield KeyProblem(f'"{name}" already names column "{other}"', "columns", index)
        for index, name in enumerate(self.key):
            yield from self._unknown(name, "key", index, also=("_part", "_day"))
        if self.key and not set(self.key) & set(self.names):
            yield KeyProblem("needs at least one declared column", "key")
        for index, name in enumerate(self.summary.by):
            yield from self._unknown(name, "summary", "by", index, also=("_part",))
        taken = [name.casefold() for name in self.summary.by]
        for name in self.summary.measures:
            if name.startswith("_") or name.casefold() in taken:
                reason = "needs a name of its own, and one that does not start with _"
                yield KeyProblem(reason, "summary", "measures", name)
            taken.append(name.casefold())
        if self.gates.day:
            yield from self.not_a_day(self.gates.day.column, "gates", "day")

    def not_a_day(self, name: str, *path: str) -> Iterator[KeyProblem]:
        yield from self._unknown(name, *path)
        if name in self.names and self.column(name).type not in ("date", "timestamp"):
            yield KeyProblem(f'column "{name}" must be of type date or timestamp', *path)

    def _unknown(
        self, name: str, *path: str | int, also: tuple[str, ...] = ()
    ) -> Iterator[KeyProblem]:
        if name not in self.names and name not in also:
            near = [known for known in self.names if fold(known) == fold(name)] or self.names
            yield KeyProblem(f'"{name}" is not a declared column; use {", ".join(near)}', *path)
