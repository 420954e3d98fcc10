"""The gates that add rows up: what they count, and what they keep to themselves."""

import pytest

from tests.loading.test_statements import BANK, statement
from tests.support.exports import day, describe, text
from tests.support.home import IZMIR, ORDERS, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
TOTAL = {"total": {"pattern": "^Total (.+)", "type": "decimal"}}


def failed(home):
    return home.column("select gate from inbox.checks where not passed order by 1")


@pytest.mark.parametrize(
    ("equation", "why"),
    [
        ("sum(amount)::double = 0.1::double + 0.2::double", None),
        ("sum(amount) = 0.1::double + 0.2::double", None),
        ("0.1::double + 0.2::double = sum(amount)", None),
        ("sum(amount) = 1", "does not hold: the left side is 0.70 less."),
        ("sum(amount) <> 0.3", "does not hold."),
        ("min(amount)::text = 'x'", "does not hold."),
        ("max(length(customer)) = 7", "does not hold."),
        ("max(amount) filter (where false) = 1", "has no value on one side."),
        ("1 = max(amount) filter (where false)", "has no value on one side."),
    ],
)
def test_an_equation_says_how_far_off_it_is_only_over_public_numbers(home, equation, why):
    home.feed(gates={"totals": equation})
    home.deliver(amounts=["0.30"])
    assert failed(home) == ["totals"] * bool(why)
    assert not why or home.reason().endswith(why)


@pytest.mark.parametrize(
    ("total", "amounts", "state", "says_so"),
    [
        (1, ["1", "x"], "finished", False),
        (3, ["1", "x"], "quarantined", True),
        (3, ["1"], "quarantined", False),
    ],
)
def test_totals_that_fail_say_where_rows_were_rejected(home, total, amounts, state, says_so):
    home.feed(fields=TOTAL, gates={"totals": "sum(amount) = total", "rejected": {"max": 1}})
    home.deliver(IZMIR, f"Total {total}\n" + orders(amounts))
    assert (home.states(), "leave out" in (home.reason() or "")) == ([state], says_so)


def test_too_many_rejects_are_not_echoed_by_the_totals(home):
    home.feed(fields=TOTAL, gates={"totals": "sum(amount) = total"})
    home.deliver(IZMIR, "Total 3\n" + orders(["1", "x"]))
    assert failed(home) == ["rejected"]


def test_a_field_that_cannot_be_read_fails_the_totals_once(home):
    home.feed(fields=TOTAL, gates={"totals": "sum(amount) = total"})
    home.deliver(IZMIR, "Total x\n" + orders(["1"]))
    assert failed(home) == ["totals"] and "lacks the field" not in home.reason()


def test_an_erased_persons_rows_still_count_towards_the_senders_total(home):
    home.feed(fields=TOTAL, gates={"totals": "sum(amount) = total"})
    home.erase("customer", "c1")
    home.deliver(IZMIR, "Total 3\n" + orders(["1", "2"]))
    assert (home.amounts(), failed(home)) == (["2.00"], [])


def test_check_has_no_statement_before_in_a_home_that_never_ran(home):
    home.feed(**BANK)
    file = home.write("a.csv", statement(100, [(6, 1)]))
    assert "would load" in home.cli("check", "orders", file).output


def test_check_cannot_hold_rows_to_a_day_that_the_name_does_not_give(home):
    columns = [ID, {"name": "on", "type": "date"}]
    home.feed(columns=columns, summary=None, gates={"day": "on"})
    file = home.write("sample.csv", "order_id,on\n1,2026-03-02\n")
    assert "would load" in home.cli("check", "orders", file).output


@pytest.mark.parametrize(("limit", "amount"), [("drop", "900"), ("rise", "1")])
def test_change_allows_any_move_in_a_direction_that_has_no_limit(home, limit, amount):
    home.feed(gates={"change": {"of": "sum(amount)", limit: "10%"}})
    home.deliver(amounts=["100"])
    home.deliver("orders_izmir_20260303.csv", amounts=[amount])
    assert home.states() == ["finished"] * 2


def test_change_fails_a_file_whose_middle_day_jumps(home):
    describe(home, gates={"change": {"of": "sum(amount)", "rise": "50%"}})
    home.deliver("a.csv", text([(1, day(1), 10), (2, day(2), 99), (3, day(3), 99)]))
    assert failed(home) == ["change"] and f"since {day(1)}" in home.reason()


def test_a_change_that_is_no_number_is_the_feed_files_fault(home):
    home.feed(gates={"change": {"of": "count(*)::text", "drop": "10%"}})
    assert "`gates.change` cannot be computed" in home.cli("status", code=2).output
