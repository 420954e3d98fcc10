"""Daily tables over feeds and other models."""

import dagster as dg
import pytest

from inbox_assets import build_definitions
from tests.support import dagster_view as ui
from tests.support.home import ANKARA, IZMIR, SampleHome, day

BALANCE = """
select coalesce((select balance from models.balance where _day = $day - 1), 0)
    + coalesce(sum(amount), 0) as balance
from orders.temiz where _day = $day;  -- a running total
"""


def rows(home, name):
    return home.sql(
        f"select day(_day), columns(* exclude _day)::text from models.{name} order by all"
    )


def test_a_correction_of_day_3_carries_forward_through_day_10(home, tmp_path):
    fresh = SampleHome(tmp_path / "fresh")
    for each, third in ((home, "3.00"), (fresh, "30.50")):
        each.write("models/balance.sql", BALANCE)
        each.write(
            "models/doubled.sql",
            "select balance * 2 as twice from models.balance where _day = $day",
        )
        for number in range(1, 11):
            each.drop(day(number), amounts=[third if number == 3 else number])
        each.run()
    home.drop(day(3), amounts=["30.50"])
    home.cli("run")
    assert rows(home, "balance") == rows(fresh, "balance")
    assert rows(home, "doubled")[-1] == (10, "165.00")
    assert len(ui.materialized(home, "models", "doubled")) == 10


def test_a_running_total_by_account_goes_over_days_that_are_not_due_and_stops_at_a_gap(home):
    home.feed(expect={"days": "mon-fri"})
    home.write(
        "models/balance.sql",
        """select customer, sum(amount) as amount from (
            select customer, amount from models.balance where _day = $day - 1
            union all select customer, amount from orders.temiz where _day = $day) group by all""",
    )
    for number in (6, 9, 11):
        home.deliver(day(number), amounts=[number])
    assert rows(home, "balance") == [
        (6, "c1", "6.00"),
        (7, "c1", "6.00"),
        (8, "c1", "6.00"),
        (9, "c1", "15.00"),
    ]
    assert [str(p) for p in home.problems() if p.feed == "models.balance"] == [
        "2026-03-10: It and all later days wait for orders."
    ]
    home.deliver(day(10), amounts=[10])
    assert rows(home, "balance")[-1] == (11, "c1", "36.00")


def test_a_model_waits_for_every_input_and_every_part(home):
    home.feed(expect={"parts": ["izmir", "ankara"]})
    home.feed("bank")
    home.write(
        "models/gap.sql",
        "with paid as (from bank.ozet where _day = $day) "
        "select o.revenue - paid.revenue as gap from Orders.ozet o, paid where o._day = $day",
    )
    home.deliver(IZMIR)
    home.deliver(IZMIR, amounts=["1"], feed="bank")
    assert rows(home, "gap") == []
    home.deliver(ANKARA, first_id=10)
    assert rows(home, "gap") == [(2, "29.00")]
    parents = (
        build_definitions(home.root)
        .resolve_asset_graph()
        .get(dg.AssetKey(["models", "gap"]))
        .parent_keys
    )
    assert sorted(key.to_user_string() for key in parents) == ["bank/ozet", "orders/ozet"]


def test_a_window_over_earlier_days_is_rebuilt_when_one_of_them_changes(home):
    home.write(
        "models/two.sql",
        "select sum(amount) as s from orders.temiz where _day between $day - 1 and $day",
    )
    for number, amount in ((2, 1), (3, 2), (2, 5)):
        home.deliver(day(number), amounts=[amount])
    assert rows(home, "two") == [(2, "5.00"), (3, "7.00")]


def test_a_models_gate_keeps_its_last_good_day_and_turns_red(home):
    home.write(
        "models/total.sql", "select sum(amount) as total from orders.temiz where _day = $day"
    )
    home.write("models/total.yaml", "gates: {totals: sum(total) <= 100}\n")
    home.deliver(amounts=["1"])
    home.drop(amounts=["101"])
    assert "1.00 more" in home.cli("run", code=1).stdout
    assert (rows(home, "total"), home.kinds()) == ([(2, "1.00")], ["check"])
    assert ui.check_days(home, "totals", ("models", "total")) == {2: "FAILED"}


def test_a_query_that_fails_on_a_value_tells_no_value(home):
    home.write(
        "models/odd.sql", "select customer::integer as n from orders.temiz where _day = $day"
    )
    home.deliver(customer="SECRET")
    (problem,) = home.problems()
    assert "try_cast" in problem.message and "SECRET" not in problem.message


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("select * from orders.temiz, models.b", "circle: "),
        ("select 1\nfrom order_.temiz", "line 2: order_.temiz is no table"),
        ("select amont from orders.temiz", "amont"),
        ("select $when from orders.temiz", "The only parameter is $day"),
        ("delete from orders.temiz", "must be one SELECT"),
        ("select 1", "reads no feed"),
    ],
)
def test_a_broken_model_is_named_and_stops_no_feed(home, query, words):
    home.write("models/a.sql", query)
    home.write("models/b.sql", "select * from models.a")
    told = home.cli("status", code=2).stdout
    assert "models/a.sql" in told and words in told
    assert "circle" not in words or "a → b" in told
    dg.Definitions.validate_loadable(build_definitions(home.root))
