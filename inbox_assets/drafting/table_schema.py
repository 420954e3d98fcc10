"""Import and export Frictionless Table Schema."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from inbox_assets.clock import Clock
from inbox_assets.config.columns import Column
from inbox_assets.config.feed import Feed, parse_feed
from inbox_assets.drafting.draft import Draft, DraftColumn, DraftTable
from inbox_assets.errors import ConfigError

_LARGEST = 16 * 2**20
_SCHEMA_KEYS = {"fields", "primaryKey", "foreignKeys", "missingValues", "uniqueKeys", "fieldsMatch"}
_TYPES = {
    "string": "text",
    "integer": "integer",
    "number": "decimal",
    "boolean": "boolean",
    "date": "date",
    "time": "time",
    "datetime": "timestamp",
}
_THEIR_TYPES = {ours: theirs for theirs, ours in _TYPES.items()} | {"float": "number"}
_PROPERTIES = {
    "description": "description",
    "decimalChar": "decimal",
    "groupChar": "thousands",
    "trueValues": "true_values",
    "falseValues": "false_values",
}
_CONSTRAINTS = {"required": "required", "minimum": "min", "maximum": "max", "enum": "allowed"}
_OURS = "inboxAssets"
"""The property for the keys that Table Schema lacks, so that an export imports unchanged."""
_UNSTATED_SCALE = 9


def is_table_schema(path: Path) -> bool:
    """False for data that merely has `fields` beside its records."""
    with path.open("rb") as file:
        start = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start.startswith(b"{") or path.stat().st_size > _LARGEST:
        return False
    try:
        schema = _load(path)
    except ConfigError:
        return False
    nested = {key for key, value in schema.items() if isinstance(value, list | dict)}
    return nested <= _SCHEMA_KEYS | {_OURS, "keywords", "examples", "sources", "licenses"}


def _load(path: Path) -> dict[str, Any]:
    try:
        schema = json.loads(path.read_bytes(), parse_float=lambda text: f"{Decimal(text):f}")
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise ConfigError(f"{path} is not valid JSON, so it is no Table Schema.") from None
    fields = schema.get("fields") if isinstance(schema, dict) else None
    if not isinstance(fields, list) or not fields:
        raise ConfigError(f'{path} is no Table Schema: it needs a list of "fields".')
    if not all(isinstance(field, dict) and isinstance(field.get("name"), str) for field in fields):
        raise ConfigError(f'{path} is no Table Schema: each of its "fields" needs a "name".')
    return dict(schema)


def feed_text_from(path: Path) -> str:
    return draft_from(path, Clock().now().date()).text


def draft_from(path: Path, today: date) -> Draft:
    schema = _load(path)
    try:
        draft = _draft(schema, path.name, today)
    except (TypeError, AttributeError, KeyError, ValueError):
        raise ConfigError(f"{path} is no valid Table Schema: a property is misshapen.") from None
    parse_feed(draft.text, "draft", path.parent, label=f"The feed drafted from {path.name}")
    return draft


def _draft(schema: dict[str, Any], origin: str, today: date) -> Draft:
    table = DraftTable([_column(field) for field in schema["fields"]])
    names = {f["name"]: c.name for f, c in zip(schema["fields"], table.columns, strict=True)}
    key = schema.get("primaryKey") or []
    table.key = [names.get(name, name) for name in ([key] if isinstance(key, str) else key)]
    ours = schema.get(_OURS, {})
    table.key = ours.get("key", table.key)
    table.computed = {key: ours[key] for key in ("derived", "rules") if key in ours}
    unique = [f["name"] for f in schema["fields"] if f.get("constraints", {}).get("unique")]
    table.key = table.key or [names[name] for name in unique[:1]]
    if unchecked := [name for name in unique if [names[name]] != table.key]:
        table.notes.append(f"A table has one key, so {', '.join(unchecked)} may repeat.")
    if left := [name for name in ("foreignKeys", "uniqueKeys") if schema.get(name)]:
        table.notes.append(f"The schema's {' and '.join(left)} are not checked.")
    description = schema.get("description") or schema.get("title")
    draft = Draft(f'the Table Schema "{origin}"', today, {"": table}, description)
    if missing := _missing(schema.get("missingValues", [])):
        draft.format["missing"] = missing
    draft.note("start", "A schema says nothing of days. Set `start`, and `files.pattern`.")
    return draft


def _missing(values: list[Any]) -> list[str]:
    texts = [value["value"] if isinstance(value, dict) else value for value in values]
    return [str(text) for text in texts if text != ""]


def _column(field: dict[str, Any]) -> DraftColumn:
    theirs, name = field.get("type", "string"), field["name"]
    type = _TYPES.get(theirs, "integer" if theirs == "year" else "text")
    column = DraftColumn({"name": name.lstrip("_") or "column", "type": type})
    keys, constraints, ours = column.keys, dict(field.get("constraints", {})), field.get(_OURS, {})
    if keys["name"] != name:
        keys["aliases"] = [name]
    if theirs not in (*_TYPES, "year", "any"):
        column.notes.append(f"The type {theirs} is kept as text, and not checked.")
    if type == "decimal" and not ours:
        keys |= {"scale": _UNSTATED_SCALE, "decimal": "."}
        column.notes.append("The schema states no scale. Set `scale`, such as 2 for money.")
    keys |= {key: field[word] for word, key in _PROPERTIES.items() if word in field}
    if "missingValues" in field:
        keys["missing"] = _missing(field["missingValues"])
    if (form := field.get("format", "default").removeprefix("fmt:")) not in ("default", "any"):
        if type in ("date", "time", "timestamp"):
            keys["formats"] = [form]
        else:
            column.notes.append(f"The format {form} is not checked.")
    if field.get("bareNumber") is False and not ours:
        column.notes.append("List the text that stands beside these numbers in `unit`.")
    _constrain(column, constraints, field.get("categories"))
    keys |= ours
    return column


def _constrain(column: DraftColumn, constraints: dict[str, Any], categories: Any) -> None:
    keys = column.keys
    if categories:
        constraints.setdefault("enum", _missing(categories))
    for word, key in _CONSTRAINTS.items():
        fits = keys["type"] != "text" or key not in ("min", "max")
        if fits and (value := constraints.pop(word, None)) is not None and value is not False:
            keys[key] = (
                [_plain(v, keys) for v in value] if key == "allowed" else _plain(value, keys)
            )
    if "pattern" in constraints:
        keys["pattern"] = constraints.pop("pattern")
    if constraints.keys() & {"minLength", "maxLength"}:
        span = f"{{{constraints.pop('minLength', 0)},{constraints.pop('maxLength', '')}}}"
        also = keys.get("pattern")
        keys["pattern"] = rf"(?=(?s:.){span}\Z)(?:{also})" if also else f"(?s:.){span}"
    if left := constraints.keys() - {"unique"}:
        column.notes.append(f"Not checked: {', '.join(sorted(left))}.")


def _plain(value: Any, keys: dict[str, Any]) -> Any:
    """A schema writes a date's bounds in the field's own format."""
    try:
        moment = datetime.strptime(value, keys["formats"][0])
    except (KeyError, TypeError, ValueError):
        return value
    parts = {"date": moment.date().isoformat(), "time": moment.time().isoformat()}
    return parts.get(keys["type"], moment.isoformat())


def schema_of(feed: Feed, table_name: str) -> dict[str, Any]:
    """The table as the partner sends it."""
    table = feed.tables[table_name]
    schema: dict[str, Any] = {"description": feed.description} if feed.description else {}
    schema["fields"] = [_field(column, feed) for column in table.columns]
    ours = table.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, include={"derived", "rules"}
    )
    if key := [name for name in table.key if name in table.names]:
        is_sent = {*key} <= {*table.sent}
        (schema if is_sent else ours)["primaryKey" if is_sent else "key"] = key
    schema["missingValues"] = ["", *feed.format.missing]
    return schema | ({_OURS: ours} if ours else {})


def _field(column: Column, feed: Feed) -> dict[str, Any]:
    keys = column.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude={"name", "type"}
    )
    field: dict[str, Any] = {"name": column.name, "type": _THEIR_TYPES[column.type]}
    if column.type in ("integer", "decimal", "float"):
        keys = feed.format.model_dump(include={"decimal", "thousands"}, exclude_none=True) | keys
    field |= {word: keys.pop(key) for word, key in _PROPERTIES.items() if key in keys}
    if column.formats:
        field["format"] = keys.pop("formats")[0] if len(column.formats) == 1 else "any"
    if column.unit:
        field["bareNumber"] = False
    if "missing" in keys:
        field["missingValues"] = ["", *keys.pop("missing")]
    constraints = {
        word: _stated(keys.pop(key), column) for word, key in _CONSTRAINTS.items() if key in keys
    }
    if column.pattern is not None:
        constraints["pattern"] = keys.pop("pattern")
    if constraints:
        field["constraints"] = constraints
    if column.type in ("decimal", "float"):
        keys |= {"scale": column.scale} if column.type == "decimal" else {"type": "float"}
    return field | ({_OURS: keys} if keys else {})


def _stated(value: Any, column: Column) -> Any:
    if isinstance(value, list):
        return [_stated(item, column) for item in value]
    if not isinstance(value, str) or column.type == "text":
        return value
    plain = column.plain_value(value)
    if isinstance(plain, Decimal):
        # JSON's numbers are read as floats, so one that a float cannot hold stays text.
        return float(plain) if Decimal(repr(float(plain))) == plain else value
    if isinstance(plain, int | float):
        return plain
    return plain.strftime(column.formats[0]) if len(column.formats) == 1 else plain.isoformat()
