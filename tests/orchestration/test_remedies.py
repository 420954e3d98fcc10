"""The operator's jobs, opened by the links of a red check."""

import re
from urllib.parse import unquote

import pytest
from ruamel.yaml import YAML

from tests.support import dagster_view as ui
from tests.support.home import ORDERS

GELEN = ("orders", "gelen")


def follow(home, words, check="nothing_held"):
    """Open the link, give a reason, and launch."""
    text = ui.last_check(home, check, GELEN).description
    job, config = re.search(rf"\[{words}…\]\(\S*/inbox_assets_(\w+)/\S*=(\S*)\)", text).groups()
    return ui.launch(home, job, **YAML(typ="safe").load(unquote(config)) | {"reason": "We agreed"})


def on_record(home, result):
    query = "select actor, run_id from inbox.events where note like '%We agreed%'"
    return set(home.sql(query)) == {("dagster", result.run_id)}


@pytest.fixture
def held(home):
    home.drop(amounts=["1.00", "x"])
    home.cli("run", code=1)
    return home


def test_accept_loads_the_good_rows_and_builds_the_models(held):
    held.write("models/total.sql", "select count(*) as n from orders.temiz where _day = $day")
    assert on_record(held, follow(held, "Accept"))
    assert (held.amounts(), held.column("select n from models.total")) == (["1.00"], [1])
    assert ui.last_check(held, "nothing_held", GELEN).passed
    assert ui.days(held, "orders", "ozet") == {2: "MATERIALIZED"}


def test_dismiss_clears_the_red(held):
    assert on_record(held, follow(held, "Dismiss"))
    assert (held.amounts(), held.problems()) == ([], [])
    assert ui.check_days(held, "rejected") == {2: "SUCCEEDED"}
    assert ui.last_check(held, "nothing_held", GELEN).passed


def test_replay_fails_while_the_file_does_and_loads_it_after_a_fix(held):
    assert "is still held back" in ui.failure(ui.launch(held, "replay", feed="orders", reason="?"))
    held.feed(columns=[*ORDERS["columns"][:2], {"name": "amount"}], summary=None)
    assert on_record(held, follow(held, "Replay"))
    assert held.amounts() == ["1.00", "x"]


def test_dismiss_ends_the_wait_for_a_late_day(home, set_clock):
    home.feed(start="2026-03-20", expect={"by": "08:00"})
    home.cli("run")
    assert on_record(home, follow(home, "Dismiss", "on_time"))
    assert ui.last_check(home, "on_time", GELEN).passed


def test_rollback_brings_back_the_version_before(home):
    for amounts in (["1.00"], ["2.00"]):
        home.deliver(amounts=amounts)
    result = ui.launch(home, "rollback", feed="orders", day="2026-03-02", reason="We agreed")
    assert on_record(home, result)
    assert (home.amounts(), ui.metadata(home, "orders", "ozet")["revenue"]) == (["1.00"], 1)


def test_a_wrong_id_or_day_gets_a_clear_message_and_changes_nothing(loaded):
    before = loaded.sql("from inbox.events"), loaded.everywhere(), loaded.amounts()
    for job, config, words in [
        ("accept", {"delivery": 99}, "no delivery 99"),
        ("accept", {"delivery": 10**30}, "no delivery"),
        ("accept", {"delivery": 1}, "finished"),
        ("accept", {"delivery": 3}, "cannot be"),
        ("accept", {"delivery": 2, "reason": " "}, "Say why"),
        ("dismiss", {"delivery": 1}, "finished"),
        ("dismiss", {"delivery": 2, "feed": "orders"}, "Give either"),
        ("dismiss", {"feed": "orders", "day": "2062-03-02"}, "is no day of orders"),
        ("dismiss", {"feed": "orders", "day": "2026-03-02"}, "waits for nothing"),
        ("replay", {"feed": "order"}, "orders"),
        ("rollback", {"feed": "orders", "day": "2 March"}, "Write it like"),
        ("rollback", {"feed": "orders", "day": "2026-03-04"}, "2026-03-04"),
        ("rollback", {"feed": "orders", "day": "2026-03-02", "version": 7}, "7"),
    ]:
        said = ui.failure(ui.launch(loaded, job, **{"reason": "A slip", **config}))
        assert words in said and "bug" not in said
    assert (loaded.sql("from inbox.events"), loaded.everywhere(), loaded.amounts()) == before
    ui.tick(loaded)
    assert ui.last_check(loaded, "on_time", GELEN).passed
