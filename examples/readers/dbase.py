"""Reads dBase and FoxPro tables. It needs `pip install dbfread`."""

import struct
from collections.abc import Iterator
from pathlib import Path

from dbfread import DBF

from inbox_assets import BadFile

ENCODING = "cp857"


def rows(path: Path) -> Iterator[dict[str, str]]:
    try:
        # Raw, since the library would make floats of amounts.
        table = DBF(path, encoding=ENCODING, raw=True, ignorecase=False)
    except (struct.error, ValueError):
        raise BadFile("It is no dBase table. Ask the sender for it again.") from None
    header = table.header
    # The library would read a cut file as far as it goes.
    if path.stat().st_size < header.headerlen + header.numrecords * header.recordlen:
        raise BadFile("The table is cut short. Ask the sender for it again.")
    for record in table:
        yield {name: cell.decode(ENCODING) for name, cell in record.items()}
