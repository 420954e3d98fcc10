"""Files whose rows say which day they are of."""

from datetime import date, datetime, timedelta


def describe(home, kind="date", name="orders", *, key=None, files=(), **keys):
    home.feed(
        name,
        **{"start": "2026-01-01"} | keys,
        files={"pattern": r".*\.csv", "day_from": "booked", **dict(files)},
        columns=[
            {"name": "id", "type": "integer"},
            {"name": "booked", "type": kind},
            {"name": "amount", "type": "decimal"},
        ],
        key=key,
    )


def text(rows):
    return "id,booked,amount\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def day(number):
    return date(2026, 1, 1) + timedelta(days=number)


def daily(days, each=10, first_id=0):
    """Each row has an id of its own."""
    return [(first_id + 100 * n + i, day(n), 1) for n in days for i in range(each)]


def hourly(first, last):
    """By the hour since 1 March 2026, 00:00 UTC. The hour is the id."""
    start = datetime(2026, 3, 1)
    return [(n, f"{start + timedelta(hours=n):%Y-%m-%dT%H:%M}:00Z", 1) for n in range(first, last)]


def ids(home, table="orders.temiz"):
    return home.column(f"select id::int from {table} order by 1")


def ids_of(*files):
    return sorted(row[0] for rows in files for row in rows)
