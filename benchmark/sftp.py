"""SFTP: a large download beside OpenSSH's own client, and a scan of many unchanged files."""

import filecmp
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from inbox_assets.config.source import SourceConfig
from inbox_assets.intake.connection import Connection
from inbox_assets.intake.scan import scan
from inbox_assets.sources.connect import open_source
from inbox_assets.sources.download import download
from tests.support.home import SampleHome, orders
from tests.support.servers.proxy import FRONT, Proxy
from tests.support.servers.site import DiskSite
from tests.support.servers.ssh import openssh

Row = tuple[str, str, str]
MEGABYTES = 200
FILES = 10_000
ROUND_TRIP = 0.030
ROUNDS = 3


def measure(scratch: Path) -> list[Row]:
    """Rows of (work, measured, target). Every time includes the login."""
    with tempfile.TemporaryDirectory(dir=scratch, prefix="sftp") as name:
        directory = Path(name).absolute()
        with openssh(directory, _program) as new_site:
            site = new_site()
            site.put("large", random.Random(1).randbytes(MEGABYTES * 10**6))
            rows = [_download("on loopback", site, site.keys, directory)]
            with Proxy(site.ports, delay=ROUND_TRIP / 2):
                where = f"with {ROUND_TRIP * 1000:.0f} ms of added delay"
                rows.append(_download(where, site, site.keys | {"host": FRONT}, directory))
            return [*rows, _scan(new_site(), directory)]


def _download(where: str, site: DiskSite, keys: dict[str, Any], directory: Path) -> Row:
    copy = directory / "copy"

    def ours() -> None:
        with closing(open_source(SourceConfig(**keys), root=directory, feed="large")) as source:
            [entry] = source.list()
            download(source, entry, copy)

    def theirs() -> None:
        # -f syncs the copy to disk, as ours does.
        command = [_program("sftp"), "-q", "-f", "-F", "none", "-P", str(keys["port"])]
        command += ["-i", keys["private_key"], "-o", "IdentitiesOnly=yes", "-o", "BatchMode=yes"]
        command += ["-o", f"UserKnownHostsFile={keys['known_hosts']}"]
        command += [f"{keys['username']}@{keys['host']}:{keys['path']}/large", str(copy)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def checked(contender: Callable[[], None]) -> float:
        seconds = _seconds(contender)
        filecmp.clear_cache()
        assert filecmp.cmp(copy, site.directory / "large", shallow=False)
        copy.unlink()
        return seconds

    rounds = [(checked(ours), checked(theirs)) for _ in range(ROUNDS)]
    own, other = map(min, zip(*rounds, strict=True))
    return (
        f"Download {MEGABYTES} MB over SFTP, {where}",
        f"{own:.2f} s; OpenSSH's sftp {other:.2f} s ({own / other:.1f}x)",
        "at most 2x",
    )


def _scan(site: DiskSite, directory: Path) -> Row:
    home = SampleHome(directory / "home")
    pattern = r"orders_(?P<part>\d+)_(?P<day>\d{8})\.csv"
    home.feed(source=site.keys, files={"pattern": pattern})
    for number in range(FILES):
        site.put(f"orders_{number}_202603{number % 20 + 1:02}.csv", orders(["1.00"]).encode())
    with home.open() as (inbox, project):

        def look() -> None:
            with Connection(inbox, project.feed("orders")) as connection:
                scan(inbox, connection)

        look()
        best = min(_seconds(look) for _ in range(ROUNDS))
        assert inbox.ledger.last_delivery() == FILES
    return f"Scan {FILES:,} unchanged files over SFTP", f"{best:.2f} s", "under 3 s"


def _seconds(work: Callable[[], None]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _program(name: str) -> str:
    if found := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    raise SystemExit(f"This benchmark needs OpenSSH's {name}. Install its server and client.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in measure(Path(scratch)):
            print(" | ".join(row))
