"""Evidence that bytes are UTF-8, or are not."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

_ASCII = bytes(range(128))
# The first bytes of accented letters in UTF-8. In these pages no real text has a sign after one.
_LEADS = {"cp1252": b"\xc3", "cp1254": b"\xc3\xc4\xc5"}
_REST_OF_LINE = re.compile(rb"[^\r\n]*")


def whole_characters(data: bytes) -> int:
    for back in range(1, min(3, len(data)) + 1):
        if (byte := data[-back]) < 0x80:
            break
        if byte >= 0xC0:
            length = 2 + (byte >= 0xE0) + (byte >= 0xF0)
            return len(data) - back if length > back else len(data)
    return len(data)


def is_valid(data: bytes, size: int) -> bool:
    try:
        if size < 2**16:
            data[:size].decode()
        else:
            buffers = [None, pa.py_buffer(np.array([0, size], np.int64)), pa.py_buffer(data)]
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
    except (UnicodeDecodeError, pa.ArrowInvalid):
        return False
    return True


def verdicts(path: Path) -> Iterator[bool]:
    """For each line that is not ASCII, whether it is UTF-8, give or take a byte in many."""
    with path.open("rb") as file:
        while block := file.read(2**16):
            if block.isascii():
                continue
            for line in (block + file.readline(2**16)).splitlines():
                if high := len(line.translate(None, _ASCII)):
                    valid = len(line.decode("utf-8", "ignore").encode().translate(None, _ASCII))
                    yield valid > 4 * (high - valid)


def find_within(block: bytes, page: str) -> int | None:
    """Where UTF-8 turns up in text of a code page, as it does when two exports are joined."""
    array = np.frombuffer(block, np.uint8)
    for lead in _LEADS.get(page, b""):
        if lead in block:
            places = np.flatnonzero(array[:-1] == lead)
            for place in places[array[places + 1] & 0xC0 == 0x80][:100].tolist():
                rest = _REST_OF_LINE.match(block, place)
                if rest and is_valid(rest[0], whole_characters(rest[0])):
                    return int(place)
    return None
