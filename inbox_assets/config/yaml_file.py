"""Read a YAML file into a section, and say by line what is wrong with it."""

import difflib
import json
import typing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from inbox_assets.config.base import KeyProblem
from inbox_assets.errors import ConfigError

S = TypeVar("S", bound=BaseModel)
KeyPath = tuple[str | int, ...]

_PLAINLY = {
    "missing": "is missing",
    "model_type": "must be a section of keys and values",
    "dict_type": "must be a section of keys and values",
    "tuple_type": "must be a list",
    "string_type": "must be one value; put it in quotes if it holds { } or [ ]",
    "int_parsing": "must be a whole number",
    "bool_parsing": "must be true or false",
    "date_from_datetime_parsing": "must be a day, written like 2026-03-01",
    "too_short": "must not be empty",
}


def read_text(path: Path, label: str) -> str:
    try:
        raw = path.read_bytes()
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{label} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{label}, line {line}: this is not UTF-8. Save it as UTF-8.") from None


def read_json(path: Path, label: str, **options: Any) -> Any:
    try:
        return json.loads(read_text(path, label), **options)
    except json.JSONDecodeError as error:
        raise ConfigError(
            f"{label}, line {error.lineno}: this is not valid JSON: {error.msg}."
        ) from None


class YamlFile:
    """Every scalar stays text until a section types it, so `007` and `0.1` mean what they say."""

    def __init__(self, text: str, label: str) -> None:
        self.label = label
        self._lines: dict[KeyPath, int] = {}
        try:
            node = YAML(typ="safe", pure=True).compose(text)
            self.data: Any = {} if node is None else self._plain(node, ())
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            opened = error.context_mark and error.context_mark.line != mark.line
            context = (
                f" ({error.context} from line {error.context_mark.line + 1})" if opened else ""
            )
            raise ConfigError(
                f"{label}, line {mark.line + 1}: this is not valid YAML: {error.problem}{context}. "
                "Indent with spaces, and put patterns and values with % : { or [ in single quotes."
            ) from None
        except (YAMLError, RecursionError):
            raise ConfigError(f"{label} is not valid YAML.") from None

    def _plain(self, node: Any, path: KeyPath) -> Any:
        self._lines.setdefault(path, node.start_mark.line + 1)
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*path, index)) for index, item in enumerate(node.value)]
        if not isinstance(node, MappingNode):
            return node.value
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            name = str(key.value)
            if key.tag.endswith(":merge"):
                for source in value.value if isinstance(value, SequenceNode) else [value]:
                    merged = self._plain(source, path) | merged
                continue
            self._lines[(*path, name)] = key.start_mark.line + 1
            if name in own:
                raise self.error((*path, name), "is set twice; keep one")
            # A key with nothing after it is as good as left out; `null` in a list stays text.
            if not value.tag.endswith(":null") or (name == "name" and value.value):
                own[name] = self._plain(value, (*path, name))
        return merged | own

    def error(self, path: KeyPath, message: str) -> ConfigError:
        """An error at a key, or at the nearest section above it that the file has."""
        known = path
        while known and known not in self._lines:
            known = known[:-1]
        line = f", line {self._lines[known]}" if known else ""
        key = ".".join(step for step in path if isinstance(step, str))
        subject = f"`{key}` " if key else ""
        if message[:1] in '"{' or message.startswith(("write", "names", "column", "unknown")):
            subject = subject and f"`{key}`: "
        stop = "" if message.endswith((".", "?")) else "."
        return ConfigError(f"{self.label}{line}: {subject}{message}{stop}")

    def parse(self, section: type[S], data: Any, at: KeyPath = ()) -> S:
        try:
            return section.model_validate(data)
        except ValidationError as error:
            details = error.errors()
            # A list whose only item is wrong is also reported as too short, which misleads.
            details = [d for d in details if d["type"] != "too_short"] or details
            messages = [str(self._explain(section, detail, at)) for detail in details]
            raise ConfigError("\n".join(dict.fromkeys(messages))) from None

    def _explain(self, section: type[BaseModel], detail: ErrorDetails, at: KeyPath) -> ConfigError:
        path = (*at, *detail["loc"])
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, KeyProblem):
            return self.error((*path, *cause.path), str(cause))
        if detail["type"] == "extra_forbidden":
            return self.error(path, _unknown_key(str(path[-1]), _keys(section, detail["loc"][:-1])))
        if detail["type"] == "literal_error":
            return self.error(path, f"must be {detail['ctx']['expected']}".replace("'", ""))
        fallback = detail["msg"].replace("Input should", "must").removeprefix("Value error, ")
        return self.error(path, _PLAINLY.get(detail["type"], fallback))


def _unknown_key(key: str, valid: list[str]) -> str:
    if f"{key}_env" in valid:
        return f"is never written in a file. Name an environment variable with `{key}_env`"
    if near := difflib.get_close_matches(key, valid, n=1, cutoff=0.5):
        return f"is not a known key. Did you mean `{near[0]}`?"
    return f"is not a known key. The keys here are {', '.join(valid)}"


def _keys(section: type[BaseModel], path: KeyPath) -> list[str]:
    for step in path:
        if isinstance(step, str) and step in section.model_fields:
            section = _section_in(section.model_fields[step].annotation) or section
    keys = (field.alias or name for name, field in section.model_fields.items())
    return [*keys, *getattr(section, "also_known", ())]


def _section_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)
