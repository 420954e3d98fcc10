"""Which files of a delivery hold which table."""

import posixpath
import re
from collections.abc import Sequence

from inbox_assets.config.base import fold
from inbox_assets.config.feed import Feed
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.unwrap import Member
from inbox_assets.words import printable, quoted


def assign(feed: Feed, members: Sequence[Member]) -> tuple[dict[str, list[Member]], list[Finding]]:
    """The members of each table, and a warning for each that no table takes."""
    if len(members) == 1 and members[0].name is None:
        return {name: list(members) for name in feed.tables}, []
    chosen = {name: _of_table(feed, name, members) for name in feed.tables}
    for name, own in chosen.items():
        if not own:
            held = quoted([member.name or "" for member in members]) or "nothing"
            raise BadFile(
                "missing_member",
                f"The archive has no file for {f'the table {name}' if name else 'the feed'}. It "
                f"holds {held}. Ask for it again, or correct `member` in {feed.file.label}.",
            )
    taken = {member for own in chosen.values() for member in own}
    warnings = [
        Finding(
            "unread_member",
            f'"{printable(member.name or "")}" in the archive was not read, since no `member` in '
            f"{feed.file.label} matches it.",
            "warn",
        )
        for member in members
        if member not in taken
    ]
    return chosen, warnings[:20]


def _of_table(feed: Feed, name: str, members: Sequence[Member]) -> list[Member]:
    def spellings(member: Member) -> tuple[str, str]:
        return member.name or "", posixpath.basename(member.name or "")

    if pattern := feed.tables[name].member or feed.format.member:
        regex = re.compile(pattern, re.IGNORECASE | re.DOTALL)
        return [m for m in members if any(map(regex.fullmatch, spellings(m)))]
    if len(feed.tables) == 1 or len(members) == 1:
        return list(members)
    return [m for m in members if fold(spellings(m)[1].partition(".")[0]) == fold(name)]
