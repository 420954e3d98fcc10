"""Packs a home with a feed for each way in which ledger 1 could lose or double rows.

It runs in a checkout of d9d835d, with tests/support/exports.py copied there. With LEDGER_URL set to
an empty Postgres, it also dumps that release's sample home from there.

python -m tests.released.make_damaged_home
"""

import gzip
import os
import subprocess
import tarfile
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from inbox_assets.loading.board import Board
from inbox_assets.loading.withdraw import roll_back

from inbox_assets.errors import TransientError
from inbox_assets.intake.history import import_files
from tests.released.make_home import _KEPT, TODAYS, anonymous
from tests.released.test_old_homes import unpacked
from tests.support.exports import daily, day, describe, hourly, text
from tests.support.home import ANKARA, IZMIR, MARCH_2, ORDERS, SampleHome, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]


def by_rows(home):
    def send(feed, *files, kind="date", **keys):
        describe(home, kind, feed, **keys)
        for name, rows in files:
            home.deliver(name, text(rows), feed=feed)

    cuts = ((f"{n}.csv", hourly(24 * n, 24 * n + 24)) for n in range(3))
    send("midnight", *cuts, kind="timestamp", timezone="Europe/Istanbul")
    rolling = ((f"{n}.csv", hourly(24 * n + 6, 24 * n + 78)) for n in range(3))
    send("rolling", *rolling, kind="timestamp")
    stray = [*daily(range(5, 13), 2), (7, day(0), 1)]
    send("stray", ("all.csv", daily(range(1, 12), 2)), ("last.csv", stray))
    send("accounts", ("0801.csv", daily([7])), ("0802.csv", daily([7], first_id=5000)))
    send("sound", *((f"{n}.csv", daily(range(n, n + 4), 2)) for n in range(3)), key=["id"])
    send("corrected", ("a.csv", hourly(8, 18)), ("a.csv", hourly(9, 17)), kind="timestamp")


def by_names(home):
    home.feed("fault")
    home.deliver(amounts=["1", "x"], feed="fault")
    with mock.patch.object(Board, "overtakes", side_effect=TransientError("It is busy.")):
        home.drop(amounts=["1", "2"], feed="fault")
        home.scan()
        home.load()

    home.feed("stated", files={"pattern": r"orders_(?P<day>\d{8})_v(?P<version>\d+)\.csv"})
    for version, amount in ((1, 1), (2, 2), (3, 1)):
        home.deliver(f"orders_20260302_v{version}.csv", amounts=[amount], feed="stated")

    home.feed("imported")
    home.deliver(amounts=["2"], feed="imported")
    with home.open() as (inbox, project):
        import_files(inbox, project.feed("imported"), [home.write(f"old/{IZMIR}", orders([1]))])

    home.feed("dots", files={"pattern": ".+"})
    home.deliver("sınır.csv", amounts=["1"], feed="dots")
    home.deliver("sinir.csv", amounts=["2"], first_id=2, feed="dots")

    home.feed("swapped", start="2026-01-01", files={"day_format": "%Y%d%m"})
    home.deliver(amounts=["1"], feed="swapped")
    home.feed("swapped", start="2026-01-01")
    home.deliver(amounts=["2"], feed="swapped")

    home.feed("renamed")
    home.deliver(amounts=["100"], feed="renamed")
    net, summary = AMOUNT | {"name": "net", "aliases": "amount"}, {"measures": {"n": "sum(net)"}}
    home.feed("renamed", columns=[ID, CUSTOMER, net], summary=summary)
    home.deliver(ANKARA, amounts=["10"], first_id=5, feed="renamed")

    home.feed("ancient", source={"after": "leave"}, files={"pattern": ".+"})
    os.utime(home.drop(feed="ancient"), (datetime(2024, 3, 1, tzinfo=UTC).timestamp(),) * 2)
    home.run()


def cut_off(home):
    """Two rollbacks are on record, and the feed file of one then refuses the earlier version."""
    for feed in ("undone", "blocked"):
        home.feed(feed)
        for amount in ("1", "7"):
            home.deliver(amounts=[amount], feed=feed)
    for feed in ("undone", "blocked"):
        with home.workspace(feed) as workspace:
            roll_back(workspace, MARCH_2, part=None, version=None, actor="test", why="")
    home.feed("blocked", columns=[ID, CUSTOMER, AMOUNT | {"min": 5}])


def dump(url):
    with tempfile.TemporaryDirectory() as root:
        home = unpacked(TODAYS, root)
        home.settings(ledger=url)
        home.cli("move-ledger")
        words = ["pg_dump", "--no-owner", "--inserts", "--schema", "inbox_assets", url]
        lines = subprocess.run(words, capture_output=True, check=True).stdout.splitlines(True)
    statements = b"".join(line for line in lines if not line.startswith((b"--", b"\\")))
    Path(__file__).with_name("ledger-1.postgres.sql.gz").write_bytes(gzip.compress(statements))


if __name__ == "__main__":
    target = Path(__file__).with_name("damaged-by-ledger-1.tar.gz")
    with tempfile.TemporaryDirectory() as root, tarfile.open(target, "w:gz") as archive:
        for harm in (by_rows, by_names, cut_off):
            harm(SampleHome(root, feed=False))
        for name in (name for name in _KEPT if Path(root, name).exists()):
            archive.add(Path(root, name), name, filter=anonymous)
    if url := os.environ.get("LEDGER_URL"):
        dump(url)
