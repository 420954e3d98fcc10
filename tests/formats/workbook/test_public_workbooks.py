"""Workbooks that other people saved, read to the values that their origins state."""

import csv
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from tests.support.any_file import attempt, load

DATES = [("2021-01-01", "15"), ("2021-01-02", "16"), ("255:10:10", "17")]
MOMENTS = ["2021-01-01", "2021-01-01 10:10:10", "10:10:10"]


@pytest.fixture
def calamine(home, public_data):
    def read(name, columns, **format):
        content = (public_data / "calamine" / name).read_bytes()
        format.setdefault("header", not isinstance(columns, str))
        return attempt(home, content, columns=dict.fromkeys(columns, "text"), format=format)

    return read


@pytest.mark.parametrize(
    "name", ["date.xlsx", "date.xls", "date.xlsb", "date_1904.xlsx", "date_1904.xls"]
)
def test_dates_and_durations(calamine, name):
    assert calamine(name, "ab").values == DATES


def test_dates_stored_as_text(calamine):
    assert [a for (a,) in calamine("date_iso.xlsx", "a").values[:3]] == MOMENTS
    assert [a for (a,) in calamine("date.ods", "a").values] == [*MOMENTS, "10:10:10.123456"]


def test_a_merged_range_has_its_value_in_the_first_cell_only(calamine):
    rows = calamine("merge_cells.xlsx", "abc").values
    filled = [(r, c) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell]
    assert filled == [(0, 0), (0, 2), (1, 0), (1, 1)]
    rows = calamine("merged_cells.ods", "abc").values
    assert rows == [("A", "B", "C"), ("A", "B", "C"), (None, None, "C")]


def test_tables_that_do_not_start_in_the_first_cell(calamine):
    loaded = calamine("header-row.xlsx", ["Columns", "Column A", "Column B", "Column C"])
    assert [row[0] for row in loaded.rows] == [10]
    loaded = calamine("temperature-in-middle.xlsx", ["label", "value"])
    assert loaded.rows == [(5, "celsius", "22.2222"), (6, "fahrenheit", "72")]


def test_hidden_empty_and_chart_sheets(calamine):
    assert calamine("any_sheets.xlsx", "ab").values[0] == ("1", "2")
    assert calamine("any_sheets.xlsx", "ab", sheet="VeryHidden").rows == []
    message = calamine("any_sheets.xlsx", "ab", sheet="Chart").refusal.message
    assert 'It has "Visible", "Hidden", "VeryHidden".' in message
    empty = calamine("empty_sheet.xlsx", "a")
    assert (empty.rows, empty.refusal) == ([], None)
    assert calamine("empty_sheet.xlsx", ["a"]).refusal.code == "no_header"


def test_every_kind_of_error_cell_is_rejected(calamine):
    loaded = calamine("errors.xlsx", "a", sheet="Feuil1")
    assert (loaded.rows, loaded.rejects) == ([], [(n, "a", "cell_error") for n in range(1, 8)])
    errors = ["#DIV/0!", "#NAME?", "#VALUE!", "#NULL!", "#REF!", "#NUM!", "#N/A"]
    assert calamine("errors.xlsx", "a", sheet="Feuil1", missing=errors).values == [(None,)] * 7


def test_rich_and_inline_text(calamine):
    (row,) = calamine("richtext-namespaced.xlsx", "abcdefgh").values
    assert row[0].splitlines() == ["inline string", "Line 2", "Line 3"]
    assert row[7].splitlines() == ["shared string", "Line 2", "Line 3"]
    header, first, *_ = calamine("inlineStr_with_value.xlsx", "abcde").values
    assert (header[2], header[4], first[3], first[4]) == (None, "ID", "1.", "RQ11610")


def test_the_macro_enabled_format_is_read_where_it_holds_no_macro(calamine):
    assert calamine("issue3.xlsm", "ab").values == [("1", "a")]


def test_a_password_is_the_stated_reason(calamine):
    finding = calamine("pass_protected.xlsx", "a").refusal
    assert finding.code == "password"
    assert "password" in finding.message


@pytest.mark.parametrize(
    ("name", "expected", "first"),
    [("test.xls", "xls", 2), ("test.xlsx", "xlsx", 2), ("test_skip_lines.xlsx", "xlsx", 5)],
)
def test_csvkit(home, public_data, name, expected, first):
    columns = {
        "text": ("text", str),
        "date": ("date", date.fromisoformat),
        "integer": ("integer", Decimal),
        "boolean": ("boolean", "True".__eq__),
        "float": ("float", float),
        "datetime": ("timestamp", lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC)),
        "empty_column": ("text", str),
    }
    folder = public_data / "csvkit"
    stated = list(
        csv.DictReader((folder / f"test{expected}_converted.csv").read_text().splitlines())
    )
    types = {own: type for own, (type, _) in columns.items()}
    loaded = load(home, (folder / name).read_bytes(), columns=types)
    assert loaded.rows == [
        (line, *(parse(row[own]) if row[own] else None for own, (_, parse) in columns.items()))
        for line, row in enumerate(stated, first)
    ]
    home.deliver(content=(folder / name).read_bytes())
    extra = home.column("select _extra['column_8'] from orders.ham order by _line")
    assert [cell or "" for cell in extra] == [row["h"] for row in stated]
