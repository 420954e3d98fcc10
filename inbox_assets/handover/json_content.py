"""Judge a whole JSON document by a JSON Schema. No finding quotes the document."""

import json
from collections.abc import Callable
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.schema_file import SchemaFile, exact_number

_MOST_FINDINGS = 100
# A schema judges the document whole, so it is held in memory.
_LARGEST = 256 * 2**20


def json_contract(path: Path) -> Callable[[Path], list[Finding]]:
    schema = SchemaFile(path, path.name, check_formats=False)

    def check(file: Path) -> list[Finding]:
        try:
            errors = islice(schema.breaches(_read_document(file)), _MOST_FINDINGS)
            return list(dict.fromkeys(_finding(error) for error in errors))
        except BadFile as bad:
            return [bad.finding]
        except (RecursionError, ArithmeticError, TypeError):
            return [Finding("limit", "It is nested too deeply, or has a number of absurd size.")]

    return check


def _read_document(file: Path) -> Any:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            raise BadFile("json", "An object has one key twice, so its value is ambiguous.")
        return members

    def refuse(constant: str) -> None:
        raise BadFile("json", "It holds NaN or Infinity, which JSON does not allow.")

    def exact(text: str) -> object:
        if isinstance(number := exact_number(text), float):
            raise ValueError
        return number

    if file.stat().st_size > _LARGEST:
        raise BadFile("limit", f"It is larger than {_LARGEST >> 20} MB. Collect it with a feed.")
    try:
        return json.loads(
            file.read_bytes(),
            parse_float=exact,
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
