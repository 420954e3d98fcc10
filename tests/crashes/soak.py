"""`make soak`: kill `run` at random moments, under a stream of files and a reading analyst.

Two workers run the real command, Dagster included. Each file's rows all carry its own number and
its size, so the analyst can tell a whole part from a partial or a mixed one.
"""

import argparse
import hashlib
import os
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import duckdb

import inbox_assets.cli.passes
import inbox_assets.orchestration.launch  # noqa: F401  Imported once, for all the children.
from tests.crashes.forks import fork, leftovers, run, wait
from tests.support.home import SampleHome

TORN = """
select count(*) from (
    select 1 from orders.temiz group by _day, _part
    having count(distinct customer) > 1 or count(*) != max(amount)
)
"""


class Partner:
    def __init__(self, home, chance):
        self.home, self.chance = home, chance
        self.sent, self.current, self.hashes = [], {}, Counter()

    def send(self):
        chance, number = self.chance, self.hashes.total()
        if self.sent and chance.random() < 0.1:
            slot, text = chance.choice(self.sent)
        else:
            slot = f"2026030{chance.randint(1, 6)}", chance.choice(["ankara", "bursa", "izmir"])
            size = chance.randint(2000, 3000)
            rows = [f"{id},file{number},{size}\n" for id in range(size)]
            if chance.random() < 0.1:
                rows.append("x,x,x\n")
            else:
                self.current[slot] = f"file{number}", size
            text = "order_id,customer,amount\n" + "".join(rows)
            self.sent.append((slot, text))
        draft = self.home.drop(".sending", text)
        os.utime(draft, (1e9 + number,) * 2)
        draft.rename(draft.with_name(f"orders_{slot[1]}_{slot[0]}_{number}.csv"))
        self.hashes[hashlib.sha256(text.encode()).hexdigest()] += 1


def analyst(home, stop):
    """Any error ends the soak."""
    tables = ("orders.ham", "orders.ozet", "orders.rejects", "orders.latest", "inbox.files")
    queries = 0
    with duckdb.connect(str(home.home.warehouse), read_only=True) as warehouse:
        while not stop.exists():
            assert warehouse.execute(TORN).fetchall() == [(0,)], "the analyst saw a partial day"
            for table in tables:
                warehouse.execute(f"select max(columns(*)) from {table}").fetchall()
            queries += 1 + len(tables)
            time.sleep(0.05)
    print(f"The analyst saw no partial day and no error in {queries:,} queries.")


def judge(home, partner):
    query = (
        "select strftime(_day, '%Y%m%d'), _part, customer, count(*) from orders.temiz group by all"
    )
    assert {(day, part): (file, n) for day, part, file, n in home.sql(query)} == partner.current
    assert home.sql("select sum(orders) from orders.ozet") == home.sql(
        "select count(*) from orders.temiz"
    )
    kept = (home.root / "data/orders" / name for name in home.everywhere())
    assert Counter(hashlib.sha256(path.read_bytes()).hexdigest() for path in kept) == partner.hashes
    assert len(home.states()) == partner.hashes.total()
    assert set(home.states()) <= {"finished", "quarantined", "skipped"}
    assert home.files("gelen") == home.disagreements() == leftovers(home) == [], leftovers(home)


def soak(directory, kills, seed):
    home, chance = SampleHome(directory / "home"), random.Random(seed)
    home.feed(key=["_part", "order_id"])
    partner, log, stop = Partner(home, chance), directory / "log", directory / "stop"
    assert wait(fork(run, home, log)) == 0
    reader, workers, killed, codes = fork(analyst, home, stop), {}, 0, Counter()
    try:
        while killed < kills:
            while len(workers) < 2:
                partner.send()
                workers[fork(run, home, log)] = time.monotonic() + chance.uniform(0.05, 2.5)
            for pid, moment in list(workers.items()):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if not ended and time.monotonic() >= moment:
                    os.kill(pid, signal.SIGKILL)
                    ended, status = os.waitpid(pid, 0)
                if ended:
                    del workers[pid]
                    codes[os.waitstatus_to_exitcode(status)] += 1
                    killed = codes[-signal.SIGKILL]
            time.sleep(0.005)
    finally:
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
            wait(pid)
        last = wait(fork(run, home, log))
        stop.touch()
        seen = wait(reader)
    assert set(codes) | {last} <= {0, 1, -signal.SIGKILL}, (codes, last, log.read_text()[-3000:])
    assert seen == 0 and wait(fork(judge, home, partner)) == 0
    print(f"{killed} kills and {partner.hashes.total()} files: none lost or doubled.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="inbox-soak-") as scratch:
        sys.exit(soak(Path(scratch), options.kills, options.seed))
