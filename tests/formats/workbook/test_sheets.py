"""Finding the table in a workbook, and refusing a workbook that must not be read."""

from decimal import Decimal

import pytest

from tests.support.any_file import load, refusal
from tests.support.workbooks import KINDS, edited, parts, workbook, zipped

HEADER = ["Order ID", "Customer", "Amount"]
TABLE = [HEADER, [1, "Ada", 10.5], [2, "Can", 3]]
VALUES = [(1, "Ada", Decimal("10.50")), (2, "Can", 3)]
every_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.mark.parametrize("stated", [b"A1", b"A1:B2", b"A1:XFD1048576"])
def test_the_stated_dimension_is_not_trusted(home, stated):
    content = edited(workbook("xlsx", TABLE), b'ref="A1:C3"', b'ref="%b"' % stated)
    assert load(home, content).values == VALUES


@every_kind
def test_lines_are_the_rows_that_a_spreadsheet_shows(home, kind):
    rows = [[], ["Daily orders"], [], HEADER, TABLE[1], [], [" "], TABLE[2]]
    loaded = load(home, workbook(kind, [[None, None, *row] for row in rows]))
    assert loaded.rows == [(5, *VALUES[0]), (8, *VALUES[1])]
    assert (loaded.rejects, loaded.warnings) == ([], [])


@every_kind
def test_a_cover_sheet_is_passed_over(home, kind):
    loaded = load(home, workbook(kind, TABLE, Cover=[["Customer", "Acme"]], Empty=[]))
    assert (loaded.values, loaded.warnings) == (VALUES, [])


@every_kind
def test_two_sheets_with_the_columns_are_a_finding_until_one_is_named(home, kind):
    content = workbook(kind, TABLE, March=TABLE[:2])
    finding = refusal(home, content)
    assert finding.code == "ambiguous_sheet"
    assert '"March", "Data"' in finding.message
    assert load(home, content, format={"sheet": "MARCH"}).values == VALUES[:1]
    assert refusal(home, content, format={"sheet": "April"}).code == "missing_sheet"


def test_a_sheet_with_most_of_the_columns_is_not_passed_over_in_silence(home):
    content = workbook("xlsx", TABLE, More=[["Order ID", "Customer", "Sum"], [3, "Efe", 1]])
    assert load(home, content).warnings == ["other_sheet"]


def test_a_missing_column_names_the_sheet(home):
    finding = refusal(home, workbook("xlsx", [row[:2] for row in TABLE], Cover=[["Orders"]]))
    assert (finding.code, finding.column, finding.line) == ("missing_column", "amount", 1)
    assert '"Data"' in finding.message


@every_kind
def test_a_totals_row_is_a_finding_until_it_is_a_field(home, kind):
    content = workbook(kind, [*TABLE, ["Total", None, 13.5]])
    assert load(home, content).rejects == [(4, None, "footer")]
    fields = {"total": {"pattern": "^Total;(.+)", "type": "decimal"}}
    loaded = load(home, content, fields=fields, format={"decimal": ","})
    assert (loaded.values, loaded.rejects, loaded.fields) == (VALUES, [], {"total": 13.5})


def test_a_sheet_may_have_an_end_marker_and_no_header(home):
    keys = {"files": {"ends_with": "END"}, "format": {"header": False}}
    assert load(home, workbook("xlsx", [*TABLE[1:], ["END"]]), **keys).values == VALUES
    assert refusal(home, workbook("xlsx", TABLE[1:]), **keys).code == "incomplete"


def test_hidden_rows_are_rows(home):
    content = edited(workbook("xlsx", TABLE), b'<row r="2"', b'<row r="2" hidden="1"')
    assert load(home, content).values == VALUES


def test_each_sheet_may_be_a_table_of_its_own(home):
    tables = {
        "heads": {"sheet": "Heads", "columns": [{"name": "id", "type": "integer"}]},
        "lines": {"sheet": "Lines", "columns": [{"name": "id", "type": "integer"}]},
    }
    home.feed(tables=tables, columns=None, key=None, summary=None)
    home.deliver(content=workbook("xlsx", Heads=[["id"], [1]], Lines=[["id"], [2], [3]]))
    assert home.column("select id from orders.heads_temiz") == [1]
    assert home.column("select id from orders.lines_temiz order by id") == [2, 3]


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        ("xlsx", "xl/vbaProject.bin"),
        ("xlsx", "xl/macrosheets/sheet1.xml"),
        ("xlsb", "xl/vbaProject.bin"),
        ("ods", "Basic/Standard/Module1.xml"),
    ],
)
def test_macros_are_refused_whatever_the_extension(home, kind, part):
    content = zipped(parts(workbook(kind, TABLE)) | {part: "macro"})
    assert refusal(home, content, "orders.xlsx").code == "macros"


def test_an_xls_macro_sheet_is_refused(home):
    content = workbook("xls", TABLE)
    worksheet, macro_sheet = b"\0\0\x04\0Data", b"\0\x01\x04\0Data"
    assert refusal(home, content.replace(worksheet, macro_sheet)).code == "macros"


def test_a_password_is_named_as_the_reason(home):
    locked = b"<manifest:encryption-data/></manifest:manifest>"
    ods = edited(workbook("ods", TABLE), b"</manifest:manifest>", locked, "META-INF/manifest.xml")
    # The record that follows the first becomes FILEPASS.
    xls = workbook("xls", TABLE).replace(b"\xe1\0\x02\0", b"\x2f\0\x02\0", 1)
    assert [refusal(home, content).code for content in (ods, xls)] == ["password"] * 2
