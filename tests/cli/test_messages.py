"""What a newcomer is told, and with which exit code."""

import json
import subprocess
import sys

import pytest

from tests.support.home import IZMIR, SampleHome, orders

GOOD = "start: 2026-03-01\ncolumns:\n  - {name: amount, type: decimal}\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (GOOD + "sumary: {}\n", "line 4: `sumary` is not a known key. Did you mean `summary`?"),
        (GOOD.replace("decimal", "money"), "line 3: `columns.type` must be text, integer"),
        (GOOD.replace("amount", "_amount"), "names that start with _ are reserved"),
        (GOOD.replace("2026-03-01", "1 March"), "line 1: `start` must be a day"),
        (GOOD + "key: [id]\n", 'line 4: `key`: "id" is not a declared column'),
        (GOOD + "files:\n\tpattern: x\n", "line 5: this is not valid YAML"),
        (GOOD + "files: {pattern: '('}\n", "is not a valid regular expression"),
        (GOOD + "timezone: Istanbul\n", "is not a time zone"),
        (GOOD + "source: {type: sftp, host: h, username: u, password: x}\n", "`password_env`"),
        (
            GOOD + "summary:\n  measures: {total: sum(amont)}\n",
            "line 5: `summary.measures.total` cannot be computed",
        ),
        (
            GOOD + "summary:\n  measures: {total: amount}\n",
            "`summary.measures.total` cannot be computed",
        ),
        (GOOD + "gates: {totals: sum(amount) = closing}\n", '"closing" is no field or column'),
        (GOOD + "gates: {totals: sum(amount)}\n", "write one equation"),
        (GOOD + "expect: {days: weekdays}\n", "write weekdays, such as mon-fri"),
        (GOOD + "expect: {holidays: Narnia}\n", "is not a country"),
        ("", "`start` is missing"),
    ],
)
def test_a_bad_feed_file_is_told_by_line_and_its_files_stay(home, text, words):
    home.write("feeds/bank.yaml", text)
    home.drop("a.csv", feed="bank")
    told = home.cli("status", code=2).stdout
    assert "feeds/bank.yaml" in told and words in told
    assert home.files("gelen", "bank") == ["a.csv"]


def test_one_broken_feed_file_stops_no_other_feed(home):
    home.write("feeds/main.yaml", GOOD)
    home.drop()
    report = json.loads(home.cli("run", "--json", code=2).stdout)
    assert (report["status"], report["findings"][0]["code"]) == ("ERROR", "config")
    assert [row["state"] for row in report["metadata"]["deliveries"]] == ["finished"]
    home.cli("run", "orders")


def test_yaml_means_what_it_says(home):
    columns = "[{name: 007, allowed: [007, no, 8:00]}]"
    home.write(
        "feeds/orders.yaml", f"start: 2026-03-01\ncolumns: {columns}\nexpect: {{by: 8:00}}\n"
    )
    result = home.cli("check", "orders", home.write("a.csv", "007\nno\n8:00\n"), "--rows")
    assert [json.loads(line)["007"] for line in result.stdout.splitlines()] == ["no", "8:00"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "order"], "The feeds are orders"),
        (["sql", "selec 1"], "syntax error"),
        (["dismiss", "7"], "There is no delivery 7"),
        (["replay", "orders"], "--failed"),
        (["backfill", "orders", "--from", "2026-03-05", "--to", "2026-03-04"], "hold no day"),
        (["rollback", "orders", "2026-03-02"], "nothing loaded"),
        (["trace", "orders", "--where", "nonsense"], "--where cannot be used"),
        (["erase", "orders", "name", "x"], "Its columns are order_id, customer, amount"),
        (["demo", "--no-serve"], "is a home already"),
        (["worker"], "`broker`"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_wrong_command_says_what_is_right(home, arguments, words):
    assert words in home.cli(*arguments, code=2).stderr


def test_a_folder_that_is_no_home_is_left_alone(tmp_path):
    assert "inbox-assets init" in SampleHome(tmp_path, feed=False).cli("status", code=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_init_starts_a_home_that_works_and_overwrites_nothing(tmp_path):
    home = SampleHome(tmp_path / "new", feed=False)
    home.cli("init")
    assert home.home.feed("orders").keep.tamam.days == 30
    home.write("inbox.yaml", "locale: tr_TR\n")
    home.cli("init")
    assert home.home.settings().locale == "tr_TR"
    assert "Nothing needs a person" in home.cli("status").stdout


def test_check_changes_nothing_and_prints_the_good_rows_though_a_gate_fails(home):
    path = home.write(IZMIR, orders(["1.50", "x"]))
    before = sorted(home.root.rglob("*"))
    rows = home.cli("check", "orders", path, "--rows", code=1)
    assert json.loads(rows.stdout) == {"order_id": 1, "customer": "c1", "amount": "1.50"}
    report = json.loads(home.cli("check", "orders", path, "--json", code=1).stdout)
    assert list(report) == ["status", "valid", "findings", "metadata"]
    assert [(f["code"], f["line"], f["column"]) for f in report["findings"]] == [
        ("rejected", None, None),
        ("not_a_number", 3, "amount"),
    ]
    assert sorted(home.root.rglob("*")) == before


def test_check_compares_with_what_is_loaded(home):
    home.deliver(amounts=["1"] * 9)
    assert (
        "gates.shrink" in home.cli("check", "orders", home.write(IZMIR, orders([1])), code=1).stdout
    )


def test_sql_prints_decimals_dates_and_times_as_strings(home):
    query = "select 0.00000001::decimal(20, 8) a, date '2026-03-02' a, "
    query += "timestamptz '2026-03-02 10:00:00+03' c, 'nan'::double d, null e"
    assert json.loads(home.cli("sql", query, "--json").stdout) == [
        {
            "a": "0.00000001",
            "a:2": "2026-03-02",
            "c": "2026-03-02T07:00:00+00:00",
            "d": "nan",
            "e": None,
        }
    ]
    assert json.loads(home.cli("sql", "from orders.temiz", "--json").stdout) == []
    assert "\x1b" not in home.cli("sql", "select chr(27) || '[2J'").stdout


def test_import_leaves_the_originals_and_doubles_nothing(home, tmp_path):
    history = tmp_path / "history"
    (history / "2026").mkdir(parents=True)
    (history / "2026" / IZMIR).write_text(orders(["1.00"]))
    (history / "old.csv").write_text(orders(["2.00"]))
    assert "old.csv" in home.cli("import", "orders", history).stdout
    home.cli("import", "orders", history / "2026" / IZMIR)
    home.cli("import", "orders", history / "old.csv", code=1)
    assert (home.states(), len(list(history.rglob("*.csv")))) == (["finished", "skipped"], 2)


@pytest.mark.parametrize(
    "command", [["--help"], ["status"], ["sql", "select 1"], ["check", "orders", IZMIR]], ids=str
)
def test_the_quick_commands_never_import_dagster(home, command):
    home.write(IZMIR, orders([1]))
    traced = [sys.executable, "-X", "importtime", *home.command(*command)[1:]]
    done = subprocess.run(traced, cwd=home.root, capture_output=True, text=True, check=True)
    assert " click\n" in done.stderr and " dagster" not in done.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('// exported\n[{"order_id": 1}]', "a comment"),
        ('```json\n[{"order_id": 1}]\n```', "a Markdown fence"),
        ("order_id,customer,amount\n1,a,1.00\n2,b,2.50\n,,3.50\n", "total"),
    ],
)
def test_a_refusal_names_its_cause(home, content, words):
    assert words in home.cli("check", "orders", home.write(IZMIR, content), code=1).stdout
