"""Judge a whole JSON document by a JSON Schema. No finding quotes the document."""

import json
from collections.abc import Callable
from decimal import Decimal, DecimalException
from itertools import islice
from pathlib import Path
from typing import Any

import jsonschema
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from inbox_assets.config.yaml_file import read_text
from inbox_assets.errors import BadFile, ConfigError
from inbox_assets.model import Finding

_MOST_FINDINGS = 100
# A schema judges the document whole, so it is held in memory.
_LARGEST = 256 * 2**20


def json_contract(path: Path) -> Callable[[Path], list[Finding]]:
    schema = _read_schema(path)
    kind = jsonschema.validators.validator_for(schema)
    try:
        kind.check_schema(schema)
    except jsonschema.SchemaError as error:
        raise ConfigError(f"{path.name} is not a valid JSON Schema: {error.message}.") from None

    def beside(reference: str) -> Resource[Any]:
        """A `$ref` is looked for among local files, and never fetched."""
        name = reference.rpartition("/")[2] if "://" in reference else reference
        return Resource.from_contents(_read_schema(path.parent / name), DRAFT202012)

    validator = kind(schema, registry=Registry(retrieve=beside))  # type: ignore[call-arg]

    def check(file: Path) -> list[Finding]:
        try:
            errors = islice(validator.iter_errors(_read_document(file)), _MOST_FINDINGS)
            return list(dict.fromkeys(_finding(error) for error in errors))
        except BadFile as bad:
            return [bad.finding]
        except (RecursionError, DecimalException):
            return [Finding("limit", "It is nested too deeply, or has a number of absurd size.")]
        except Unresolvable as error:
            raise ConfigError(
                f"{path.name}: the reference {error.ref} leads nowhere. Nothing is fetched: "
                "save the schema that it names beside this one."
            ) from None

    return check


def _number(text: str) -> Decimal | int:
    """Exact, so that 0.07 is a multiple of 0.01; and 1.0 is an integer, as the standard says."""
    number = Decimal(text)
    return int(number) if number.adjusted() < 100 and number == int(number) else number


def _read_schema(path: Path) -> Any:
    try:
        schema = json.loads(read_text(path, str(path)), parse_float=_number)
    except json.JSONDecodeError as error:
        raise ConfigError(
            f"{path.name}, line {error.lineno}: this is not valid JSON: {error.msg}."
        ) from None
    if not isinstance(schema, dict | bool):
        raise ConfigError(f"{path.name} is not a JSON Schema, which is one object.")
    return schema


def _read_document(file: Path) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            raise BadFile("json", "An object has one key twice, so its value is ambiguous.")
        return members

    def refuse(constant: str) -> None:
        raise BadFile("json", "It holds NaN or Infinity, which JSON does not allow.")

    if file.stat().st_size > _LARGEST:
        raise BadFile("limit", f"It is larger than {_LARGEST >> 20} MB. Collect it with a feed.")
    try:
        return json.loads(
            file.read_bytes(),
            parse_float=_number,
            parse_constant=refuse,
            object_pairs_hook=once_each,
        )
    except json.JSONDecodeError as error:
        raise BadFile("json", f"This is not valid JSON: {error.msg}.", line=error.lineno) from None
    except UnicodeDecodeError:
        raise BadFile("encoding", "It is not UTF-8, as JSON must be.") from None
    except ValueError:
        raise BadFile("limit", "It has a number of absurd size.") from None


def _finding(error: Any) -> Finding:
    # A key that the schema does not name may itself be data, such as a customer's address.
    named = set(error.absolute_schema_path)
    place = "$" + "".join(
        f"[{step}]" if isinstance(step, int) else f".{step if step in named else '*'}"
        for step in error.absolute_path
    )
    rule, wanted = error.validator, error.validator_value
    if rule == "required" and isinstance(wanted, list):
        problem = "lacks " + ", ".join(f'"{key}"' for key in wanted if key not in error.instance)
    elif rule in ("additionalProperties", "unevaluatedProperties"):
        problem = "has a key that the schema does not allow"
    elif rule is None:
        problem = "is not allowed by the schema"
    else:
        stated = (
            f": {wanted}" if isinstance(wanted, str | int | Decimal) and rule != "const" else ""
        )
        problem = f"breaks the schema's rule `{rule}{stated}`"
    return Finding("json_schema", f"{place} {problem}.")
