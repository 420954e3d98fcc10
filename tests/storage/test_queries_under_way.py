"""A query sees one commit of a table, whatever loads, rollbacks and erasures do meanwhile."""

import os
import shutil
import threading
from collections import Counter
from datetime import date

import duckdb
import pyarrow.parquet as pq
import pytest

from inbox_assets.warehouse import catalog, sql
from inbox_assets.warehouse.store import file_name
from tests.support.home import ANKARA, IZMIR, ORDERS


@pytest.fixture
def loaded(home):
    home.feed(gates={"rejected": {"max": 1}}, keep={"tables": "30d"})
    home.write("models/people.sql", "select customer from orders.temiz where _day = $day")
    home.deliver(amounts=["1", "2", "x"], customer="first-sender")
    return home


def contents(home):
    return {path: path.read_bytes() for path in home.root.glob(".inbox/tables/[om]*/**/2*")}


def test_replaced_files_stay_as_they_are_for_an_hour_and_then_leave_the_disk(loaded):
    before = contents(loaded)
    for amount in range(3):
        loaded.deliver(amounts=[amount, 7])
    loaded.tidy(minutes=59)
    assert len(before) == 5 and before.items() <= contents(loaded).items()
    loaded.tidy(minutes=1)
    assert "first-sender" not in loaded.stored_text() and len(contents(loaded)) == 4
    assert (loaded.amounts(), loaded.disagreements()) == (["2.00", "7.00"], [])


def test_the_hour_begins_when_recovery_has_renamed_the_head(loaded, monkeypatch):
    before = contents(loaded)
    with monkeypatch.context() as patch:
        patch.setattr("inbox_assets.storage.journal._roll_forward", lambda *_: 1 / 0)
        loaded.drop(amounts=[3, 4])
        loaded.scan()
        with pytest.raises(ZeroDivisionError):
            loaded.load()
    loaded.tidy(hours=2)
    loaded.tidy(minutes=1)
    assert before.items() <= contents(loaded).items() and loaded.amounts() == ["3.00", "4.00"]


def test_a_clock_that_is_set_back_keeps_no_replaced_file(loaded):
    loaded.clock.advance(days=3)
    loaded.deliver(amounts=[3, 4])
    loaded.tidy(days=-2)
    assert len(loaded.table_files("temiz")) == 1


def test_an_erasure_leaves_the_replaced_files_of_another_feed_their_hour(loaded):
    loaded.feed("other")
    for amount in (1, 2):
        loaded.deliver(amounts=[amount], feed="other")
    before = {*loaded.root.glob(".inbox/tables/other/**/2*")}
    loaded.erase("customer", "first-sender", unloaded=True, models=["people"])
    loaded.run()
    assert len(before) == 6 and before <= contents(loaded).keys()


def test_an_edit_of_the_columns_gives_a_file_just_replaced_two_seconds(loaded):
    loaded.deliver(amounts=[3, 4])
    before, seen = loaded.table_files("temiz"), []
    loaded.clock.during_sleep = lambda: seen.append(loaded.table_files("temiz"))
    loaded.feed(columns=[{"name": "city", "may_be_absent": True}, *ORDERS["columns"]])
    assert (loaded.amounts(), len(before), seen[:1]) == (["3.00", "4.00"], 2, [before])


@pytest.mark.parametrize("corrections", [0, 1])
def test_files_that_are_newer_than_the_head_are_not_seen(loaded, corrections):
    (path,) = loaded.table_files("temiz")
    for _ in range(corrections):
        loaded.deliver(amounts=["1.00", "2.00"])
    for number in (2 + corrections, 4, 900):
        shutil.copy(path, path.with_name(file_name(date(2026, 3, 2), number)))
    shutil.copy(path, path.with_stem(f"{path.stem} (copy)"))
    with sql.connect(loaded.home.warehouse) as warehouse:
        assert warehouse.sql("select count(*) from orders.temiz").fetchall() == [(2,)]


def test_a_number_is_used_again_only_after_its_file_is_gone(home):
    def numbers():
        return sorted(int(path.name.split(".")[2]) for path in home.table_files("temiz"))

    for amount in range(3):
        home.deliver(amounts=[amount])
    assert numbers() == [1, 2, 3]
    home.tidy(hours=1)
    home.deliver(amounts=[9])
    assert (numbers(), home.amounts()) == ([1, 3], ["9.00"])


def test_an_erasure_reaches_a_person_who_is_only_in_replaced_rows(loaded):
    loaded.deliver(amounts=[3, 4])
    loaded.erase("customer", "first-sender", unloaded=True, models=["people"])
    assert "first-sender" in loaded.stored_text()
    loaded.run()
    assert "first-sender" not in loaded.stored_text()


def test_a_pruned_day_is_hidden_first_and_unlinked_two_seconds_later(loaded):
    before, seen = loaded.table_files(), []
    loaded.clock.advance(days=40)
    loaded.clock.during_sleep = lambda: seen.append((loaded.amounts(), loaded.table_files()))
    loaded.prune()
    assert (seen, loaded.table_files(), loaded.disagreements()) == ([([], before)], [], [])


def test_latest_skips_a_removed_day_but_not_a_loaded_day_of_no_rows(home):
    def latest():
        return home.column("select amount::int from orders.latest")

    home.deliver(IZMIR, amounts=[1])
    home.deliver("orders_izmir_20260303.csv", amounts=[])
    assert latest() == []
    home.roll_back(date(2026, 3, 3))
    home.feed(columns=[{"name": "city", "may_be_absent": True}, *ORDERS["columns"]])
    assert latest() == [1]
    home.deliver("orders_izmir_20260303.csv", amounts=[3])
    assert latest() == [3]


def test_a_backfill_that_changes_nothing_takes_no_room(loaded):
    before = loaded.table_files()
    loaded.backfill()
    assert loaded.table_files() == before


def test_a_new_part_and_its_correction_leave_the_other_parts_files_alone(home):
    home.deliver(IZMIR, amounts=[1])
    (first,) = home.table_files("temiz")
    for amount in (2, 3):
        home.deliver(ANKARA, amounts=[amount], first_id=5)
    home.tidy(hours=1)
    files = home.table_files("temiz")
    assert first in files and [pq.read_metadata(path).num_rows for path in files] == [1, 1]


def test_the_small_files_of_a_day_are_merged_and_one_part_of_them_can_be_corrected(home):
    for id, part in enumerate("abcdefghij"):
        home.deliver(f"orders_{part}_20260302.csv", amounts=[id], first_id=id)
    home.deliver("orders_c_20260302.csv", amounts=[20], first_id=2)
    home.tidy(hours=1)
    assert sorted(pq.read_metadata(p).num_rows for p in home.table_files("temiz")) == [1, 9]
    assert home.column("select revenue::int from orders.ozet") == [63]
    assert home.disagreements() == []


@pytest.mark.parametrize("name", ["filename", "FileName"])
def test_a_partners_column_may_be_called_filename(home, name):
    home.feed(columns=[*ORDERS["columns"], {"name": name}])
    for text in ("a.pdf", "b.pdf"):
        home.deliver(content=f"order_id,customer,amount,{name}\n1,c,2,{text}\n")
    assert home.sql("select filename, _day::text from orders.latest") == [("b.pdf", "2026-03-02")]


def test_an_edit_of_the_columns_gives_every_file_another_name(loaded):
    """A query that holds an old footer would find other bytes at its offsets."""
    before = loaded.table_files("temiz")
    loaded.feed(columns=[{"name": "city", "may_be_absent": True}, *ORDERS["columns"]])
    assert loaded.amounts() == ["1.00", "2.00"]
    assert not any(path.exists() for path in before)


def test_duckdb_never_opens_a_retired_file(loaded):
    (retired,) = loaded.table_files("temiz")
    loaded.deliver(amounts=[3, 4])
    retired.write_text("garbage")
    for table in ("temiz", "latest"):
        assert loaded.sql(f"select count(*), sum(amount)::int from orders.{table}") == [(2, 7)]


def test_duckdb_reads_the_head_before_it_lists_the_files(loaded):
    with loaded.open() as (inbox, _):
        folder = inbox.store.folder("orders", "temiz")
    query = catalog.live_rows(folder)
    folder.path.rename(folder.path.with_name("elsewhere"))
    with pytest.raises(duckdb.IOException, match="_head"):
        sql.connect().execute(query)


def test_a_reader_sees_one_commit_while_days_are_replaced_rolled_back_and_erased(home):
    """Each version has three days, of three rows that bear its number and one of a guest."""
    columns = [*ORDERS["columns"], {"name": "booked", "type": "date"}]
    home.feed(
        columns=columns, files={"pattern": r"v(?P<version>\d+)\.csv", "day_from": "booked"}, key=[]
    )

    def send(version):
        people = ["a", "b", "c", f"guest{version}" if version % 2 else "d"]
        rows = [f"1,{who},{version},2026-03-0{day}\n" for day in (2, 3, 4) for who in people]
        home.deliver(f"v{version}.csv", "order_id,customer,amount,booked\n" + "".join(rows))

    send(0)
    seen, done, least = Counter(), threading.Event(), int(os.environ.get("QUERIES", "1000"))
    query = (
        "select count(distinct amount), count(distinct _day), count(*) filter (customer < 'd') "
        "from orders.temiz"
    )

    def analyst(warehouse):
        while not done.is_set():
            try:
                seen[warehouse.execute(query).fetchone()] += 1
            except duckdb.Error as error:
                seen[str(error)] += 1

    home.clock.sleep = lambda seconds: done.wait(seconds) or home.clock.advance(seconds=seconds)
    with duckdb.connect(str(home.home.warehouse), read_only=True) as warehouse:
        (reader := threading.Thread(target=analyst, args=[warehouse])).start()
        try:
            version = 0
            while seen.total() < least or not version:
                for _ in range(12):
                    send(version := version + 2)
                    send(version + 1)
                    home.roll_back()
                home.erase("customer", f"guest{version + 1}")
                send((version := version + 2) + 1)
                home.erase("customer", f"guest{version + 1}")
                home.run()
        finally:
            done.set()
            reader.join()
    assert list(seen) == [(1, 3, 9)], seen
