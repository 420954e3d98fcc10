"""What a dry run shows, and what the record says afterwards."""

import json

import pytest

from inbox_assets.ledger.life import State, Step, after
from tests.support.exports import daily, describe, text
from tests.support.home import IZMIR, orders


def test_check_shows_the_rows_that_a_load_then_brings_and_takes(home):
    describe(home)
    home.deliver("1.csv", text(daily(range(3))))
    path = home.write("2.csv", text(daily(range(1, 4))[:-1]))
    report = json.loads(home.cli("check", "orders", path, "--json").stdout)["metadata"]
    assert [[*each.values()] for each in report["days"]] == [
        ["2026-01-02", 10, 10],
        ["2026-01-03", 10, 10],
        ["2026-01-04", 9, 0],
    ]
    assert "replace 20 rows of 2026-01-02 to 2026-01-03" in home.cli("check", "orders", path).stdout
    home.deliver("2.csv", path.read_text())
    assert home.column("select max(rows_replaced) from inbox.files") == [report["rows_replaced"]]
    assert "would be skipped" in home.cli("check", "orders", path).stdout


def test_check_asks_the_question_that_a_load_would(home):
    describe(home)
    home.deliver("1.csv", text(daily([1])))
    path = home.write("2.csv", text(daily([1], first_id=5000)))
    said = home.cli("check", "orders", path, code=1).stdout
    assert "correction or an addition" in said and "If it were accepted, it would replace" in said


def test_a_rollback_can_be_tried_first(home):
    home.deliver(amounts=["1", "2", "3"])
    home.deliver(amounts=["4", "5"])
    tried = home.cli("rollback", "orders", "2026-03-02", "--dry-run").stdout
    assert "2026-03-02: 2 → 3 rows" in tried and home.amounts() == ["4.00", "5.00"]
    assert tried.startswith(home.cli("rollback", "orders", "2026-03-02").stdout)
    assert home.column("select replaced_by from inbox.files") == [[], []]


def test_inbox_checks_holds_every_verdict_with_its_figures(home):
    change = [{"of": "sum(amount)", "drop": "50%"}, {"of": "max(length(customer))", "rise": "9%"}]
    gates = {"rows": {"min": 1, "max": 9}, "change": change, "totals": "sum(amount) <= 100"}
    home.feed(gates=gates)
    home.deliver("orders_izmir_20260301.csv", amounts=["40", "40"])
    home.deliver(IZMIR, amounts=["30", "30"])
    home.deliver(IZMIR, orders(["10"]))
    figures = "gate, passed, observed, expected_min, expected_max"
    assert home.sql(f"select {figures} from inbox.checks where delivery = 3 order by all") == [
        ("change", False, 10, 40, None),
        ("change", True, None, None, None),
        ("rejected", True, 0, None, 0),
        ("rows", True, 1, 1, 9),
        ("schema", True, None, None, None),
        ("shrink", True, 1, 1, None),
        ("totals", True, -90, None, 0),
    ]
    place = "delivery, feed, day(day), part, table_name, severity, count(*)"
    assert home.sql(f"select {place} from inbox.checks group by all order by 1") == [
        (delivery, "orders", day, "izmir", "", "error", 7)
        for delivery, day in enumerate((1, 2, 2), 1)
    ]


def test_a_replay_leaves_the_first_reason_among_the_events(home):
    home.deliver(amounts=["1", "x"])
    reason = home.reason()
    home.replay(1)
    assert reason in home.column("select note from inbox.events")


def test_no_state_changes_but_by_a_step_that_starts_from_it(home):
    with pytest.raises(RuntimeError, match="finished cannot replay"):
        after(Step.REPLAY, State.FINISHED)
    home.deliver()
    with home.open() as (inbox, _), inbox.ledger.change(home.clock.now()) as changes:
        (delivery,) = inbox.ledger.of_feed("orders")
        with pytest.raises(AssertionError, match="only a step"):
            changes.update(delivery, state=State.PENDING)
