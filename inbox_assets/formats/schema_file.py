"""A JSON Schema file as a validator. A `$ref` is looked for beside it, and never fetched."""

from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import jsonschema
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from inbox_assets.config.yaml_file import read_json
from inbox_assets.errors import ConfigError


class SchemaFile:
    def __init__(self, path: Path, label: str, *, check_formats: bool) -> None:
        self._path, self._label = path, label
        self.schema = _read(path, label)
        kind = jsonschema.validators.validator_for(self.schema)
        try:
            kind.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise ConfigError(f"{label} is not a valid JSON Schema: {error.message}.") from None
        self._validator = kind(
            self.schema,
            registry=Registry(retrieve=self._beside),  # type: ignore[call-arg]
            format_checker=kind.FORMAT_CHECKER if check_formats else None,
        )

    def breaches(self, document: object) -> Iterator[jsonschema.ValidationError]:
        """Their own messages quote the document."""
        try:
            yield from self._validator.iter_errors(document)
        except Unresolvable as error:
            raise ConfigError(
                f"{self._label}: the reference {error.ref} leads nowhere. Nothing is fetched: "
                "save the schema that it names beside this one."
            ) from None

    def _beside(self, reference: str) -> Resource[Any]:
        name = reference.rpartition("/")[2] if "://" in reference else reference
        return Resource.from_contents(_read(self._path.parent / name, name), DRAFT202012)


def exact_number(text: str) -> int | Decimal | float:
    """So that 0.07 is a multiple of 0.01; and 1.0 is an integer, as the standard says.

    A float only where the exponent is beyond a decimal's.
    """
    try:
        number = Decimal(text)
    except InvalidOperation:
        return float(text)
    whole = abs(number.adjusted()) < 1000 and number == number.to_integral_value()
    return int(number) if whole else number


def _read(path: Path, label: str) -> Any:
    schema = read_json(path, label, parse_float=exact_number)
    if not isinstance(schema, dict | bool):
        raise ConfigError(f"{label} is not a JSON Schema, which is one object.")
    return schema
