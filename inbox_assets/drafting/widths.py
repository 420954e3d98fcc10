"""Recognise fixed-width text by the blanks that run down through all its lines."""

import itertools
import re
from contextlib import closing
from pathlib import Path

from inbox_assets.drafting.words import sql_name
from inbox_assets.formats.contract import Notes, Request
from inbox_assets.formats.header import is_value
from inbox_assets.formats.text.utf8 import utf8_blocks

_LINES = 5000
_WIDEST = 10_000


def fixed_widths(path: Path, request: Request) -> tuple[dict[str, int], bool]:
    """Each column's width by name, or nothing; and whether the first line is a header."""
    lines = _head(path, request)
    width = max(map(len, lines), default=0)
    padded = sum(bool(re.search(r"\S  +\S", line)) for line in lines)
    if len(lines) < 2 or width > _WIDEST or padded * 2 < len(lines):
        return {}, False
    if all("," in re.sub(r"(?<=\d),(?=\d)", "", line) for line in lines):
        return {}, False
    places = zip(*(line.ljust(width) for line in lines), strict=True)
    filled = [len(lines) - place.count(" ") for place in places]
    used = "".join("x" if count else " " for count in filled)
    runs = [match.span() for match in re.finditer("x+", used)]
    if len(runs) < 2:
        return {}, False
    cuts = [0]
    for (_, end), (start, stop) in itertools.pairwise(runs):
        # A right-aligned column grows leftwards, so the blanks before it are its own.
        to_the_right = filled[start] < filled[stop - 1]
        cuts.append(end if to_the_right else start)
    spans = list(itertools.pairwise([*cuts, width]))
    rows = [[line[start:stop].strip() for start, stop in spans] for line in lines[:50]]
    has_values = any(is_value(cell) for row in rows[1:] for cell in row)
    has_header = all(rows[0]) and has_values and not any(map(is_value, rows[0]))
    widths: dict[str, int] = {}
    for position, (start, stop) in enumerate(spans):
        header = rows[0][position] if has_header else ""
        widths[sql_name(header, widths, f"column_{position + 1}")] = stop - start
    return widths, has_header


def _head(path: Path, request: Request) -> list[str]:
    size = 2**20
    blocks = (block for block in utf8_blocks(path, request, Notes(), size))
    with closing(blocks):
        text = b"".join(itertools.islice(blocks, 2))
    lines = [line.decode() for line in text.splitlines() if line.strip()]
    return (lines[:-1] if len(text) > size else lines)[:_LINES]
