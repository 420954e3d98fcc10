"""`in: FEED`: as of which day, what waits for what, and what a change makes stale."""

import pytest

from tests.support.advice import command_in, follow, told
from tests.support.home import day, orders

KNOWN = {"name": "known", "columns": ["order_id"], "in": "products"}
SKU = {"name": "sku", "type": "integer"}


def describe(home, rejected=9, rule=KNOWN, **keys):
    home.feed(rules=[rule], gates={"rejected": {"max": rejected}})
    files = {"pattern": r"products_(?P<day>\d{8})\.csv"}
    own = {"columns": [SKU], "key": ["sku"], "summary": None, "expect": {"days": "any"}}
    home.feed("products", files=files, **own | keys)


def products(home, number, *skus):
    text = "".join(f"{line}\n" for line in ("sku", *skus))
    home.drop(f"products_202603{number:02}.csv", text, feed="products")


def loaded(home):
    return home.sql(
        "select day(_day), list(order_id order by 1) from orders.temiz group by 1 order by 1"
    )


def waits(home):
    return [p for p in home.survey() if p.kind == "waits_for_lookup"]


def test_a_key_is_known_from_its_first_day_on(home):
    describe(home)
    products(home, 2, 1)
    products(home, 4, 2)
    for number in (1, 3, 4, 5):
        home.drop(day(number), amounts=[number] * 3)
    home.run()
    assert loaded(home) == [(3, [1]), (4, [1, 2]), (5, [1, 2])]
    assert set(home.column("select code from orders.rejects")) == {"known"}
    assert "stale" not in home.kinds("warn")


def test_several_columns_match_together_and_an_empty_one_passes(home):
    rule = KNOWN | {"columns": ["customer", "order_id"]}
    describe(home, rule=rule, columns=[{"name": "who"}, SKU], key=["who", "sku"])
    home.drop("products_20260301.csv", "who,sku\na,1\nb,2\n", feed="products")
    home.deliver(day(2), "order_id,customer,amount\n1,a,1\n2,a,1\n3,,1\n")
    assert loaded(home) == [(2, [1, 3])]


def test_it_waits_for_a_feed_that_has_never_loaded_and_alerts_in_time(home):
    describe(home)
    home.deliver()
    assert (home.states(), [p.alerts for p in waits(home)]) == (["pending"], [False])
    home.clock.advance(hours=1)
    assert home.kinds() == ["waits_for_lookup"] and "products, which has no day" in told(home)
    products(home, 1, 1, 2)
    home.scan()
    assert "is not loaded yet" in told(home)
    home.load()
    assert (loaded(home), home.survey()) == ([(2, [1, 2])], [])


@pytest.mark.parametrize("expect", [None, {"days": "mon-fri"}])
def test_it_waits_for_a_day_that_is_due_until_that_is_dismissed(home, expect):
    describe(home, expect=expect)
    products(home, 2, 1)
    for number in (2, 3, 7):
        home.drop(day(number), amounts=[number])
    home.run()
    assert [p.day.day for p in waits(home)] == ([3] if expect else [3, 7])
    follow(home, waits(home)[0].advice, "dismiss")
    home.run()
    assert [number for number, _ in loaded(home)] == ([2, 3, 7] if expect else [2, 3])


def test_it_waits_for_a_quarantined_list_of_its_day_or_earlier(home):
    describe(home)
    products(home, 1, 1)
    products(home, 3, 2, "x")
    home.drop(day(2), amounts=[1])
    home.deliver(day(4), amounts=[1, 2])
    assert ([p.day.day for p in waits(home)], loaded(home)) == ([4], [(2, [1])])
    products(home, 3, 2)
    home.run()
    assert loaded(home) == [(2, [1]), (4, [1, 2])]


def test_a_waiting_delivery_starts_no_run_and_run_loads_the_list_first(home):
    describe(home)
    home.drop()
    output = home.cli("run", "orders", "--json").stdout
    assert "waits for products" in output and '"runs":[]' in "".join(output.split())
    products(home, 1, 1)
    home.cli("run", "orders")
    assert loaded(home) == [(2, [1])]


def test_a_change_makes_the_days_from_it_on_stale_and_a_rollback_undoes_that(home):
    describe(home)
    products(home, 1, 1)
    products(home, 3, 1, 9)
    for number in (2, 3, 5):
        home.drop(day(number), amounts=[number] * 2)
    home.run()
    products(home, 3, 1, 2)
    home.run()
    assert "2 days, 2026-03-03, 2026-03-05" in told(home, "warn")
    assert command_in(told(home, "warn"), "backfill")[1:4] == ["orders", "--from", "2026-03-03"]
    home.cli("rollback", "products", "2026-03-03")
    assert "stale" not in home.kinds("warn")
    products(home, 4, 2)
    home.run()
    follow(home, told(home, "warn"), "backfill")
    assert loaded(home) == [(2, [1]), (3, [1]), (5, [1, 2])]
    assert "stale" not in home.kinds("warn") and home.disagreements() == []


def test_the_advice_for_an_unknown_key_loads_the_file(home):
    describe(home, rejected=0)
    products(home, 1, 1)
    home.deliver()
    assert "load a file of that feed for the row's day or earlier" in told(home)
    products(home, 2, 2)
    home.run()
    home.replay()
    assert loaded(home) == [(2, [1, 2])]


def test_rows_are_looked_up_as_of_their_own_days(home):
    describe(home)
    sold = {"name": "sold", "type": "date", "sql": "make_date(2026, 3, amount::int)"}
    files, lenient = {"pattern": r".*\.csv", "day_from": "sold"}, {"rejected": {"max": 1}}
    home.feed(rules=[KNOWN], derived=[sold], files=files, key=None, gates=lenient)
    products(home, 3, 1)
    home.deliver("a.csv", orders([2]) + "1,c,3\n")
    assert loaded(home) == [(3, [1])]


def test_nothing_is_rebuilt_unchecked_and_check_says_when_it_is(home):
    home.deliver()
    describe(home)
    path = home.write(day(3), orders([7]))
    assert "is not checked" in home.cli("check", "orders", path).output
    assert "which has no day loaded" in home.load("backfill")[0]
    products(home, 1, 5)
    home.run()
    assert 'breaks the rule "known"' in home.cli("check", "orders", path).output


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (
            {"rules": [{"name": "back", "columns": "sku", "in": "orders"}]},
            "orders → products → orders",
        ),
        ({"rule": KNOWN | {"in": "orders"}}, "circle of lookups: orders → orders"),
        ({"rule": KNOWN | {"in": "produce"}}, 'There is no feed "produce"'),
        ({"rule": KNOWN | {"in": "products.lines"}}, "must be products"),
        ({"rule": KNOWN | {"columns": ["order_id", "amount"]}}, "one of `columns` for each"),
        ({"rule": KNOWN | {"columns": "customer"}}, "the same `type`"),
        ({"key": None}, "no `key`"),
        ({"keep": {"tables": "9d"}}, "Remove `keep.tables`"),
        ({"start": "never"}, "names a feed that cannot be used"),
    ],
)
def test_a_lookup_that_cannot_work_is_an_error_of_the_feed_file(home, keys, words):
    describe(home, **keys)
    assert "feeds/orders.yaml, line" in told(home) and words in told(home)
