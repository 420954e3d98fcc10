"""The ledger's tables."""

import dataclasses
import os
from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Boolean, Column, Date, Index, Integer, String, Table, Text

from inbox_assets.config.model_keys import read_key
from inbox_assets.findings import Finding, Verdict
from inbox_assets.ledger.delivery import Cover, File, Outcome
from inbox_assets.ledger.life import State
from inbox_assets.ledger.windows import WHOLE_DAY

VERSION = 3


def _coded(
    base: Any, encode: Callable[[Any], Any], decode: Callable[[Any], Any]
) -> sa.TypeDecorator[Any]:
    class Coded(sa.TypeDecorator[Any]):
        impl = base
        cache_ok = True

        def process_bind_param(self, value: Any, dialect: sa.Dialect) -> Any:
            return None if value is None else encode(value)

        def process_result_value(self, value: Any, dialect: sa.Dialect) -> Any:
            return None if value is None else decode(value)

    return Coded()


@cache
def _defaults(kind: type) -> dict[str, Any]:
    return {field.name: field.default for field in dataclasses.fields(kind)}


def _brief(record: Any) -> dict[str, Any]:
    defaults = _defaults(record.__class__)
    return {name: value for name, value in vars(record).items() if value != defaults[name]}


def _plain(items: Any) -> list[dict[str, Any]]:
    return [_brief(item) for item in items]


def _each(kind: Any) -> Callable[[Any], tuple[Any, ...]]:
    return lambda items: tuple(kind(**item) for item in items)


def _encode_outcome(outcome: Outcome) -> dict[str, Any]:
    data = vars(outcome) | {name: _plain(getattr(outcome, name)) for name in _NESTED}
    if days := outcome.would_remove:
        data["would_remove"] = {str(day): rows for day, rows in days.items()}
    return data


def _decode_outcome(data: dict[str, Any]) -> Outcome:
    data |= {name: _each(kind)(data[name]) for name, kind in _NESTED.items()}
    data["reports"] = tuple(data["reports"])
    if days := data.get("would_remove"):
        data["would_remove"] = {date.fromisoformat(day): rows for day, rows in days.items()}
    return Outcome(**data)


def _encode_cover(cover: Cover) -> dict[str, Any]:
    return _brief(cover) | ({"reopened": [*map(str, cover.reopened)]} if cover.reopened else {})


def _decode_cover(data: dict[str, Any]) -> Cover:
    data["reopened"] = tuple(map(date.fromisoformat, data.get("reopened", ())))
    data["wholly_under"] = tuple(data.get("wholly_under", ()))
    return Cover(**data)


def _naive(moment: datetime) -> datetime:
    return moment.astimezone(UTC).replace(tzinfo=None)


_NESTED = {"verdicts": Verdict, "findings": Finding}
Moment = _coded(sa.DateTime, _naive, lambda moment: moment.replace(tzinfo=UTC))
# A partner's file name may hold any bytes.
AnyPath = _coded(sa.LargeBinary, os.fsencode, lambda raw: os.fsdecode(bytes(raw)))
_State = _coded(String, str, State)
_Windows = _coded(
    sa.JSON,
    lambda windows: [] if windows == WHOLE_DAY else windows,
    lambda pairs: tuple(map(tuple, pairs)) or WHOLE_DAY,
)
_Cover = _coded(sa.JSON, _encode_cover, _decode_cover)
_Key = _coded(String, str, read_key)
_Count = sa.BigInteger()
# SQLite counts up only a key that is spelled INTEGER.
Id = sa.BigInteger().with_variant(Integer, "sqlite")

metadata = sa.MetaData()

version = Table("ledger_version", metadata, Column("version", Integer, nullable=False))

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("feed", String, nullable=False),
    Column("name", Text, nullable=False),
    Column("files", _coded(sa.JSON, _plain, _each(File)), nullable=False),
    Column("day", Date, nullable=False),
    Column("last_day", Date, nullable=False),
    Column("part", Text, nullable=False),
    Column("naming", String, nullable=False),
    Column("version", _Count, nullable=False),
    Column("version_in_name", Boolean, nullable=False),
    Column("arrived_at", Moment, nullable=False),
    Column("claim", String, nullable=False),
    Column("named_by", String, nullable=False),
    Column("claimed", Boolean, nullable=False),
    Column("state", _State, nullable=False),
    Column("result", _State),
    Column("reason", Text),
    Column("sha256", String),
    Column("size", _Count, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("needs_review", Boolean, nullable=False),
    Column("accepted", Boolean, nullable=False),
    Column("dismissed", Boolean, nullable=False),
    Column("warned", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("next_try_at", Moment),
    Column("finished_at", Moment),
    Column("watch_at", Moment),
    Column("run_id", String),
    Column("feed_version", String),
    Column("rows_read", _Count),
    Column("rows_loaded", _Count),
    Column("rows_rejected", _Count),
    Column("rows_erased", _Count),
    Column("outcome", _coded(sa.JSON, _encode_outcome, _decode_outcome), nullable=False),
    Column("dated_by", String, nullable=False, server_default=""),
    Column("rows_replaced", _Count),
    Column("replaced_by", _coded(sa.JSON, list, tuple), nullable=False, server_default="[]"),
    Column("edit_of", _Count),
    Column("edited_by", Text),
    Column("cover", _Cover, nullable=False, server_default="{}"),
    Index("deliveries_by_state", "feed", "state", "dated_by"),
    # With the feed first, SQLite would take it for the parts of one day, and read all days.
    Index("deliveries_by_part", "part", "feed", "last_day"),
    Index("deliveries_by_day", "feed", "day"),
    Index("deliveries_by_size", "feed", "size"),
    Index("deliveries_by_attention", "feed", "needs_review"),
    Index("deliveries_by_warning", "feed", "warned", "finished_at"),
    Index("deliveries_by_watch", "feed", "watch_at"),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("delivery", _Count, nullable=False, index=True),
    Column("feed", String, nullable=False),
    Column("state", _State, nullable=False),
    Column("note", Text),
    Column("actor", Text),
    Column("run_id", String),
)

slots = Table(
    "slots",
    metadata,
    Column("feed", String, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("part", Text, primary_key=True),
    Column("delivery", _Count, primary_key=True, index=True),
    Column("current", Boolean, primary_key=True),
    Column("raw_rows", sa.JSON, nullable=False),
    Column("rows", sa.JSON, nullable=False),
    Column("windows", _Windows, nullable=False),
    Column("held", Boolean, nullable=False),
    Column("rules", String),
    Index("slots_by_rules", "feed", "rules", "day"),
    Index("slots_by_part", "feed", "part", "day"),
)

days = Table(
    "days",
    metadata,
    Column("feed", String, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("revision", Integer, nullable=False),
    Column("complete", Boolean, nullable=False),
    Column("measures", sa.JSON, nullable=False),
    Column("warnings", _coded(sa.JSON, _plain, _each(Finding)), nullable=False),
    Column("manifest", _Count),
    Column("loaded", Boolean, nullable=False),
    Column("missing", sa.JSON, nullable=False),
    Column("changes", sa.JSON, nullable=False),
    Column("excused", Boolean, nullable=False),
    Column("pruned", Boolean, nullable=False),
    Column("unread", sa.JSON, nullable=False, server_default="[]"),
)

table_files = Table(
    "table_files",
    metadata,
    Column("feed", _Key, primary_key=True),
    Column("table", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("day", Date, nullable=False),
    Column("number", Integer, nullable=False),
    Column("size", _Count),
    Column("deliveries", _coded(sa.JSON, list, tuple), nullable=False),
    Column("retired", Boolean, nullable=False),
    Column("retired_at", Moment),
    Index("table_files_by_day", "feed", "table", "day"),
    Index("table_files_by_retirement", "retired", "retired_at"),
)

erasures = Table(
    "erasures",
    metadata,
    Column("id", Id, primary_key=True),
    Column("feed", String, nullable=False),
    Column("column", Text, nullable=False),
    Column("hashes", sa.JSON, nullable=False),
    Column("key_check", String, nullable=False),
    Column("at", Moment, nullable=False),
    Column("actor", Text, nullable=False),
    Column("files", sa.JSON, nullable=False),
    Column("pages", sa.JSON, nullable=False),
    Column("models", sa.JSON, nullable=False),
    Column("done", Boolean, nullable=False),
)

model_days = Table(
    "model_days",
    metadata,
    Column("model", _Key, primary_key=True),
    Column("day", Date, primary_key=True),
    Column("inputs", String, nullable=False),
    Column("revision", String, nullable=False),
    Column("rows", _Count),
    Column("verdicts", _coded(sa.JSON, _plain, _each(Verdict)), nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("channel", String, primary_key=True),
    Column("feed", String, nullable=False),
    Column("severity", String, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("raised_at", Moment, nullable=False),
    Column("sent_at", Moment),
    Column("resolved_at", Moment),
    Column("tries", Integer, nullable=False),
    Column("next_try_at", Moment),
)

# Running sums and last values, by feed: for metrics, and for when a feed was first seen.
counters = Table(
    "counters",
    metadata,
    Column("feed", String, primary_key=True),
    Column("name", String, primary_key=True),
    Column("value", sa.Double, nullable=False),
)

# Renames that are decided, and perhaps not yet done.
journal = Table(
    "journal",
    metadata,
    Column("id", Id, primary_key=True),
    Column("feed", _Key, nullable=False),
    Column("moves", sa.JSON, nullable=False),
)

# Changes to a day's layers that Dagster has not been told of.
pending_events = Table(
    "news",
    metadata,
    Column("id", Id, primary_key=True),
    Column("feed", String, nullable=False, index=True),
    Column("day", Date, nullable=False),
    Column("layer", String, nullable=False),
)

# Blocks of deliveries that changed since `inbox.files` was written.
unexported = Table(
    "unexported",
    metadata,
    Column("id", Id, primary_key=True),
    Column("block", Integer, nullable=False),
)

seen_files = Table(
    "sightings",
    metadata,
    Column("feed", String, primary_key=True),
    Column("directory", AnyPath, primary_key=True),
    Column("path", AnyPath, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("code", String, nullable=False),
    Column("reason", Text, nullable=False),
    Index("sightings_by_code", "feed", "code"),
)

directories = Table(
    "directories",
    metadata,
    Column("feed", String, primary_key=True),
    Column("path", AnyPath, primary_key=True),
    Column("fingerprint", Text, nullable=False),
    Column("listed_at", Moment, nullable=False),
    Column("day", Date, nullable=False),
)

scans = Table(
    "scans",
    metadata,
    Column("feed", String, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("error", Text),
    Column("alarm_at", Moment),
    Column("before", Moment),
)

feeds = Table(
    "feeds",
    metadata,
    Column("feed", String, primary_key=True),
    Column("version", String, nullable=False),
)

feed_files = Table(
    "feed_files",
    metadata,
    Column("feed", String, primary_key=True),
    Column("version", String, primary_key=True),
    Column("text", Text, nullable=False),
)


def columns_of(table: Table, record: Any) -> list[Column[Any]]:
    """A table's columns in the order of a record's fields, so that a row builds the record."""
    return [table.c[field.name] for field in dataclasses.fields(record)]
