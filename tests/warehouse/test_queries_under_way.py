"""A query reads a day's footer, a load replaces the day, and then the query reads its pages."""

import os
import random
import shutil
import threading
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from inbox_assets import tasks
from inbox_assets.privacy import erase
from inbox_assets.privacy.prune import prune_feed
from inbox_assets.warehouse import replacing, sql
from inbox_assets.warehouse.spool import Spool
from tests.support.home import IZMIR, ORDERS

NOW = datetime(2026, 3, 20, tzinfo=UTC)


class Query:
    """Has read the footer, and has yet to read the pages."""

    def __init__(self, path):
        self.path, self.footer = path, pq.read_metadata(path)
        self.began_with = pq.ParquetFile(path).read()

    def reads_what_it_began_with(self):
        try:
            return pq.ParquetFile(self.path, metadata=self.footer).read() == self.began_with
        except (OSError, pa.ArrowInvalid):
            return False


def queries(home):
    return [Query(path) for path in home.root.glob(".inbox/tables/*/*/*.parquet")]


def tidy(home, **later):
    home.clock.advance(**later)
    with home.open() as (inbox, _):
        tasks.tidy(inbox, ["orders"])


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.root.glob(".inbox/tables/*/*/*.parquet"))


def draft(path, rows):
    spool = Spool(rows.schema, path)
    for batch in rows.to_batches():
        spool.add(batch)
    return spool.close(to_disk=True).path


@pytest.fixture
def loaded(home):
    home.feed(gates={"rejected": {"max": 1}}, keep={"tables": "30d"})
    home.write("models/people.sql", "select customer from orders.temiz where _day = $day")
    home.deliver(amounts=["1", "2", "x"], customer="first-sender")
    return home


def correct(home):
    for amount in range(3):
        home.deliver(amounts=[amount, 7])


def widen(home):
    home.feed(columns=[{"name": "city", "may_be_absent": True}, *ORDERS["columns"]])
    home.run()


@pytest.mark.parametrize("change", [correct, widen])
def test_in_every_table_it_reads_the_old_rows_whole(loaded, change):
    under_way = queries(loaded)
    change(loaded)
    tidy(loaded, minutes=4)
    assert sum(query.began_with.num_rows > 0 for query in under_way) == 8
    assert [q.path for q in under_way if not q.reads_what_it_began_with()] == []


def test_replaced_rows_leave_the_disk_after_the_grace_and_the_rest_stay_in_place(loaded):
    correct(loaded)
    under_way = queries(loaded)
    assert b"first-sender" in stored_bytes(loaded)
    tidy(loaded, minutes=5)
    assert b"first-sender" not in stored_bytes(loaded)
    assert all(query.reads_what_it_began_with() for query in under_way)
    assert list(loaded.root.glob(".inbox/unswept/*")) == []
    assert (loaded.amounts(), loaded.disagreements()) == (["2.00", "7.00"], [])


def test_an_erasure_reaches_a_person_who_is_only_in_replaced_rows(loaded):
    correct(loaded)
    # As after a restore that left the marks out.
    shutil.rmtree(loaded.home.private / "unswept")
    with loaded.locked() as locked:
        who = locked, "customer", "first-sender"
        erase.record(*who, erase.find(*who, ["people"]), ["people"], unloaded=True, actor="t")
    assert b"first-sender" in stored_bytes(loaded)
    loaded.run()
    assert b"first-sender" not in stored_bytes(loaded)


def test_a_pruned_day_is_emptied_at_once_and_keeps_its_name(loaded):
    under_way, seen = queries(loaded), []
    loaded.clock.advance(days=40)
    loaded.clock.during_sleep = lambda: seen.extend(q.reads_what_it_began_with() for q in under_way)
    with loaded.locked() as locked:
        prune_feed(locked, dry_run=False)
    assert seen == [True] * len(under_way) and all(query.path.exists() for query in under_way)
    orders = list(loaded.root.glob(".inbox/tables/orders/*/*.parquet"))
    assert not any(b"first-sender" in path.read_bytes() for path in orders)
    assert (loaded.amounts(), loaded.disagreements()) == ([], [])


def test_latest_skips_a_removed_day_but_not_a_loaded_day_of_no_rows(home):
    def latest():
        return home.column("select amount::int from orders.latest")

    def remove():
        with home.locked() as locked:
            table = locked.table("temiz")
            for origin, target in table.remove(date(2026, 3, 3), locked.staging, NOW):
                os.replace(origin, target)

    home.deliver(IZMIR, amounts=[1])
    home.deliver("orders_izmir_20260303.csv", amounts=[])
    assert latest() == []
    remove()
    widen(home)
    assert latest() == [1]
    home.deliver("orders_izmir_20260303.csv", amounts=[3])
    assert latest() == [3]


def test_a_backfill_that_changes_nothing_takes_no_room(loaded):
    before = {path: path.read_bytes() for path in loaded.root.glob(".inbox/tables/orders/*/2*")}
    loaded.backfill()
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("damage", [b"", b"x", b"PAR1" + b"\xff" * 40 + b"\x20\0\0\0PAR1"])
def test_a_damaged_file_is_simply_replaced(tmp_path, damage):
    (stored := tmp_path / "stored").write_bytes(damage)
    assert not replacing.succeed(stored, draft(tmp_path / "draft", pa.table({"a": [1]})), NOW)


@pytest.mark.parametrize("seed", range(5))
def test_any_history_of_one_file(tmp_path, monkeypatch, seed):
    monkeypatch.setattr("inbox_assets.warehouse.spool.ROW_GROUP_BYTES", 2000)
    chance, stored, now = random.Random(seed), tmp_path / "stored", NOW
    under_way, largest = [], 0
    for _ in range(40):
        values = [chance.randrange(3) for _ in range(chance.choice([0, 1, 1, 50, 900]))]
        columns = {
            "n": pa.array(values, pa.int64()),
            "flag": pa.array([value > 1 for value in values], pa.bool_()),
            "amount": pa.array(map(Decimal, values), pa.decimal128(18, 2)),
            "extra": pa.array([{"k": str(v)} for v in values], pa.map_(pa.string(), pa.string())),
        }
        rows = pa.Table.from_batches(pa.table(columns).to_batches(100), pa.table(columns).schema)
        new = draft(tmp_path / "draft", rows)
        largest = max(largest, new.stat().st_size)
        replacing.succeed(stored, new, now)
        os.replace(new, stored)
        under_way = [
            (q, end or now) for q, end in under_way if not end or now - end < replacing.GRACE
        ]
        assert all(query.reads_what_it_began_with() for query, _ in under_way)
        under_way.append((Query(stored), None))
        found = duckdb.sql(f"select n from {sql.parquet(stored)}").fetchall()
        assert [n for (n,) in found] == values
        # Free places are used again, so the file does not grow without end.
        assert stored.stat().st_size < 10 * (largest + 4096)
        now += timedelta(seconds=chance.choice([70, 100, 400]))


def test_duckdb_never_fails_or_mixes_while_a_day_is_replaced_over_and_over(tmp_path):
    def version(number):
        size = 1000 + number % 7
        return pa.table({"version": [number] * size, "size": [size] * size})

    stored, faults, done = draft(tmp_path / "day.parquet", version(0)), [], threading.Event()
    query = (
        f"select count(distinct version), count(*) - max(size), max(size) - max(version) % 7 "
        f"from {sql.parquet(tmp_path, '*.parquet')}"
    )

    def analyst():
        with duckdb.connect() as connection:
            while not done.is_set():
                try:
                    faults.append(connection.execute(query).fetchall() != [(1, 0, 1000)])
                except duckdb.Error as error:
                    faults.append(error)

    (reader := threading.Thread(target=analyst)).start()
    try:
        for number in range(1, int(os.environ.get("REPLACEMENTS", "400"))):
            new = draft(tmp_path / "draft", version(number))
            replacing.succeed(stored, new, NOW + timedelta(seconds=number))
            os.replace(new, stored)
    finally:
        done.set()
        reader.join()
    assert faults and not any(faults), [fault for fault in faults if fault][:3]
