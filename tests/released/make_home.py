"""Packs a small home in today's formats. Run it once for each new format, and keep the old ones.

python -m tests.released.make_home
"""

import tarfile
import tempfile
from pathlib import Path

from inbox_assets.ledger.schema import VERSION
from inbox_assets.warehouse.store import FORMAT
from tests.support.home import SampleHome

TODAYS = Path(__file__).with_name(f"ledger-{VERSION}-tables-{FORMAT}.tar.gz")
_KEPT = (
    "feeds",
    "models",
    "data",
    ".inbox/tables",
    ".inbox/ledger.sqlite",
    ".inbox/erasure.key",
    ".inbox/erasures.json",
)


def fill(home):
    """A correction, a failed one over it, an erased person, a claimed file and a model."""
    home.write(
        "models/total.sql", "select sum(amount) as total from orders.temiz where _day = $day"
    )
    for amounts in (["1", "2"], ["3", "4"], ["5", "x"]):
        home.deliver(amounts=amounts)
    home.deliver("orders_izmir_20260303.csv", amounts=["6", "7"], first_id=8)
    home.erase("customer", "c9", models=["total"])
    home.run()
    home.drop("orders_izmir_20260304.csv", amounts=["8", "9"], first_id=8)
    home.scan()


def unpacked(archive, root):
    with tarfile.open(archive) as packed:
        packed.extractall(root, filter="data")
    return SampleHome(root, feed=False)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root, tarfile.open(TODAYS, "x:gz") as archive:
        fill(SampleHome(root))
        for name in _KEPT:
            archive.add(Path(root, name), name, filter=anonymous)
