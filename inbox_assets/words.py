"""Names, counts and days as a message spells them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date


def printable(name: str) -> str:
    """A partner's file name as one line of valid text, whatever bytes it holds."""
    text = name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int, separator: str = ", ") -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def at_most(texts: Sequence[str], most: int, hint: str = "") -> list[str]:
    more = [f"And {len(texts) - most:,} more{hint}."] if len(texts) > most else []
    return [*texts[:most], *more]


def days_named(days: Iterable[date]) -> str:
    """Each unbroken stretch by its ends."""
    stretches: list[list[date]] = []
    for day in sorted(set(days)):
        if stretches and (day - stretches[-1][-1]).days == 1:
            stretches[-1][1:] = [day]
        else:
            stretches.append([day])
    return listed([" to ".join(map(str, ends)) for ends in stretches], 6)


def backfill_command(feed: str, days: Iterable[date]) -> str:
    ordered = sorted(days)
    return f"inbox-assets backfill {feed} --from {ordered[0]} --to {ordered[-1]}"


def rows_of_days(rows: Mapping[date, int]) -> str:
    days = days_named(day for day, count in rows.items() if count)
    return f"{counted(sum(rows.values()), 'row')} of {days}" if days else "no row"


def quoted(names: Sequence[str]) -> str:
    """A partner's names for columns or sheets, each cut short and on one line."""
    return listed([f'"{printable(" ".join(name[:60].split()))}"' for name in names], 12)
