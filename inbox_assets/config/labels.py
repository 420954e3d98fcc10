"""`owners` and `tags`, as Dagster takes them: one that it refused would stop every feed."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from inbox_assets.config.base import Many

_WORD = r"[A-Za-z0-9_.-]"


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


def _as_text(value: Any) -> Any:
    """`tier: 1`, `pii: true`, or a tag with no value."""
    return "" if value is None else str(value).lower() if isinstance(value, int) else value


_Owner = _matching(
    r"team:\S+|[A-Za-z0-9_][A-Za-z0-9_.%+-]*@[A-Za-z0-9.-]+\.[A-Za-z]{2,7}",
    "write a mail address, or a team such as team:finance",
)
_Key = _matching(rf"({_WORD}{{1,63}}/)?{_WORD}{{1,63}}", "may hold up to 63 of A to Z, 0 to 9, _.-")
_Value = _matching(rf"{_WORD}{{0,63}}", "may hold up to 63 of A to Z, 0 to 9, _.-")

Owners = Many[Annotated[str, _Owner]]
Tags = dict[Annotated[str, _Key], Annotated[str, BeforeValidator(_as_text), _Value]]
