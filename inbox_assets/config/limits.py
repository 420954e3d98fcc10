"""The `limits` section of `inbox.yaml`: input past one of these is refused."""

from pydantic import Field

from inbox_assets.config.base import Section, Size
from inbox_assets.errors import BadFile

_SMALL = 256 * 2**20
"""Up to this size, any growth is harmless."""


class Limits(Section):
    file_size: Size = 50 * 2**30
    unpacked_size: Size = 50 * 2**30
    growth: int = Field(200, ge=1)
    members: int = Field(10_000, ge=1)
    nesting: int = Field(64, ge=1)
    columns: int = Field(4096, ge=1)
    cell_size: Size = 4 * 2**20
    record_size: Size = 16 * 2**20
    workbook_size: Size = 768 * 2**20

    def check_unpacked(self, size: int, packed: int) -> None:
        """By its growth a bomb is known long before it has filled the disk."""
        if size > self.unpacked_size:
            raise self.exceeded("unpacked_size", "The file unpacks to more than")
        if size > max(_SMALL, self.growth * packed):
            raise self.exceeded("growth", "Unpacking multiplies the file's size by more than")

    def exceeded(self, key: str, what: str, line: int | None = None) -> BadFile:
        """The refusal for one limit. `what` ends where the limit's value follows."""
        value = getattr(self, key)
        shown = _size(value) if key.endswith("_size") else f"{value:,}"
        return BadFile(
            "limit",
            f"{what} the limit of {shown}. If that is expected, raise `limits.{key}` in "
            "inbox.yaml.",
            line=line,
        )


def _size(size: int) -> str:
    for unit, power in (("GB", 30), ("MB", 20), ("KB", 10)):
        if size >= 2**power:
            return f"{size / 2**power:.4g}{unit}"
    return f"{size} bytes"
