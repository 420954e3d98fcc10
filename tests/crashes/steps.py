"""Kill a process before each durable step in turn, and see that the next one puts all right.

Run as `python -m tests.crashes.steps STORY DIRECTORY [EVERY]`. It prints the steps it got past.
"""

import itertools
import os
import shutil
import signal
import sys
from datetime import date
from pathlib import Path

import alembic.command  # noqa: F401  Imported once, for all the children.
import charset_normalizer  # noqa: F401
import duckdb  # noqa: F401
import sqlalchemy as sa

from inbox_assets import disk, tasks
from inbox_assets.corrections import reconcile, renaming
from inbox_assets.home.project import Project
from tests.crashes.forks import fork, leftovers, wait
from tests.released.make_home import TODAYS, unpacked
from tests.support.home import ANKARA, IZMIR, ORDERS, SampleHome


class Intake:
    """A correction, a bad file with its reports and a duplicate, each with a companion."""

    def before(self, home):
        home.feed(files={"companion": ".done"})
        home.drop(f"{IZMIR}.done", "")
        home.deliver(IZMIR, amounts=["1"])
        for name, amount in [(IZMIR, "2"), (ANKARA, "x"), ("orders_izmir_20260302_b.csv", "1")]:
            home.drop(name, amounts=[amount])
            home.drop(f"{name}.done", "")

    def act(self, home):
        home.run()

    def check(self, home):
        assert sorted(home.states()) == ["finished", "finished", "quarantined", "skipped"]
        assert (home.amounts(), home.amounts("ham")) == (["2.00"], ["x", "2"])
        assert [len(home.files(folder)) for folder in ("gelen", "tamam", "hatali")] == [0, 6, 2]
        assert len(list(home.root.rglob("*.report.*"))) == 2


class NewColumns:
    """Every table is rewritten, and then rebuilt."""

    def before(self, home):
        home.deliver(amounts=["1.25"])
        home.feed(columns=[*ORDERS["columns"][:2], ORDERS["columns"][2] | {"scale": 3}])

    def act(self, home):
        home.backfill()

    def check(self, home):
        assert home.amounts() == ["1.250"]


class Rollback:
    def before(self, home):
        home.deliver(amounts=["1"])
        home.deliver(amounts=["2"])

    def act(self, home):
        home.roll_back()
        home.run()

    def check(self, home):
        on_record = home.states()[1] == "withdrawn"
        assert home.amounts() == (["1.00"] if on_record else ["2.00"])


class Erasure:
    def before(self, home):
        home.deliver(amounts=["1", "2"], customer="{}erased")
        home.deliver(amounts=["3", "x"], customer="{}erased")

    def act(self, home):
        home.erase("customer", "1erased", unloaded=True, models=["total"])
        home.run()

    def check(self, home):
        with home.open() as (inbox, _):
            on_record = bool(inbox.ledger.erasures("orders"))
        if not on_record:
            self.act(home)
        assert (home.amounts(), home.amounts("ham"), home.everywhere()) == (["2.00"], ["x"], [])
        assert home.column("select rows_erased from inbox.files") == [1, 1]
        assert "1erased" not in home.stored_text()


class Rename:
    """There and back, so that the model reads it again."""

    def before(self, home):
        home.deliver(amounts=["1"])
        home.deliver(amounts=["x"])

    def act(self, home):
        for old, new in (("orders", "sales"), ("sales", "orders")):
            self.rename(home, old, new)

    def rename(self, home, old, new):
        with home.open() as (inbox, _):
            if inbox.ledger.has_history(old):
                renaming.rename(inbox, old, new, ())

    def mend(self, home):
        """The command that was cut off is given again."""
        if (home.root / "feeds/sales.yaml").exists():
            self.rename(home, "orders", "sales")
        self.rename(home, "sales", "orders")

    def check(self, home):
        assert (home.amounts(), home.kinds()) == (["1.00"], ["quarantined"])
        assert len(home.everywhere()) == 2


class Sweep:
    """The files that a correction retired are deleted."""

    def before(self, home):
        for amount in "13":
            home.deliver(amounts=[amount], customer="outdated")
        home.deliver(amounts=["2"])

    def act(self, home):
        home.clock.advance(hours=1)
        with home.open() as (inbox, _):
            tasks.tidy(inbox, ["orders", "models.total"])

    def check(self, home):
        self.act(home)
        assert home.amounts() == ["2.00"] and "outdated" not in home.stored_text()


class Upgrade:
    """A home of the last released formats."""

    def before(self, home):
        shutil.rmtree(home.root)
        unpacked(TODAYS.with_name("ledger-1-tables-2.tar.gz"), home.root)

    def act(self, home):
        with home.open():
            pass

    def check(self, home):
        assert home.amounts() == ["3.00", "4.00", "6.00", "8.00"]
        assert (home.kinds(), home.table_files(day="../")) == (["quarantined"], [])
        for day in (4, 3):
            home.roll_back(date(2026, 3, day))
        home.run()


class Reconcile:
    """The ledger is deleted."""

    def before(self, home):
        home.deliver(amounts=["1", "2"])
        home.erase("customer", "c2")
        home.run()
        home.deliver(amounts=["3", "4"])
        home.deliver(amounts=["5"])
        home.home.ledger.unlink()

    def act(self, home):
        with home.open() as (inbox, _):
            reconcile.reconcile(inbox, reconcile.forgotten(inbox))

    def mend(self, home):
        self.act(home)
        (stray,) = home.home.folder("orders", "isleniyor").glob("*/*")
        stray.unlink()
        home.drop(amounts=["5", "6"])

    def check(self, home):
        assert (home.amounts(), home.kinds()) == (["5.00"], [])


def die_before_step(number):
    steps = itertools.count(1)

    def guarded(step):
        def call(*arguments, **keys):
            if next(steps) == number:
                os.kill(os.getpid(), signal.SIGKILL)
            return step(*arguments, **keys)

        return call

    for owner, names in (
        (os, ("replace", "rename")),
        (disk, ("rename_new", "swap")),
        (sa.Connection, ("commit",)),
    ):
        for name in names:
            setattr(owner, name, guarded(getattr(owner, name)))
    unlink, guarded_unlink = Path.unlink, guarded(Path.unlink)
    Path.unlink = lambda path, **keys: (guarded_unlink if path.exists() else unlink)(path, **keys)


def killed(story, home, number):
    die_before_step(number)
    story.act(home)


def restarted(story, home):
    getattr(story, "mend", id)(home)
    home.run()
    with home.open() as (inbox, _):
        tasks.tidy(inbox, ["orders", "models.total"])
    story.check(home)
    sums = (
        "select sum(amount), min(revenue), min(total) from orders.temiz, orders.ozet, models.total"
    )
    assert len(set(*home.sql(sums))) == 1
    assert home.disagreements() == leftovers(home) == [], leftovers(home)


def main(name, directory, every=1):
    story, home, start = globals()[name](), SampleHome(directory / "home"), directory / "start"
    home.write(
        "models/total.sql", "select sum(amount) as total from orders.temiz where _day = $day"
    )
    # Builds the validators once, for all the children.
    assert Project.read(home.home).feeds
    assert wait(fork(story.before, home)) == 0
    shutil.copytree(home.root, start)
    for number in itertools.count(1, every):
        code = wait(fork(killed, story, home, number))
        assert code in (0, -signal.SIGKILL)
        assert wait(fork(restarted, story, home)) == 0, f"killed before step {number}"
        if code == 0:
            break
        shutil.rmtree(home.root)
        shutil.copytree(start, home.root)
    return number - 1


if __name__ == "__main__":
    print(main(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:])))
