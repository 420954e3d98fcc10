"""A correction is loaded with ever more room, on a volume that really runs out.

Run as `python -m tests.crashes.full_volume DIRECTORY`, where that is a small volume of its own.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import inbox_assets.cli.passes
import inbox_assets.orchestration.launch  # noqa: F401  Imported once, for all the children.
from tests.crashes.forks import fork, leftovers, run, wait
from tests.support.home import SampleHome

ROWS = 60_000
KILOBYTES = (0, 100, 250, 400, 700, 1000, 2600, 20_000)


def whole(home, *counts):
    (found,) = home.column("select count(*) from orders.temiz")
    assert found in counts and home.files("hatali") == [] and len(home.everywhere()) == 2


def mended(home):
    whole(home, ROWS)
    assert home.column("select orders from orders.ozet") == [ROWS]
    assert home.states() == ["finished"] * 2
    assert leftovers(home) == home.disagreements() == [], leftovers(home)


def main(volume, scratch):
    home, log, filler = SampleHome(volume / "home"), scratch / "log", volume / "filler"
    home.drop()
    assert wait(fork(run, home, log)) == 0
    home.drop(amounts=[f"{n * 7919 % 1_000_003}.25" for n in range(ROWS)])
    shutil.copytree(home.root, scratch / "start")
    codes = []
    for room in KILOBYTES:
        shutil.rmtree(home.root)
        shutil.copytree(scratch / "start", home.root)
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(volume).free - room * 1024)
        log.write_text("")
        codes.append(wait(fork(run, home, log)))
        told = log.read_text()
        print(f"With {room} KB: {told}")
        assert codes[-1] == 0 or (codes[-1] == 2 and "disk is full" in told)
        assert "Traceback" not in told and "bug" not in told
        filler.unlink()
        assert wait(fork(whole, home, 2, ROWS)) == 0
        assert wait(fork(run, home, log)) == 0, log.read_text()
        assert wait(fork(mended, home)) == 0
    assert codes.count(2) >= 5 and codes[-1] == 0, codes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="inbox-full-") as directory:
        main(Path(sys.argv[1]), Path(directory))
