"""However a table was saved, it reads like a clean one."""

import pytest
from pydantic import ValidationError

from inbox_assets.config.format import Format
from inbox_assets.errors import BadFile

CLEAN = "id,city,amount\n1,İzmir,10.50\n2,Muş,3\n"
ROWS = [(2, "1", "İzmir", "10.50"), (3, "2", "Muş", "3")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-32"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "id,city,amount\r1,İzmir,10.50\r\n2,Muş,3\n",
        CLEAN[:-1],
        CLEAN + "\x1a",
        CLEAN[:-1] + "\x1a\r\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",,,\n"),
        CLEAN.replace("\n", ",\n", 1),
        "id,city,amount\n1,İzmir,10.50,\n2,Muş,3,\n",
        "id,city,amount,\n1,İzmir,10.50,\n2,Muş,3\n",
        '"id","city","amount"\n"1","İzmir","10.50"\n"2","Muş","3"',
        '"id", "city" ,"amount"\n1, "İzmir" ,10.50\n2,\t"Muş",3',
        CLEAN + "\n,,\n , ,\n,,,,,\n \n" + '"","",""\n',
    ],
)
def test_same_as_clean(read, content):
    table = read(content)
    assert (table.rows, table.faults, table.extra) == (ROWS, [], [{}, {}])
    assert table.notes.header == ["id", "city", "amount"]
    assert table.notes.progress == 1


@pytest.mark.parametrize("delimiter", ",;\t|^¦")
def test_the_declared_names_show_the_delimiter(read, delimiter):
    table = read(CLEAN.replace(",", delimiter))
    assert table.rows == ROWS
    assert table.notes.detected == {"type": "csv", "delimiter": delimiter, "encoding": "utf-8"}


def test_commas_in_a_semicolon_file_are_text(read):
    assert read("id;city;amount\n1;a,b,c,d;1,5\n").cells == [("1", "a,b,c,d", "1,5")]


@pytest.mark.parametrize("delimiter", ";#§")
def test_a_sep_line_names_the_delimiter(read, delimiter):
    table = read(f'sep={delimiter}\r\nid,city,amount\n1,"a,b",3\n'.replace(",", delimiter))
    assert table.rows == [(3, "1", f"a{delimiter}b", "3")]


def test_padding_is_kept_as_sent(read):
    assert read(" id ; city ; amount \n 1 ; Van ; 3 \n").cells == [(" 1 ", " Van ", " 3 ")]


def test_a_stated_delimiter_is_strict(read):
    with pytest.raises(BadFile, match=r"`format\.delimiter: .,.`"):
        read(CLEAN, delimiter=";")


def test_a_file_of_one_column_keeps_its_semicolons_and_commas(read):
    table = read('note\na;b\nc,d\n"e;f"\n\ng\n', ["note"])
    assert table.rows == [(2, "a;b"), (3, "c,d"), (4, "e;f"), (6, "g")]


def test_lines_are_those_that_an_editor_shows(read):
    table = read('Report\n\nid,city,amount\n\n1,"a\r\n\nb\rc",2\n,,\n2,Van,bad\n')
    assert table.rows == [(5, "1", "a\r\n\nb\rc", "2"), (10, "2", "Van", "bad")]


def test_a_row_of_the_wrong_length_is_kept_in_its_place(read):
    table = read('id,city,amount\n1,Van\n2,Van,3\n3,Van,4,5\n4,"a\nb"\n5,Doe, Jo,\n6,Van,7\n')
    assert table.rows == [(3, "2", "Van", "3"), (8, "6", "Van", "7")]
    assert table.faults == [
        (2, "ragged_row", "1,Van"),
        (4, "ragged_row", "3,Van,4,5"),
        (5, "ragged_row", '4,"a\nb"'),
        (7, "ragged_row", "5,Doe, Jo,"),
    ]


def test_a_closing_delimiter_hides_no_missing_or_added_cell(read):
    table = read("id,city,amount\n1,a,1,\n2,b,2,\n3,c,3,\n4,4,\n5,d,e,5\n6,f,6,\n")
    assert [row[0] for row in table.rows] == [2, 3, 4, 7]
    assert table.faults == [(5, "ragged_row", "4,4,"), (6, "ragged_row", "5,d,e,5")]


def test_a_header_without_rows_gives_no_batch(read):
    table = read("id;city;amount")
    assert (table.rows, table.faults) == ([], [])
    assert table.notes.header == ["id", "city", "amount"]
    assert table.notes.detected["delimiter"] == ";"


@pytest.mark.parametrize("spelling", ["tab", "TAB", "\\t", "\t"])
def test_a_tab_may_be_spelled_out(spelling):
    assert Format(delimiter=spelling).delimiter == "\t"


@pytest.mark.parametrize(
    "keys",
    [
        {"delimiter": ";;"},
        {"delimiter": "a"},
        {"delimiter": '"'},
        {"quote": "''"},
        {"encoding": "turkish"},
        {"encoding": "base64"},
        {"decimal": ",", "thousands": ","},
    ],
)
def test_a_format_that_cannot_work_is_refused(keys):
    with pytest.raises(ValidationError):
        Format(**keys)
