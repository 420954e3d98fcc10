"""Kill `run`, `rollback` and `erase` at random moments, under a stream of files and an analyst.

Two workers run the real commands, Dagster included. Each file's rows all carry its own number and
its size, so the analyst can tell a whole part from a partial or a mixed one. Each also has one row
of a guest, who may be erased.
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
from inbox_assets.reading.erased import Erased
from tests.crashes.forks import fork, leftovers, run, wait
from tests.support.home import SampleHome

TORN = """
select count(*) from (
    select 1 from orders.temiz where customer like 'file%' group by _day, _part
    having count(distinct customer) > 1 or count(*) != max(amount)
)
"""


class Partner:
    def __init__(self, home, chance):
        self.home, self.chance, self.sent = home, chance, {}
        """By name: its day and part, its text, and its first number and size if it is good."""

    def send(self):
        chance, number = self.chance, len(self.sent)
        if self.sent and chance.random() < 0.1:
            slot, text, good = chance.choice([*self.sent.values()])
        else:
            slot = f"2026-03-0{chance.randint(1, 6)}", chance.choice(["ankara", "bursa", "izmir"])
            size = chance.randint(2000, 3000)
            rows = [f"{id},file{number},{size}\n" for id in range(size)]
            rows.append(f"{size},guest{number},1\n")
            good = None if chance.random() < 0.1 else (number, size)
            text = "order_id,customer,amount\n" + "".join(rows) + "x,x,x\n" * (not good)
        name = f"orders_{slot[1]}_{slot[0].replace('-', '')}_{number}.csv"
        draft = self.home.drop(".sending", text)
        os.utime(draft, (1e9 + number,) * 2)
        draft.rename(draft.with_name(name))
        self.sent[name] = slot, text, good

    def command(self):
        """What the user does next."""
        verb = self.chance.choices(["run", "rollback", "erase"], [6, 2, 1])[0]
        slot, _, good = self.chance.choice([*self.sent.values()][-8:])
        if verb == "rollback":
            return [verb, "orders", slot[0], "--part", slot[1]]
        return (
            [verb, "orders", "customer", f"guest{good[0]}", "--yes"]
            if verb == "erase" and good
            else ["run"]
        )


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
    """Which rollbacks and erasures went on record before they were killed, the ledger says."""
    record = home.sql("select name, state, sha256 from inbox.files order by delivery")
    assert [name for name, _, _ in record] == [*partner.sent]
    with home.open() as (inbox, project):
        erased = Erased.of(inbox, project.feed("orders"))
    current, kept, passed = {}, Counter(), set()
    for name, state, sha256 in record:
        slot, text, good = partner.sent[name]
        assert sha256 == hashlib.sha256(text.encode()).hexdigest()
        assert (
            state in (("finished", "skipped") if good else ("quarantined",)) or state == "withdrawn"
        )
        assert state != "skipped" or sha256 in passed
        passed.add(sha256)
        gone = good and erased.in_line(f"guest{good[0]}")
        kept[sha256] += not gone
        if state == "finished":
            current[slot] = {f"file{good[0]}": good[1]} | ({} if gone else {f"guest{good[0]}": 1})
    found = {}
    for day, part, customer, rows in home.sql(
        "select _day::text, _part, customer, count(*) from orders.temiz group by all"
    ):
        found.setdefault((day, part), {})[customer] = rows
    assert found == current
    assert home.sql("select sum(orders) from orders.ozet") == home.sql(
        "select count(*) from orders.temiz"
    )
    files = (home.root / "data/orders" / name for name in home.everywhere())
    assert Counter(hashlib.sha256(path.read_bytes()).hexdigest() for path in files) == +kept
    assert home.files("gelen") == home.disagreements() == leftovers(home) == [], leftovers(home)
    withdrawn = sum(state == "withdrawn" for _, state, _ in record)
    print(f"On record: {withdrawn} withdrawn, and {len(kept) - len(+kept)} files of erased guests.")


def soak(directory, kills, seed):
    home, chance = SampleHome(directory / "home"), random.Random(seed)
    home.feed(key=["_part", "order_id"])
    partner, log, stop = Partner(home, chance), directory / "log", directory / "stop"
    assert wait(fork(run, home, log)) == 0
    reader, workers, killed = fork(analyst, home, stop), {}, Counter()
    try:
        while killed.total() < kills:
            while len(workers) < 2:
                partner.send()
                words = partner.command()
                # An erasure first searches every file, and waits for queries under way.
                span = 2.5 if words[0] != "erase" else 8 + len(partner.sent) / 20
                deadline = time.monotonic() + chance.uniform(0.05, span)
                workers[fork(run, home, log, words)] = deadline, words[0]
            for pid, (moment, verb) in list(workers.items()):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if not ended and time.monotonic() >= moment:
                    os.kill(pid, signal.SIGKILL)
                    ended, status = os.waitpid(pid, 0)
                if ended:
                    del workers[pid]
                    code = os.waitstatus_to_exitcode(status)
                    killed[verb] += code == -signal.SIGKILL
                    # A rollback is refused where its part is empty, or the version before is gone.
                    assert code != 2 or verb == "rollback", log.read_text()[-3000:]
            time.sleep(0.005)
    finally:
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
            wait(pid)
        last = wait(fork(run, home, log))
        stop.touch()
        seen = wait(reader)
    said = log.read_text()
    assert last in (0, 1) and "has a bug" not in said and "Traceback" not in said, said[-3000:]
    assert seen == 0 and wait(fork(judge, home, partner)) == 0
    verbs = ", ".join(f"{count} of {verb}" for verb, count in killed.items())
    print(f"{killed.total()} kills ({verbs}) and {len(partner.sent)} files: none lost or doubled.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="inbox-soak-") as scratch:
        sys.exit(soak(Path(scratch), options.kills, options.seed))
