"""Derived columns: exact, of one row, and columns like any other."""

import json
import random
from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from tests.support.advice import told
from tests.support.home import IZMIR, ORDERS, day, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]
LENIENT = {"rejected": {"max": "100%"}}


def derive(home, sql, type="decimal", **keys):
    home.feed(derived=[{"name": "x", "type": type, "sql": sql, **keys}], gates=LENIENT)


def results(home):
    """By line: the value as text, or the code that it is rejected with."""
    rows = (
        "select _line, x::text from orders.temiz union all select _line, code from orders.rejects"
    )
    return [value for _, value in home.sql(f"{rows} order by 1")]


@pytest.mark.parametrize(
    ("sql", "type", "wanted"),
    [
        ("amount + 0.20", "decimal", ["0.30", "10.20", "0.20"]),
        ("amount / 3 * 3", "decimal", ["0.10", "10.00", "0.00"]),
        ("amount / 100", "decimal", ["too_many_decimals", "0.10", "0.00"]),
        ("round(amount / 3, 2)", "decimal", ["0.03", "3.33", "0.00"]),
        ("1 / amount", "decimal", ["10.00", "0.10", "cannot_compute"]),
        ("1 / nullif(amount, 0)", "decimal", ["10.00", "0.10", None]),
        ("amount * 10000000000000000", "decimal", ["1000000000000000.00", "out_of_range", "0.00"]),
        (
            "amount * 10000000000000000 * 0.0000001",
            "decimal",
            ["100000000.00", "10000000000.00", "0.00"],
        ),
        ("try(amount * 10000000000000000 > 1)", "boolean", ["true", "true", "false"]),
        ("amount::double * 3", "decimal", ["too_many_decimals", "30.00", "0.00"]),
        ("amount", "integer", ["not_whole", "10", "0"]),
        ("1 / amount", "float", ["10.0", "0.1", "not_a_number"]),
        ("amount > 1", "boolean", ["false", "true", "false"]),
        ("amount", "text", ["0.10", "10.00", "0.00"]),
        ("_part || _file[1:2] || customer", "text", ["izmirorc1", "izmirorc2", "izmirorc3"]),
        ("replace(customer, 'c1', '7')::int", "integer", ["7", *["cannot_compute"] * 2]),
        ("_day + to_hours(order_id * 12)", "date", ["has_time", "2026-03-03", "has_time"]),
        ("_day + (order_id * 1000000)::int", "date", ["4764-01-28", "7501-12-25", "not_a_date"]),
        ("'0' || order_id || ':00'", "time", ["01:00:00", "02:00:00", "03:00:00"]),
    ],
)
def test_a_result_fits_exactly_or_rejects_its_row(home, sql, type, wanted):
    derive(home, sql, type)
    home.deliver(amounts=["0.10", "10.00", "0"])
    assert results(home) == wanted


@pytest.mark.parametrize("seed", range(3))
def test_any_arithmetic_is_that_of_fractions(home, seed):
    chance = random.Random(seed)

    def term(depth):
        if not depth:
            return chance.choice(["amount", "amount", "order_id", "3", "100", "0.18", "1.5"])
        return f"({term(chance.randrange(depth))} {chance.choice('+-*/')} {term(depth - 1)})"

    texts = [term(chance.randint(1, 3)) for _ in range(12)]
    wide = {"type": "decimal", "scale": 18}
    guarded = (f"try({text})" if "/" in text else text for text in texts)
    home.feed(derived=[{"name": f"x{n}", "sql": sql, **wide} for n, sql in enumerate(guarded)])
    amounts = [Decimal(chance.randint(-99999, 99999)).scaleb(-2) for _ in range(20)]
    home.deliver(amounts=amounts)
    rows = home.sql("select order_id, amount, columns('^x') from orders.temiz")
    assert len(rows) == 20
    for id, amount, *values in rows:
        for text, value in zip(texts, values, strict=True):
            exact = text.replace("0.18", "(F(18)/100)").replace("1.5", "(F(15)/10)")
            names = {"F": Fraction, "amount": Fraction(amount), "order_id": Fraction(id)}
            try:
                wanted = eval(
                    exact.replace("3", "F(3)")
                    .replace(" 100", " F(100)")
                    .replace("(100", "(F(100)"),
                    names,
                )
            except ZeroDivisionError:
                assert value is None
            else:
                assert abs(Fraction(value) - wanted) < Fraction(1, 10**18), text


def test_the_advice_to_round_loads_the_row(home):
    home.feed(derived=[{"name": "x", "type": "decimal", "sql": "amount / 3"}])
    home.deliver()
    assert "use `round(…, 2)`" in home.reason()
    derive(home, "round(amount / 3, 2)")
    home.replay()
    assert results(home) == ["3.33", "1.67"]


def test_a_result_keeps_a_columns_own_rules_and_a_bad_cell_is_blamed_once(home):
    derive(home, "amount * 2", required=True, max="10")
    home.deliver(amounts=["5", "6", "", "x"])
    assert results(home) == ["10.00", "above_max", "required", "not_a_number"]
    assert home.column("select value from orders.rejects order by _line") == ["6", "", "x"]


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        *((sql, "only its own row") for sql in ("random()", "year(now())", "current_date")),
        *((sql, "only its own row") for sql in ("sum(amount)", "lag(amount) over ()", "uuid()")),
        ("(select count(*) from read_csv('/etc/passwd'))", "only its own row"),
        ("year(ago(interval 1 day))", "only its own row"),
        ("year(age(_day))", "only its own row"),
        ("unnest([1, 2])", "only its own row"),
        ("amuont * 2", "Did you mean amount?"),
        ("x + 1", "is not known yet"),
        ("fields.total", "is no column or field"),
        ("amount +", "syntax error"),
        ("1) from (select 1", "one expression"),
        ("_day", "gives DATE, and `type` is decimal"),
        ("customer * 2", "No function matches"),
    ],
)
def test_a_fault_is_told_at_its_line_before_any_file_comes(home, sql, words):
    derive(home, sql)
    lines = (home.root / "feeds/orders.yaml").read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if '"sql"' in text)
    assert f"feeds/orders.yaml, line {line}: `derived.sql`" in told(home)
    assert words in told(home)


def test_no_cell_reaches_a_message_when_an_expression_fails(home, capfd):
    home.feed(derived=[{"name": "x", "type": "integer", "sql": "customer::int"}])
    home.drop(customer="SECRET")
    output = home.cli("run", code=1).output + "".join(capfd.readouterr())
    assert "cannot_compute" in str(home.sql("from orders.rejects")) and "SECRET" not in output
    kept = [*home.root.glob(".inbox/ledger*"), *home.root.glob("data/**/*.report.*")]
    kept += filter(lambda path: path.is_file(), home.root.glob(".inbox/dagster/**/*"))
    assert len(kept) > 4 and not [path for path in kept if b"SECRET" in path.read_bytes()]


def test_it_serves_as_the_key_the_day_and_the_summary(home):
    home.feed(
        files={"pattern": r".*\.csv", "day_from": "sold"},
        derived=[
            {"name": "sold", "type": "date", "sql": "make_date(2026, 3, order_id % 10)"},
            {"name": "ref", "sql": "strftime(_day, '%d') || customer"},
        ],
        key=["ref"],
        gates=LENIENT,
        summary={"by": "ref", "measures": {"total": "sum(amount)"}},
    )
    home.deliver("a.csv", "order_id,customer,amount\n2,a,1\n3,a,2\n12,a,3\n10,a,4\n")
    assert home.sql("select _day, ref, total::int from orders.ozet order by 1") == [
        (date(2026, 3, 2), "02a", 1),
        (date(2026, 3, 3), "03a", 2),
    ]
    codes = home.column("select code from orders.rejects order by _line")
    assert codes == ["duplicate_key", "cannot_compute"]


@pytest.mark.parametrize("rows", [2, 300_000])
@pytest.mark.parametrize("form", ["Rate 1.5\n{}", "{}Rate 1.5\n"])
def test_a_field_is_read_wherever_it_stands_and_in_a_backfill_without_the_file(home, form, rows):
    fields = {"rate": {"pattern": "^Rate (.+)", "type": "decimal"}}
    for factor, act in (
        (1, lambda: home.deliver(IZMIR, form.format(orders([2] * rows)))),
        (2, home.backfill),
    ):
        worth = {"name": "x", "type": "decimal", "sql": f"amount * fields.rate * {factor}"}
        home.feed(fields=fields, derived=[worth], keep={"tamam": "0s"})
        act()
        assert home.sql("select x, count(*) from orders.temiz group by 1") == [(3 * factor, rows)]
        home.tidy(days=1)
        home.prune()
        assert home.files("tamam") == []


def test_a_correction_is_known_by_its_sent_cells_though_a_column_holds_the_files_name(home):
    keys = {"files": {"pattern": r".*\.csv", "day_from": "sold"}, "key": None}
    sold = {"name": "sold", "type": "date", "sql": "date '2026-03-02'"}
    home.feed(derived=[sold, {"name": "source", "sql": "_file"}], **keys)
    home.deliver("a.csv", amounts=[1, 2])
    home.deliver("b.csv", amounts=[1, 2, 3])
    assert home.column("select source from orders.temiz") == ["b.csv"] * 3


def test_the_commands_know_it(home):
    home.deliver(day(2))
    derive(home, "amount * 2")
    home.backfill()
    printed = home.cli("check", "orders", home.write(day(3), orders([4])), "--rows").stdout
    assert Decimal(str(json.loads(printed)["x"])) == 8
    traced = home.cli("trace", "orders", "--where", "x = 20").output
    assert "line 2" in traced and "amount * 2" in traced
    assert "name: x" in home.cli("schema", "--dbt").output
    derive(home, "amount * 3")
    assert '"x" would change in 2 rows' in home.cli("check", "orders", "--archive").output
    derive(home, "upper(customer)", "text")
    (feed,) = json.loads(home.cli("inventory", "--json").stdout)
    assert feed["personal_columns"] == ["customer", "x"]


def test_a_table_schema_has_the_sent_fields_and_brings_the_rest_back(home):
    columns = [ID, CUSTOMER | {"is": "iban", "map": {"a": "b"}, "fill": "down"}]
    home.feed(
        columns=[*columns, AMOUNT | {"signs": {"minus": ["DR"]}}],
        derived=[{"name": "ref", "sql": "'#' || order_id"}],
        rules=[{"name": "known", "columns": ["ref"], "in": "refs", "severity": "warn"}],
        key=["ref"],
    )
    schema = home.write("schema.json", home.cli("schema", "orders").stdout)
    assert len(json.loads(schema.read_text())["fields"]) == 3
    home.cli("infer", schema, "--feed", "again")
    old, new = (home.home.feed(name).tables[""] for name in ("orders", "again"))
    assert (new.typed, new.rules, new.key) == (old.typed, old.rules, old.key)
