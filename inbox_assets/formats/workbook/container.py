"""Which kind of workbook a zip or an Office file is."""

from pathlib import Path

from inbox_assets.config.limits import Limits
from inbox_assets.formats.sniff import Content


def identify(path: Path, content: Content, limits: Limits) -> str:
    return "a workbook"
