"""Each gate, and what a quarantined file's reports say."""

import json

import pytest

from inbox_assets.warehouse import spool
from tests.support.home import ANKARA, IZMIR, ORDERS, orders

ID, CUSTOMER, AMOUNT = ORDERS["columns"]


def report(home, ending):
    return (home.home.folder("orders", "hatali") / f"{IZMIR}.report.{ending}").read_text()


@pytest.mark.parametrize(("count", "passes"), [(1, False), (2, True), (3, True), (4, False)])
def test_rows(home, count, passes):
    home.feed(gates={"rows": {"min": 2, "max": 3}})
    home.deliver(amounts=["1"] * count)
    assert home.states() == ["finished" if passes else "quarantined"]


@pytest.mark.parametrize(
    ("most", "passes"), [("2", True), ("1", False), ("2%", True), ("1.9%", False)]
)
def test_rejected_counts_rows_and_not_cells(home, most, passes):
    home.feed(gates={"rejected": {"max": most}})
    home.deliver(IZMIR, orders(["1"] * 98) + "x,a,y\n200,b,z\n")
    assert home.sql("select state, rows_read, rows_loaded, rows_rejected from inbox.files") == [
        ("finished", 100, 98, 2) if passes else ("quarantined", 100, None, 2)
    ]
    assert home.column("select _line from orders.rejects") == [100, 100, 101]


@pytest.mark.parametrize(
    ("amount", "severity", "state", "words"),
    [
        ("10", "error", "finished", None),
        ("9.99", "error", "quarantined", "fell by 90.0% since 2026-03-02"),
        ("600.01", "error", "quarantined", "rose by 500.0%"),
        ("1", "warn", "finished", "fell by 99.0%"),
    ],
)
def test_change_compares_with_the_same_part_on_its_last_loaded_day(
    home, amount, severity, state, words
):
    gate = {"of": "sum(amount)", "drop": "90%", "rise": "500%", "severity": severity}
    home.feed(gates={"change": gate})
    home.drop(IZMIR, amounts=["100"])
    home.drop(ANKARA, amounts=["99999"], first_id=5)
    home.deliver("orders_izmir_20260305.csv", amounts=[amount])
    assert home.states()[-1] == state
    said = [problem.message for problem in home.problems(severity)]
    assert words in said[0] if words else said == []


@pytest.mark.parametrize(("at", "state"), [("20:59:59Z", "finished"), ("21:00:00Z", "quarantined")])
def test_day_goes_by_the_feeds_time_zone(home, at, state):
    columns = [ID, {"name": "at", "type": "timestamp"}]
    home.feed(timezone="Europe/Istanbul", columns=columns, summary=None, gates={"day": "at"})
    home.deliver(IZMIR, f"order_id,at\n1,2026-03-02 00:00:00\n2,\n3,2026-03-02T{at}\n")
    assert home.states() == [state]
    assert state == "finished" or "first on line 4" in home.reason()


@pytest.mark.parametrize("key", [["order_id"], ["customer"], ["order_id", "customer"]])
@pytest.mark.parametrize("spilled", [False, True], ids=["in memory", "on disk"])
def test_of_two_rows_with_one_key_the_first_stays(home, monkeypatch, key, spilled):
    if spilled:
        monkeypatch.setattr(spool, "ROW_GROUP_BYTES", 1)
    home.feed(key=key, gates={"rejected": {"max": 5}})
    home.deliver(IZMIR, "order_id,customer,amount\n1,a,1\n2,,2\n01, a,3\n2,,4\n3,b,5\n1,a,6\n")
    assert home.amounts() == ["1.00", "2.00", "5.00"]
    rejects = home.sql(
        "select _line, code, regexp_extract(message, 'line (\\d+)', 1) from orders.rejects"
    )
    assert rejects == [
        (4, "duplicate_key", "2"),
        (5, "duplicate_key", "3"),
        (7, "duplicate_key", "2"),
    ]
    assert home.disagreements() == []


def test_a_missing_column_fails_schema_and_cannot_be_accepted(home):
    home.deliver(IZMIR, "order_id,customer,Tutar (TL)\n1,a,2\n")
    found = json.loads(report(home, "json"))
    assert (found["status"], found["valid"]) == ("INVALID", False)
    (finding,) = found["findings"]
    assert (finding["file"], finding["line"], finding["column"]) == (IZMIR, 1, "amount")
    assert "Tutar (TL)" in finding["message"] and "aliases" in finding["message"]
    assert "cannot be accepted" in home.cli("replay", "orders", "--accept", 1, code=2).stderr
    home.feed(columns=[ID, CUSTOMER, AMOUNT | {"aliases": "Tutar (TL)"}])
    home.replay()
    assert home.amounts() == ["2.00"]


@pytest.mark.parametrize(
    ("locale", "heading"), [(None, "Not a number (2)"), ("tr_TR", "Sayı değil (2)")]
)
def test_the_rejection_page_groups_faults_masks_people_and_keeps_text_as_text(
    home, locale, heading
):
    home.feed(
        locale=locale, columns=[ID, CUSTOMER | {"pattern": "c.*"}, AMOUNT | {"aliases": "Tutar"}]
    )
    home.deliver(
        IZMIR, "order_id,customer,Tutar\n1,c,<script>\n2,SECRET,1\n3,c,yok\n4,SECRET,1,1\n"
    )
    page = report(home, "html")
    assert heading in page and "<td>2</td><td><code>&lt;script&gt;" in page and "“Tutar”" in page
    assert "SECRET" not in page + report(home, "json") and "<script" not in page
    assert "yok" in page and "yok" not in report(home, "json") + home.reason()


def test_an_expression_that_fails_on_a_value_tells_no_value_and_quarantines_nothing(home):
    home.feed(summary={"measures": {"odd": "sum(customer::integer)"}})
    home.drop(customer="SECRET")
    home.scan()
    (error,) = home.load()
    assert "feeds/orders.yaml, line" in error and "SECRET" not in error + home.reason()
    assert (home.states(), home.amounts("ham")) == (["failed"], [])
