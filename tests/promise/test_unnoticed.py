"""What goes wrong shows in `status`, though no file is at fault."""

import errno
import json
import os
from datetime import UTC, datetime
from unittest import mock

import pytest

from inbox_assets import disk
from inbox_assets.clock import Clock
from inbox_assets.config import feed as feed_file
from inbox_assets.config.yaml_file import read_text
from inbox_assets.errors import InboxError
from inbox_assets.health.after_pass import publish_health
from inbox_assets.health.survey import survey
from tests.support.advice import follow, told
from tests.support.home import ANKARA, IZMIR
from tests.support.receivers import web_hook

JOINED = """
select count(*) as n from orders.temiz, products.temiz as p
where orders.temiz._day = $day and p._day <= $day
"""


def test_a_file_that_waits_while_cron_is_dead_is_a_problem(home):
    home.deliver()
    home.drop(ANKARA, first_id=10)
    assert home.kinds() == []
    home.clock.advance(days=10)
    assert "The last pass was at 2026-03-20 12:00 UTC" in told(home) and ANKARA in told(home)
    home.run()
    assert home.kinds() == []


def test_a_file_may_wait_for_a_daily_pass(home):
    for _ in range(2):
        home.clock.advance(days=1)
        home.run()
    home.drop()
    home.clock.advance(hours=23)
    assert home.kinds() == []
    home.clock.advance(hours=14)
    assert home.kinds() == ["idle"]


def test_a_home_that_has_never_had_a_pass_says_so(home):
    home.drop()
    assert home.kinds() == []
    home.clock.advance(hours=1)
    assert "No pass has ever run" in told(home)


def test_a_server_that_nobody_has_asked_for_days_is_a_problem(home):
    home.feed(source={"type": "sftp", "host": "127.0.0.1", "username": "a", "password_env": "P"})
    assert home.kinds() == []
    home.clock.advance(days=2)
    assert home.kinds() == ["idle"]


def test_run_names_the_file_that_it_leaves_because_it_is_still_growing(home, monkeypatch):
    home.feed(files={"stable_for": "1s"})
    path, sleep = home.drop(), Clock.sleep

    def grow(clock, seconds):
        path.write_text(path.read_text() + "9,c,1\n")
        sleep(clock, seconds)

    monkeypatch.setattr(Clock, "sleep", grow)
    said = home.cli("run").stdout
    assert "nothing new" not in said and f"{IZMIR}: It has not yet held still" in said


@pytest.fixture
def left(home):
    home.feed(source={"after": "leave"}, files={"pattern": ".+"})

    def written(name, *day, **keys):
        os.utime(home.drop(name, **keys), (datetime(*day, tzinfo=UTC).timestamp(),) * 2)
        home.run()

    return written


def test_a_file_from_before_the_start_with_no_day_in_its_name_is_left(home, left):
    left("ancient.csv", 2024, 3, 1)
    left("today.csv", 2026, 3, 20, amounts=["7"])
    assert (home.amounts(), home.problems()) == (["7.00"], [])
    assert "ancient.csv" in told(home, "warn")
    home.cli("import", "orders", home.root / "data/orders/gelen/ancient.csv", "--day", "2026-03-01")
    home.run()
    assert home.amounts() == ["10.00", "5.00", "7.00"]


def test_one_that_has_lain_there_for_days_loads_with_a_warning(home, left):
    left("old.csv", 2026, 3, 5)
    assert "last written on 2026-03-05" in told(home, "warn")
    follow(home, told(home, "warn"), "rollback")
    home.cli("import", "orders", *home.root.glob("data/orders/tamam/*/*"), "--day", "2026-03-05")
    assert home.column("select distinct day(_day) from orders.temiz") == [5]


def test_an_inbox_that_lets_no_file_go_is_a_problem_and_an_alert(home):
    home.feed(files={"stable_for": "2s"})
    inbox, access = home.drop().parent, os.access
    refusal = OSError(errno.EROFS, "Read-only file system", str(inbox / IZMIR))
    with (
        web_hook() as hook,
        mock.patch.object(disk, "rename_new", side_effect=refusal),
        mock.patch.object(os, "access", lambda path, how: path != inbox and access(path, how)),
    ):
        home.settings(alerts=[hook.url])
        for _ in range(3):
            with pytest.raises(InboxError):
                home.scan()
            with home.open() as (opened, project):
                publish_health(opened, survey(opened, project), at_once=True)
            assert f"Permission is denied at {inbox}." in told(home)
            home.clock.advance(days=1)
        assert any(f"{inbox}." in body for _, body in hook.take())
    home.run()
    assert (home.states(), home.survey()) == (["finished"], [])


def test_a_pass_under_a_clock_that_is_a_year_ahead_can_be_undone(home):
    home.feed(files={"pattern": ".+"})
    home.clock.moment = datetime.now(UTC)
    home.clock.advance(days=365)
    sent = home.drop("stock.csv").read_bytes()
    home.run()
    home.clock.advance(days=-365)
    assert home.kinds() == ["future"]
    follow(home, told(home), "rollback")
    home.deliver("stock.csv", sent)
    assert home.column("select distinct _day from orders.latest") == [home.clock.now().date()]
    assert home.survey() == []


def test_such_a_pass_puts_off_no_deadline(home):
    home.feed(expect={"by": "13:00"})
    home.clock.advance(days=365)
    home.run()
    home.clock.advance(days=-365)
    home.run()
    home.clock.advance(hours=2)
    assert home.kinds() == ["late"]


def test_a_model_says_which_input_it_waits_for(home):
    home.feed("products")
    home.write("models/joined.sql", JOINED)
    home.drop("orders_izmir_20260301.csv", feed="products")
    home.deliver(IZMIR)
    assert "It waits for products on 2026-03-02" in told(home)
    assert "`expect: {days: any}` in feeds/products.yaml" in told(home)
    home.feed("products", expect={"days": "any"})
    home.run()
    assert home.sql("select day(_day), n from models.joined") == [(2, 4)]
    assert "waits for products" not in told(home)


def test_a_model_that_is_edited_and_not_built_says_so(home):
    home.write("models/n.sql", "select count(*) as n from orders.temiz where _day = $day")
    home.deliver()
    home.write("models/n.sql", "select count(*) + 1 as n from orders.temiz where _day = $day")
    assert "Not built since it or an input has changed: 2026-03-02" in told(home, "warn")
    follow(home, told(home, "warn"), "run")
    assert (home.column("select n from models.n"), home.survey()) == ([3], [])


def holders(home, value):
    files = (path for path in home.home.private.rglob("*") if path.is_file())
    return [path.name for path in files if value.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ({"consent": {"a@example.com": True}}, "a@example.com"),
        ({"consent": {"Zq Person": True}}, "Zq Person"),
        ({"a@example.com": True}, "a@example.com"),
        ("order_id,customer,amount,note1,Zq Person,5.00,x\n2,b,1,y\n", "Zq Person"),
        ("order_id,amount,customer,noteAnd,Zq Person\n2,1,b,y\n", "Zq Person"),
        ("order_id,amount,customerZq Person,Other,More\n2,1,b\n", "Zq Person"),
    ],
)
def test_a_cell_that_poses_as_a_columns_name_stays_off_the_record(home, content, value):
    row = {"order_id": 1, "customer": "c", "amount": 1}
    home.drop(IZMIR, json.dumps([row | content]) if isinstance(content, dict) else content)
    said = home.cli("run", code=int(isinstance(content, str))).output
    assert value not in said + told(home) + told(home, "warn")
    assert [name for name in holders(home, value) if not name.startswith("2026-03-02")] == []


def test_erase_takes_a_person_out_of_a_name_that_looked_like_any_other(home):
    home.deliver(IZMIR, json.dumps([{"order_id": 1, "customer": "Zq", "amount": 1, "Zq": True}]))
    assert '"Zq"' in told(home, "warn")
    home.erase("customer", "Zq")
    home.run()
    assert "Zq" not in told(home, "warn") and holders(home, '"Zq') == []


def test_a_feed_file_that_cannot_be_read_once_stops_no_later_pass(home):
    home.drop()
    unreadable = mock.Mock(**{"read_bytes.side_effect": OSError(errno.EIO, "Input/output error")})
    with mock.patch.object(feed_file, "read_text", lambda _, label: read_text(unreadable, label)):
        assert home.kinds() == ["broken"]
    home.run()
    assert (home.states(), home.kinds()) == (["finished"], [])
