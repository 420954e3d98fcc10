"""Cases in which reading and typing must work together."""

from decimal import Decimal

from tests.support.any_file import load
from tests.support.home import orders


def test_the_first_fraction_may_come_after_100_000_rows(home):
    loaded = load(home, orders([7] * 100_000 + ["7.25"]))
    assert (len(loaded.rows), loaded.rejects) == (100_001, [])
    assert loaded.rows[-1] == (100_002, 100_001, "c100001", Decimal("7.25"))


def test_padded_cells_load_like_clean_ones(home):
    loaded = load(home, " order_id ; customer ; amount \n  1 ;\tAda  ;  10,50 \n")
    assert loaded.rows == [(2, 1, "Ada", Decimal("10.50"))]


def test_a_bad_cell_after_a_blank_line_and_a_quoted_line_break_has_the_editors_line(home):
    loaded = load(home, 'order_id,customer,amount\n\n1,"a\nb",1\n2,c,x\n')
    assert loaded.rejects == [(5, "amount", "not_a_number")]


def test_fixed_width_in_gbk_bytes_with_implied_decimals_and_trailing_spaces_cut(home):
    columns = [
        {"name": "city", "width": 6},
        {"name": "amount", "type": "decimal", "width": 6, "implied_decimals": True},
        {"name": "note", "width": 8},
    ]
    content = "北京  001050已付\r\n石家庄000005\r\n".encode("gbk")
    loaded = load(home, content, columns=columns, format={"encoding": "gbk", "width_unit": "bytes"})
    assert loaded.rows == [
        (1, "北京", Decimal("10.50"), "已付"),
        (2, "石家庄", Decimal("0.05"), None),
    ]


def test_a_file_without_its_header_fails_schema_and_shows_no_cell(home):
    home.deliver(content="1,Ada Lovelace,10\n2,Can Yücel,5\n")
    assert home.states() == ["quarantined"]
    told = home.reason() + home.cli("status", code=1).output + str(home.problems())
    assert "No header" in told
    assert "Lovelace" not in told
