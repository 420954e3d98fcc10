"""`diff`, `rollback`, `trace`, `check --archive` and `doctor --verify`."""

import hashlib
import json
import shutil

import pytest

from tests.support import dagster_view as ui
from tests.support.home import ANKARA, IZMIR, ORDERS, SampleHome, orders

DAY = "2026-03-02"
HEAD = "order_id,customer,amount\n"


@pytest.mark.parametrize(("key", "counts"), [(["order_id"], [1, 1, 1]), (None, [2, 2, 0])])
def test_diff_goes_by_key_else_by_whole_rows(home, key, counts):
    home.feed(key=key)
    home.deliver(ANKARA, first_id=10)
    home.deliver(IZMIR, HEAD + "1,a,1\n2,,2\n3,c,3\n")
    home.deliver(IZMIR, HEAD + "2,,2\n3,c,3.5\n4,d,4\n")
    (found,) = json.loads(home.cli("diff", "orders", DAY, "--json").stdout)
    assert [found[kind] for kind in ("added", "removed", "changed")] == counts
    assert found["measures"]["revenue"] == {"before": "6.00", "after": "9.50"}
    told = home.cli("diff", "orders", DAY).stdout
    assert "revenue: 6.00 → 9.50 (+3.50)" in told and "- order_id=1, customer=a" in told


def test_diff_counts_one_of_two_equal_rows(home):
    home.feed(key=None)
    home.deliver(IZMIR, HEAD + "1,a,1\n" * 3)
    home.deliver(IZMIR, HEAD + "1,a,1\n" * 2)
    assert "0 added, 1 removed" in home.cli("diff", "orders", DAY).stdout


def test_a_rollback_is_on_record_reaches_everything_and_survives_a_backfill(home):
    home.write(
        "models/total.sql", "select sum(amount) as total from orders.temiz where _day = $day"
    )
    for amount in ("1", "2", "3", "x"):
        home.deliver(amounts=[amount])
    home.cli("rollback", "orders", DAY, "--version", 1, "--reason", "wrong export")
    assert home.states() == ["finished", "withdrawn", "withdrawn", "withdrawn"]
    assert (home.amounts(), home.amounts("ham")) == (["1.00"], ["1"])
    assert home.sql("select revenue::int, total::int from orders.ozet, models.total") == [(1, 1)]
    assert home.sql(
        "select distinct actor is not null, note like '%wrong export' "
        "from inbox.events where state = 'withdrawn'"
    ) == [(True, True)]
    assert ui.check_days(home, "rejected") == {2: "SUCCEEDED"}
    home.backfill()
    assert (home.amounts(), home.problems(), home.disagreements()) == (["1.00"], [], [])
    home.deliver(amounts=["2"])
    assert home.amounts() == ["2.00"]


def test_a_delivery_that_should_never_have_loaded_is_withdrawn(home):
    home.write(
        "models/total.sql", "select sum(amount) as total from orders.temiz where _day = $day"
    )
    home.drop(ANKARA, amounts=["7"], first_id=10)
    home.deliver(IZMIR)
    assert "--part: ankara, izmir" in home.cli("rollback", "orders", DAY, code=2).stderr
    home.cli("rollback", "orders", DAY, "--part", "IZMIR")
    assert (home.amounts(), home.amounts("ham")) == (["7.00"], ["7"])
    home.cli("rollback", "orders", DAY)
    for table in ("orders.ham", "orders.latest", "orders.ozet", "models.total"):
        assert home.sql(f"from {table}") == []
    assert (len(home.files("tamam")), home.disagreements()) == (2, [])


def test_a_rollback_to_a_pruned_file_says_so_and_changes_nothing(home):
    home.feed(keep={"tamam": "1d"})
    home.deliver(amounts=["1"])
    home.deliver(amounts=["2"])
    home.cli("prune")
    assert "no longer in tamam" in home.cli("rollback", "orders", DAY, code=2).stderr
    assert (home.states(), home.amounts()) == (["finished"] * 2, ["2.00"])


def test_trace_leads_to_the_file_the_line_and_the_feed_file_of_that_time(home):
    home.drop()
    home.cli("run")
    then = (home.root / "feeds/orders.yaml").read_text()
    home.feed(description="Edited since")
    (found,) = json.loads(
        home.cli("trace", "orders", "--where", "amount < 6", "--json", "--show-feed-file").stdout
    )
    assert (found["file"], found["line"], found["feed_file"]) == (IZMIR, 3, then)
    assert (
        found["sha256"] == hashlib.sha256((home.root / found["kept_at"]).read_bytes()).hexdigest()
    )
    assert found["run_id"] == ui.runs(home)[0].run_id
    assert home.column("select state from inbox.events order by event") == [
        "pending",
        "parsing",
        "delivering",
        "finished",
    ]


def test_check_archive_shows_what_a_draft_would_do_and_touches_nothing(home):
    for day, text in enumerate(["1,a,1", "1,a,50", "1,a,1.005", "1,NA,2", "1,a,x"], 1):
        home.deliver(f"orders_izmir_2026030{day}.csv", f"{HEAD}{text}\n")
    columns = [*ORDERS["columns"][:2], ORDERS["columns"][2] | {"scale": 3, "max": 10}]
    draft = home.write(
        "draft.yaml", json.dumps(ORDERS | {"columns": columns, "format": {"missing": "NA"}})
    )
    before = {path: path.read_bytes() for path in home.root.rglob("*.parquet")}
    report = json.loads(
        home.cli("check", "orders", "--archive", "--feed-file", draft, "--json", code=1).stdout
    )
    assert [each["result"] for each in report["metadata"]["deliveries"]] == [
        "same",
        "now_fails",
        "now_passes",
        "changes",
        "still_fails",
    ]
    assert {path: path.read_bytes() for path in home.root.rglob("*.parquet")} == before


@pytest.mark.parametrize(
    ("pattern", "harm", "words"),
    [
        ("data/**/*.csv", lambda path: path.unlink(), "is gone"),
        ("data/**/*.csv", lambda path: path.write_text(orders([9])), "SHA-256"),
        (f".inbox/**/temiz/*/{DAY}*", lambda path: path.unlink(), "orders.temiz are missing"),
        (f".inbox/**/ham/*/{DAY}*", lambda path: path.write_text("x"), "cut short"),
        (f".inbox/**/ozet/*/{DAY}*", lambda path: path.unlink(), "orders.ozet are missing"),
    ],
)
def test_verify_finds_what_disagrees(home, pattern, harm, words):
    home.deliver()
    home.cli("doctor", "--verify")
    harm(next(home.root.glob(pattern)))
    assert words in home.cli("doctor", "--verify", code=1).stdout


def test_a_copied_home_verifies_goes_on_loading_and_leaves_the_original_alone(home, tmp_path):
    home.drop()
    home.cli("run")
    copy = SampleHome(
        shutil.copytree(home.root, tmp_path / "it's [a] copy=1", copy_function=shutil.copy),
        feed=False,
    )
    copy.cli("doctor", "--verify")
    copy.drop(amounts=["7", "8"])
    copy.cli("run")
    assert (copy.amounts(), home.amounts()) == (["7.00", "8.00"], ["10.00", "5.00"])
    assert copy.states() == ["finished", "finished"]
    assert (len(ui.runs(copy)), len(ui.runs(home))) == (2, 1)


def test_a_quarantined_file_may_be_moved_back_to_the_inbox_by_hand(home):
    home.deliver(amounts=["1", "x"])
    home.feed(gates={"rejected": {"max": 1}})
    shutil.move(home.home.folder("orders", "hatali") / IZMIR, home.home.folder("orders", "gelen"))
    home.run()
    assert (home.amounts(), home.problems(), home.disagreements()) == (["1.00"], [], [])
