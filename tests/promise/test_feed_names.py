"""A feed that is renamed, deleted or retired keeps its history and its erasures."""

import json
from datetime import timedelta

import pytest

from inbox_assets.intake.collect import collect
from tests.support import dagster_view as ui
from tests.support.advice import follow, told
from tests.support.home import ANKARA, IZMIR, orders

NEXT_DAY = "orders_izmir_20260303.csv"


@pytest.fixture
def path(home):
    home.deliver(amounts=["1", "2", "3"])
    home.deliver(ANKARA, amounts=["x"], first_id=10)
    home.erase("customer", "c1")
    home.run()
    return home.root / "feeds/orders.yaml"


def people(home, feed):
    return home.column(f"select customer from {feed}.temiz order by _day, _line")


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_renamed_feed_goes_on_where_it_was(home, path, by_hand):
    home.drop(NEXT_DAY, amounts=["4", "5"])
    if by_hand:
        path.rename(path.with_stem("sales"))
        home.drop("orders_izmir_20260304.csv", amounts=["6"], feed="sales")
        said = home.cli("run", code=2).output
        assert sorted(home.kinds()) == ["broken", "orphan", "unwatched"]
        follow(home, said, "rename")
    else:
        home.cli("rename", "orders", "sales")
    home.cli("run")
    assert people(home, "sales") == ["c2", "c3", "c2"]
    assert home.column("select distinct feed from inbox.files") == ["sales"]
    assert "2026-03-02" in ui.materialized(home, "sales", "temiz")
    assert (home.kinds(), home.disagreements("sales")) == (["quarantined"], [])
    assert home.everywhere() == [] and home.files("hatali", "sales") == [ANKARA]
    home.drop()
    assert home.kinds() == ["unwatched", "quarantined"]


def test_a_feed_file_in_a_subfolder_is_pointed_out(home, path):
    home.write("feeds/shops/orders.yaml", path.read_text())
    path.unlink()
    assert "move feeds/shops/orders.yaml up" in told(home)
    home.cli("status", code=1)


@pytest.mark.parametrize("how", ["deleted", "deleted and retired", "retired"])
def test_erase_and_inventory_reach_a_feed_with_no_file(home, path, how):
    home.write("models/names.sql", "select customer from orders.temiz where _day = $day")
    home.run()
    (home.root / "models/names.sql").unlink()
    if "deleted" in how:
        path.unlink()
        assert home.kinds() == ["orphan"]
    if "retired" in how:
        home.cli("retire", "orders")
        home.cli("status")
    home.cli("erase", "orders", "customer", "c2", "--yes")
    assert people(home, "orders") == home.column("select customer from models.names") == ["c3"]
    (listed,) = json.loads(home.cli("inventory", "--json").stdout)
    assert (listed["feed"], listed["loads"], len(listed["erasures"])) == ("orders", False, 2)
    home.cli("doctor", "--verify")


def test_a_retired_feed_makes_room_for_a_new_one_and_can_come_back(home, path):
    path.unlink()
    home.feed("stock")
    home.drop(feed="stock")
    follow(home, home.cli("run", code=2).output, "retire")
    home.cli("run")
    assert (people(home, "stock"), home.problems()) == (["c1", "c2"], [])
    path.with_name("orders.yaml.retired").rename(path)
    home.deliver(NEXT_DAY, amounts=["4", "5"])
    assert people(home, "orders") == ["c2", "c3", "c2"]


def test_a_retired_feed_is_still_pruned(home):
    home.feed(keep={"tables": "1d", "tamam": "1d"})
    home.deliver()
    home.cli("retire", "orders")
    home.cli("prune")
    assert people(home, "orders") == home.everywhere() == []


def test_two_histories_are_not_joined_and_a_claimed_file_is_not_retired(home, path):
    home.feed("sales")
    home.deliver(IZMIR, feed="sales")
    assert "a history of its own" in home.cli("rename", "orders", "sales", code=2).stderr
    assert "reserved" in home.cli("rename", "orders", "models", code=2).stderr
    home.drop(NEXT_DAY)
    home.scan()
    assert "1 claimed file" in home.cli("retire", "orders", code=2).stderr
    assert people(home, "orders") == ["c2", "c3"] and path.exists()


def test_a_scan_that_was_about_to_begin_claims_nothing_under_the_old_name(home):
    home.feed(source={"path": "share", "after": "leave"})
    home.write(f"share/{IZMIR}", orders(["1"]))
    home.run()
    with home.open() as (inbox, project):
        home.cli("rename", "orders", "sales")
        collect(inbox, project.feed("orders"), patience=timedelta(0))
    home.run()
    assert (home.states(), home.survey()) == (["finished"], [])
