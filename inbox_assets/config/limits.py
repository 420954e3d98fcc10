"""The `limits` section of `inbox.yaml`: input past one of these is refused."""

from pydantic import Field

from inbox_assets.config.base import Section, Size


class Limits(Section):
    file_size: Size = 50 * 2**30
    unpacked_size: Size = 50 * 2**30
    members: int = Field(10_000, ge=1)
    nesting: int = Field(64, ge=1)
    columns: int = Field(4096, ge=1)
    cell_size: Size = 4 * 2**20
