"""Duplicates, parts and corrections."""

import os
from decimal import Decimal

import pytest

from tests.support.home import ANKARA, IZMIR, orders

BY_DAY = r"orders_(?P<day>\d{8}).*\.csv"


def test_a_file_becomes_ham_temiz_and_ozet(home):
    home.deliver(IZMIR, "order_id,customer,amount,note\n1, Ayşe ,10.5,x\n")
    assert home.sql("select customer, amount, _extra, _part, _file, _line from orders.ham") == [
        (" Ayşe ", "10.5", {"note": "x"}, "izmir", IZMIR, 2)
    ]
    assert home.sql("select customer, amount from orders.temiz") == [("Ayşe", Decimal("10.50"))]
    assert home.sql("select _day::text, orders, revenue from orders.ozet") == [
        ("2026-03-02", 1, Decimal("10.50"))
    ]
    assert home.everywhere() == [f"tamam/2026-03-02/{IZMIR}"]
    assert '"note"' in home.problems("warn")[0].message


def test_the_same_content_under_a_new_name_is_skipped(home):
    home.deliver(IZMIR)
    home.deliver("orders_izmir_20260302 (1).csv")
    assert (home.states(), home.amounts()) == (["finished", "skipped"], ["10.00", "5.00"])
    assert "2026-03-02/tekrar_orders_izmir_20260302 (1).csv" in home.files("tamam")
    assert home.problems() == []


def test_two_equal_files_in_one_pass_load_once(home):
    home.feed(files={"pattern": ".*"})
    home.drop("a.csv")
    home.deliver("b.csv")
    assert (home.states(), home.amounts()) == (["finished", "skipped"], ["10.00", "5.00"])


def test_content_of_another_day_alerts_since_this_day_is_still_missing(home):
    home.deliver(IZMIR)
    home.deliver("orders_izmir_20260303.csv")
    assert (home.states(), home.kinds()) == (["finished", "skipped"], ["duplicate"])
    home.deliver("orders_izmir_20260303.csv", amounts=["3.00"])
    assert home.kinds() == []


def test_a_repeat_can_be_accepted_or_allowed(home):
    home.deliver(IZMIR)
    home.deliver("orders_izmir_20260303.csv")
    home.replay(2)
    home.feed(files={"repeats": "allow"})
    home.deliver("orders_izmir_20260304.csv")
    assert (home.states(), len(home.amounts())) == (["finished"] * 3, 6)
    assert not any("tekrar" in name for name in home.files("tamam"))


def test_the_same_name_and_size_with_new_content_replaces_its_part_only(home):
    home.drop(ANKARA, amounts=["1.00"], first_id=10)
    home.deliver(IZMIR, amounts=["10.00"])
    home.deliver(IZMIR, amounts=["12.00"])
    assert home.amounts() == home.amounts("ham") == ["1.00", "12.00"]
    assert home.column("select revenue::text from orders.ozet") == ["13.00"]
    assert len(home.files("tamam")) == 3


def test_an_old_version_sent_again_never_undoes_its_correction(home):
    for amount in ("1.00", "2.00", "1.00"):
        home.deliver(amounts=[amount])
    assert (home.amounts(), home.states()[-1]) == (["2.00"], "skipped")
    assert (home.kinds(), home.kinds("warn")) == ([], ["warning"])


def test_of_two_versions_in_one_pass_the_later_is_current(home):
    os.utime(home.drop("orders_izmir_20260302_b.csv", amounts=["1.00"]), (1e9, 1e9))
    home.deliver("orders_izmir_20260302_a.csv", amounts=["2.00"])
    assert home.amounts() == ["2.00"]
    assert home.sql("select version, state, is_current from inbox.files order by 1") == [
        (1, "finished", False),
        (2, "finished", True),
    ]


def test_the_patterns_version_outranks_the_order_of_arrival(home):
    home.feed(files={"pattern": r"orders_(?P<day>\d{8})_v(?P<version>\d+)\.csv"})
    home.deliver("orders_20260302_v10.csv", amounts=["10.00"])
    home.deliver("orders_20260302_v9.csv", amounts=["9.00"])
    assert home.amounts() == home.amounts("ham") == ["10.00"]
    assert "later version" in home.reason()


def test_a_replayed_first_version_does_not_undo_the_second(home):
    home.deliver(amounts=["1.00", "x"])
    home.deliver(amounts=["2.00"])
    assert home.kinds() == []
    home.feed(gates={"rejected": {"max": 1}})
    home.replay()
    assert (home.states(), home.amounts()) == (["finished", "finished"], ["2.00"])
    assert home.files("hatali") == os.listdir(home.home.folder("orders", "hatali")) == []


@pytest.mark.parametrize("spelling", ["IZMIR", "İZMİR", "ızmır"])
def test_a_part_is_one_part_in_any_letter_case(home, spelling):
    home.deliver(f"orders_{spelling}_20260302.CSV", amounts=["1.00"])
    home.deliver(IZMIR, amounts=["2.00"])
    assert home.amounts() == ["2.00"]


def test_a_correction_of_only_the_changed_rows_fails_shrink(home):
    home.deliver(amounts=["1.00"] * 900)
    home.deliver(amounts=["2.00"] * 3)
    assert (len(home.amounts()), home.states()[-1]) == (900, "quarantined")
    assert "gates.shrink" in home.reason()
    home.replay(2)
    home.backfill()
    assert (home.amounts(), home.kinds()) == (["2.00"] * 3, [])


def test_a_correction_that_fails_leaves_the_earlier_version(home):
    home.deliver(amounts=["1.00", "2.00"])
    home.deliver(amounts=["3.00", "x"])
    assert (home.amounts(), home.amounts("ham")) == (["1.00", "2.00"], ["3.00", "x"])
    assert home.sql("select column_name, value, code, _line from orders.rejects") == [
        ("amount", "x", "not_a_number", 3)
    ]
    assert home.column("select revenue::text from orders.ozet") == ["3.00"]
    assert home.kinds() == ["quarantined"]


def test_the_same_broken_file_twice_is_kept_twice(home):
    home.deliver(amounts=["x"])
    home.deliver(amounts=["x"])
    assert (home.states(), len(home.files("hatali"))) == (["quarantined"] * 2, 2)
    assert "repeat of delivery 1" in home.reason()


@pytest.mark.parametrize(("answer", "amounts"), [("replace", ["2.00"]), ("add", ["1.00", "2.00"])])
def test_a_second_file_for_a_day_is_a_question(home, answer, amounts):
    home.feed(files={"pattern": BY_DAY})
    home.deliver("orders_20260302.csv", amounts=["1.00"])
    home.deliver("orders_20260302_b.csv", amounts=["2.00"], first_id=5)
    assert home.amounts() == ["1.00"]
    assert "files.on_second_file" in home.reason()
    home.feed(files={"pattern": BY_DAY, "on_second_file": answer})
    home.replay()
    assert (home.amounts(), home.problems(), home.disagreements()) == (amounts, [], [])


def test_a_correction_of_another_file_does_not_answer_the_question(home):
    home.feed(files={"pattern": BY_DAY})
    home.deliver("orders_20260302.csv", amounts=["1.00"])
    home.deliver("orders_20260302_b.csv", amounts=["2.00"])
    home.deliver("orders_20260302.csv", amounts=["3.00"])
    assert (home.amounts(), home.kinds()) == (["3.00"], ["quarantined"])


def test_when_the_pattern_gains_a_part_a_correction_replaces_its_old_rows(home):
    home.feed(files={"pattern": r"orders_\w+_(?P<day>\d{8})\.csv"})
    home.deliver(IZMIR, amounts=["1.00"])
    home.feed()
    home.deliver(ANKARA, amounts=["7.00"], first_id=10)
    home.deliver(IZMIR, amounts=["2.00"])
    assert home.amounts() == home.amounts("ham") == ["7.00", "2.00"]
    assert home.disagreements() == []


def test_when_the_old_name_no_longer_matches_a_new_file_is_a_finding(home):
    home.feed(files={"pattern": BY_DAY})
    home.deliver("orders_20260302.csv", amounts=["1.00"])
    home.feed()
    home.deliver(IZMIR, amounts=["2.00"])
    assert home.amounts() == ["1.00"]
    assert "earlier `files.pattern`" in home.reason()


@pytest.mark.parametrize(
    ("gates", "state"), [({}, "finished"), ({"rows": {"min": 1}}, "quarantined")]
)
def test_a_header_and_no_rows_on_two_days(home, gates, state):
    home.feed(gates=gates)
    home.deliver("orders_izmir_20260301.csv")
    home.drop(IZMIR, amounts=[])
    home.deliver("orders_izmir_20260303.csv", amounts=[])
    assert home.states() == ["finished", state, state]
    counts = home.column("select orders from orders.ozet order by _day")
    assert (counts, len(home.amounts("latest"))) == (([2, 0, 0], 0) if not gates else ([2], 2))


@pytest.mark.parametrize(
    "name",
    [
        'it\'s "x".csv',
        "*.csv",
        "a[1].csv",
        "100%.csv",
        "a\nb.csv",
        "'); drop table x; --",
        "x" * 255,
        os.fsdecode(b"sipari\xfe.csv"),
    ],
    ids=ascii,
)
def test_any_name_is_handled_as_any_other(home, name):
    home.feed(files={"pattern": ".*"})
    home.drop("a1.csv", amounts=["9.00"], first_id=9)
    home.deliver(name, amounts=["1.00"])
    home.deliver(name, amounts=["x"])
    home.deliver(name, amounts=["2.00"])
    home.backfill()
    assert sorted(home.amounts()) == ["2.00", "9.00"]
    assert (len(home.everywhere()), home.problems(), home.disagreements()) == (4, [], [])


def test_sql_words_are_good_names(home):
    columns = [
        {"name": "select", "type": "integer"},
        {"name": "Tutar (TL)", "type": "decimal"},
        {"name": 'a."b'},
    ]
    summary = {"by": "select", "measures": {"from": 'sum("Tutar (TL)")'}}
    home.feed("order", columns=columns, key=["select", 'a."b'], summary=summary)
    home.deliver(IZMIR, 'select,Tutar (TL),"a.""b"\n1,2.50,x\n', feed="order")
    home.deliver(IZMIR, 'select,Tutar (TL),"a.""b"\n1,3.50,x\n', feed="order")
    assert home.sql('select "select", "from"::text from "order".ozet') == [(1, "3.50")]


def test_a_key_in_two_parts_warns_unless_the_part_is_in_the_key(home):
    home.clock.advance(days=-17)
    home.drop(ANKARA, orders(["1.00"]))
    home.deliver(IZMIR, orders(["2.00"]))
    assert (len(home.amounts()), home.kinds("warn")) == (2, ["check"])
    home.feed(key=["_part", "order_id"])
    home.backfill()
    assert home.kinds("warn") == []
