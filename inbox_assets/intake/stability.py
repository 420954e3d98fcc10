"""How long a file must hold still, on our own clock, before it counts as whole."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

_LARGE = 100 * 2**20
_LONGEST_EXTRA = timedelta(seconds=30)
_ENDS_OF_WHOLE_TEXT = (b"\n", b"\r", b"\x1a", b">", b"}", b"]")


def wait_for(stable_for: timedelta, size: int, path: Path | None) -> timedelta:
    """`path` is given where the file can be looked into at no cost."""
    if not stable_for:
        return stable_for
    extra = stable_for * (size // _LARGE) / 2
    if path and _ends_in_mid_line(path, size):
        extra += 2 * stable_for
    return stable_for + min(extra, _LONGEST_EXTRA)


def _ends_in_mid_line(path: Path, size: int) -> bool:
    with suppress(OSError), path.open("rb", buffering=0) as file:
        file.seek(max(0, size - 64))
        tail = file.read(64)
        is_text = not any(byte < 9 for byte in tail)
        return is_text and not tail.endswith(_ENDS_OF_WHOLE_TEXT)
    return False
