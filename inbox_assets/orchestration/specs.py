"""What the lineage shows of a feed: descriptions, columns, column lineage and checks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import dagster as dg

from inbox_assets.config.columns import Column
from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.config.table import Table
from inbox_assets.orchestration.names import Names, daily
from inbox_assets.sources.connect import describe

_ORIGIN = {
    "_day": ("date", "The business day."),
    "_part": ("text", "The part of the day."),
    "_delivery": ("integer", "The delivery, as in inbox.files."),
    "_file": ("text", "The file's name."),
    "_line": ("integer", "The line that an editor or spreadsheet shows."),
}
GATES = {
    "schema": "The file can be read, has every declared column, and it is clear what it replaces.",
    "rows": "The number of rows is within bounds.",
    "rejected": "No more rows are rejected than allowed.",
    "shrink": "A correction brings back enough of the rows that it replaces.",
    "change": "A measure has not moved too far from the last loaded day.",
    "day": "Every row is of the delivery's day.",
    "totals": "The stated equations hold.",
    "query": "The query runs.",
}


def inbox_spec(names: Names, feed: Feed) -> dg.AssetSpec:
    source = describe(feed.source, feed.root, feed.name).removeprefix(f"{feed.root}/")
    return dg.AssetSpec(
        names.front(feed.name),
        group_name=names.group(feed.name),
        owners=feed.owners,
        tags=feed.tags,
        description=feed.description or f"Arrived: the files in `{source}`.",
        kinds={feed.source.type},
        metadata={"source": source, "pattern": feed.files.pattern, "feed_file": feed.file.label},
    )


def asset_specs(names: Names, feed: Feed) -> Iterator[dg.AssetSpec]:
    partitions = daily(feed.start, feed.timezone)
    origin = [dg.TableColumn(name, *about) for name, about in _ORIGIN.items()]
    for name, table in feed.tables.items():
        ham, temiz = (
            names.layer(feed.name, name, Layer.HAM),
            names.layer(feed.name, name, Layer.TEMIZ),
        )
        extra = dg.TableColumn("_extra", "map", "The undeclared columns.")
        by = f", by {', '.join(table.summary.by)}" if table.summary.by else ""
        layers: dict[Layer, tuple[Any, ...]] = {
            Layer.HAM: (
                names.front(feed.name),
                "Raw: each day's latest readable files, as text.",
                [*(_column(column, "text") for column in table.columns), extra, *origin],
                {},
            ),
            Layer.TEMIZ: (
                ham,
                "Validated: each day's latest files that passed the gates, typed.",
                [*(_column(column, _type(column)) for column in table.columns), *origin],
                {column: [column] for column in (*table.names, *_ORIGIN)},
            ),
            Layer.OZET: (
                temiz,
                f"Summary: {', '.join(table.summary.measures)} of each complete day{by}.",
                [origin[0], *_summary_columns(table)],
                _summary_lineage(table),
            ),
        }
        for layer, (upstream, description, columns, lineage) in layers.items():
            yield dg.AssetSpec(
                names.layer(feed.name, name, layer),
                deps=[upstream],
                description=description,
                group_name=names.group(feed.name),
                owners=feed.owners,
                tags=feed.tags,
                partitions_def=partitions,
                skippable=True,
                kinds={"duckdb"},
                metadata={
                    "dagster/table_name": f"{feed.name}.{layer.of(name)}",
                    "dagster/column_schema": dg.TableSchema(columns),
                    **_lineage(upstream, lineage),
                },
            )


def check_specs(names: Names, feed: Feed) -> Iterator[dg.AssetCheckSpec]:
    partitions = daily(feed.start, feed.timezone)
    for name, table in feed.tables.items():
        for gate in table.gates.names:
            yield dg.AssetCheckSpec(
                gate,
                asset=names.layer(feed.name, name, Layer.HAM),
                description=GATES[gate],
                blocking=True,
                partitions_def=partitions,
            )


def _type(column: Column) -> str:
    return f"decimal({column.digits},{column.scale})" if column.type == "decimal" else column.type


def _column(column: Column, type: str) -> dg.TableColumn:
    tags = {"personal": ""} if column.personal else None
    return dg.TableColumn(column.name, type, column.description, tags=tags)


def _summary_columns(table: Table) -> Iterator[dg.TableColumn]:
    for name in table.summary.by:
        declared = name in table.names
        yield (
            _column(table.column(name), _type(table.column(name)))
            if declared
            else dg.TableColumn(name, "text")
        )
    for name, expression in table.summary.measures.items():
        yield dg.TableColumn(name, "measure", expression)


def _summary_lineage(table: Table) -> dict[str, list[str]]:
    """By the words of an expression: parsing it would start DuckDB in every process."""
    lineage = {name: [name] for name in ("_day", *table.summary.by)}
    for measure, expression in table.summary.measures.items():
        found = re.findall(r"""'[^']*'|"((?:[^"]|"")*)"|(\w+)\b(?!\s*\()""", expression)
        words = {(quoted.replace('""', '"') or bare).casefold() for quoted, bare in found}
        lineage[measure] = [name for name in table.names if name.casefold() in words]
    return lineage


def _lineage(upstream: dg.AssetKey, columns: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    deps = {
        name: [dg.TableColumnDep(upstream, source) for source in sources]
        for name, sources in columns.items()
        if sources
    }
    return {"dagster/column_lineage": dg.TableColumnLineage(deps)} if deps else {}
