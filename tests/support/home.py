"""A real home on disk, and the few verbs in which the tests tell their stories."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
from click.testing import CliRunner

from inbox_assets import tasks
from inbox_assets.audit.verify import verify_feed
from inbox_assets.cli import main
from inbox_assets.clock import Clock
from inbox_assets.corrections import replay as resolve
from inbox_assets.corrections.rollback import roll_back
from inbox_assets.health.survey import survey
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.paths import FOLDERS, Home
from inbox_assets.home.project import Project
from inbox_assets.intake.collect import collect
from inbox_assets.intake.history import import_files
from inbox_assets.loading import retries
from inbox_assets.modelling import build
from inbox_assets.preparation import prepare
from inbox_assets.privacy import erase
from inbox_assets.privacy.prune import prune_feed
from inbox_assets.publishing.locked_feed import opened
from tests.support import shortcuts

ORDERS = {
    "start": "2026-03-01",
    "files": {"pattern": r"orders_(?P<part>[^\W\d_]+)_(?P<day>\d{8}).*\.csv", "stable_for": "0s"},
    "columns": [
        {"name": "order_id", "type": "integer", "required": True},
        {"name": "customer", "type": "text", "personal": True},
        {"name": "amount", "type": "decimal", "scale": 2},
    ],
    "key": ["order_id"],
    "summary": {"measures": {"orders": "count(*)", "revenue": "sum(amount)"}},
}
IZMIR = "orders_izmir_20260302.csv"
ANKARA = "orders_ankara_20260302.csv"
MARCH_2 = date(2026, 3, 2)


shortcuts.share_compiled_statements()


def day(number, part="izmir"):
    return f"orders_{part}_202603{number:02}.csv"


def orders(amounts, first_id=1, customer="c{}"):
    rows = (f"{id},{customer.format(id)},{amount}\n" for id, amount in enumerate(amounts, first_id))
    return "order_id,customer,amount\n" + "".join(rows)


class SetClock(Clock):
    """Stands still, but for sleep. `during_sleep` is called once, in the next one."""

    def __init__(self):
        self.moment = datetime(2026, 3, 20, 12, tzinfo=UTC)
        self.during_sleep = None

    def now(self):
        return self.moment

    def sleep(self, seconds):
        act, self.during_sleep = self.during_sleep, None
        if act:
            act()
        self.advance(seconds=seconds)

    def advance(self, **delta):
        self.moment += timedelta(**delta)


class SampleHome:
    """`run` and `backfill` call the rules without Dagster, on a set clock. `cli` is real."""

    def __init__(self, root, feed=True):
        self.root = Path(root)
        self.home, self.clock = Home(self.root), SetClock()
        if feed:
            self.feed()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def feed(self, name="orders", **keys):
        """The sample feed with other keys. `files` is merged, and None takes a key out."""
        whole = ORDERS | keys | {"files": ORDERS["files"] | keys.get("files", {})}
        whole = {key: value for key, value in whole.items() if value is not None}
        self.write(f"feeds/{name}.yaml", json.dumps(whole, indent=1, ensure_ascii=False))

    def settings(self, **keys):
        self.write("inbox.yaml", json.dumps(keys, indent=1))

    def drop(self, name=IZMIR, content=None, *, amounts=("10.00", "5.00"), feed="orders", **more):
        content = orders(amounts, **more) if content is None else content
        return self.write(f"data/{feed}/gelen/{name}", content)

    @contextmanager
    def open(self):
        project = Project.read(self.home)
        # A model leaves its views in the engine.
        engine = None if project.models else shortcuts.engine(os.getpid())
        with Inbox(self.home, clock=self.clock, engine=engine) as inbox:
            prepare(inbox, project)
            yield inbox, project

    @contextmanager
    def locked(self, feed="orders"):
        with self.open() as (inbox, project), opened(inbox, project.feed(feed)) as locked:
            yield locked

    def scan(self, patience=timedelta(minutes=1)):
        with self.open() as (inbox, project):
            for name in project.feeds:
                collect(inbox, project.feed(name), project.neighbours[name], patience=patience)

    def load(self, task="load", first=date.min, last=date.max, *, hurry=True):
        """Returns the faults."""
        done = tasks.Done()
        with self.open() as (inbox, project):
            for name in project.feeds:
                if hurry:
                    retries.hurry(inbox, name)
                with opened(inbox, project.feed(name)) as locked:
                    tasks.work(locked, task, first, last, done)
            for model in project.models.values():
                with build.opened(inbox, model, project.feeds) as builder:
                    builder.build()
        return [str(error) for error in done.errors]

    def run(self):
        self.scan()
        assert (errors := self.load()) == [], errors

    def deliver(self, *args, **keys):
        self.drop(*args, **keys)
        self.run()

    def backfill(self, first=date.min, last=date.max):
        assert self.load("backfill", first, last) == []

    def requeue(self, *accept, feed="orders"):
        with self.open() as (inbox, project):
            resolve.replay(inbox, project.feed(feed), failed=not accept, accept=accept, actor="t")

    def replay(self, *accept, feed="orders"):
        self.requeue(*accept, feed=feed)
        assert (errors := self.load()) == [], errors

    def import_(self, paths, day=None):
        with self.open() as (inbox, project):
            assert import_files(inbox, project.feed("orders"), paths, day) == []

    def dismiss(self, id):
        with self.open() as (inbox, project):
            resolve.dismiss(inbox, project.feed("orders"), id, actor="t")

    def roll_back(self, day=MARCH_2, part=None, version=None):
        with self.locked() as locked:
            roll_back(locked, day, part=part, version=version, actor="t", why="")

    def erase(self, column, value, *, unloaded=False, models=()):
        """It goes on record. The next load carries it out."""
        with self.locked() as locked:
            reach = erase.find(locked, column, value, models)
            erase.record(locked, column, value, reach, models, unloaded=unloaded, actor="t")

    def prune(self):
        with self.locked() as locked:
            return prune_feed(locked, dry_run=False)

    def sql(self, query):
        with self.open(), duckdb.connect(str(self.home.warehouse), read_only=True) as warehouse:
            return warehouse.execute("set TimeZone = 'UTC'").execute(query).fetchall()

    def column(self, query):
        return [value for (value,) in self.sql(query)]

    def amounts(self, layer="temiz"):
        return self.column(f"select amount::text from orders.{layer} order by _day, _part, _line")

    def states(self):
        return self.column("select state from inbox.files order by delivery")

    def reason(self):
        """Of the last delivery."""
        return self.column("select reason from inbox.files order by delivery")[-1]

    def files(self, folder, feed="orders"):
        top = self.home.folder(feed, folder)
        found = (path.relative_to(top).as_posix() for path in top.rglob("*") if path.is_file())
        return sorted(name for name in found if ".report." not in name)

    def everywhere(self, feed="orders"):
        return [f"{folder}/{name}" for folder in FOLDERS for name in self.files(folder, feed)]

    def table_files(self, table="*", day="2", feed="orders"):
        """Live or retired."""
        return sorted(self.root.glob(f".inbox/tables/{feed}/{table}/files/{day}*.parquet"))

    def stored_text(self):
        """All rows of all tables' files, live or retired."""
        files = self.root.glob(".inbox/tables/**/*.parquet")
        return repr([pq.ParquetFile(path).read().to_pylist() for path in files])

    def tidy(self, **later):
        self.clock.advance(**later)
        with self.open() as (inbox, project):
            tasks.tidy(inbox, project.feeds)

    def survey(self):
        with self.open() as (inbox, project):
            return survey(inbox, project, look=True).problems

    def problems(self, severity="error"):
        return [problem for problem in self.survey() if problem.severity == severity]

    def kinds(self, severity="error"):
        return [problem.kind for problem in self.problems(severity)]

    def disagreements(self, feed="orders", severity=None):
        with self.locked(feed) as locked:
            return [str(f) for f in verify_feed(locked) if severity in (None, f.severity)]

    def cli(self, *arguments, code=0, input=None):
        if arguments[:1] in (("run",), ("backfill",)):
            shortcuts.give_instance(self.home)
        words = ["--home", str(self.root), *map(str, arguments)]
        result = CliRunner().invoke(main, words, input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        assert "Traceback" not in result.output
        return result

    def command(self, *arguments):
        return [
            sys.executable,
            "-m",
            "inbox_assets",
            "--home",
            str(self.root),
            *map(str, arguments),
        ]

    def spawn(self, *arguments, **keys):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command(*arguments), **pipes | keys)
