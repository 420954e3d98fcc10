"""The `format` section: what the user states about a file, over what the file suggests."""

from typing import Literal

from inbox_assets.config.base import Many, Regex, Section


class Pgp(Section):
    private_key: str | None = None
    passphrase_env: str | None = None
    signed_by: Many[str] = ()


class Format(Section):
    type: Literal["csv", "excel", "xml", "json", "jsonl", "fixed"] | None = None

    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    header: bool | None = None
    skip: Many[Regex] = ()
    width_unit: Literal["characters", "bytes"] = "characters"

    decimal: Literal[".", ","] | None = None
    thousands: str | None = None
    missing: Many[str] = ()

    sheet: str | None = None
    member: Regex | None = None
    record: str | None = None
    json_schema: str | None = None
    pgp: Pgp | None = None
