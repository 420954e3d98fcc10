"""The lines of an FTP listing: MLSD's facts, and what Unix and Windows servers answer to LIST."""

import re
from datetime import UTC, datetime

from inbox_assets.sources.contract import Entry, Kind

_UNIX = re.compile(
    r"(?P<type>[-a-zA-Z])[-a-zA-Z]{9}\S* +.*? (?P<size>\d+) +"
    r"(?P<date>(?:[^\s\d]\S* +\d{1,2}|\d{1,2}\.? +[^\s\d]\S*|\d{4}-\d\d-\d\d)"
    r" +(?:\d{1,2}:\d\d|\d{4})) (?P<name>.+)",
    re.DOTALL,
)
_WINDOWS = re.compile(
    r"(?P<date>\d\d-\d\d-\d{2,4} +\d\d:\d\d(?: ?[AP]M)?) +"
    r"(?:<(?P<type>\w+)> +|(?P<size>[\d,]+) )(?P<name>.+)",
    re.DOTALL,
)
_KINDS: dict[str, Kind] = {"-": "file", "file": "file", "d": "directory", "dir": "directory"}


def from_facts(line: str) -> Entry | None:
    """None for a line of another shape. The directory itself and its parent are named `.`."""
    text, _, name = line.partition(" ")
    facts = dict(fact.lower().partition("=")[::2] for fact in text.split(";"))
    if "type" not in facts or not name:
        return None
    if facts["type"] in ("cdir", "pdir"):
        return Entry(".", 0, 0, "directory")
    size = facts.get("size", "")
    return Entry(
        name,
        int(size) if size.isdecimal() else 0,
        nanoseconds(facts.get("modify", "")),
        _KINDS.get(facts["type"], "other"),
    )


def from_list(line: str) -> Entry | None:
    """The date is too coarse to be a time, so it goes in the tag as text."""
    if not (match := _UNIX.fullmatch(line) or _WINDOWS.fullmatch(line)):
        return None
    name = match["name"].partition(" -> ")[0] if match["type"] == "l" else match["name"]
    kind = _KINDS.get((match["type"] or "-").lower(), "other")
    return Entry(name, int((match["size"] or "0").replace(",", "")), 0, kind, match["date"])


def nanoseconds(stamp: str) -> int:
    """From `20260302070000.123`; 0 for what is no time."""
    if not (match := re.fullmatch(r"(\d{8})(\d{6})(?:\.(\d{1,9}))?", stamp.strip())):
        return 0
    try:
        moment = datetime.fromisoformat(f"{match[1]}T{match[2]}").replace(tzinfo=UTC)
    except ValueError:
        return 0
    return int(moment.timestamp()) * 10**9 + int((match[3] or "").ljust(9, "0"))
