"""Files made by other people give the values that their makers state."""

import csv
import json

import pytest

from inbox_assets.config.columns import Column
from inbox_assets.errors import BadFile
from inbox_assets.formats.text.fixed import read_fixed
from tests.support.text_tables import read_table


def test_csv_spectrum(public_data):
    paths = sorted((public_data / "csv-spectrum/csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((path.parents[1] / f"json/{path.stem}.json").read_bytes())
        assert read_table(path, list(expected[0])).cells == [tuple(r.values()) for r in expected]
        assert read_table(path, []).extra == expected


@pytest.mark.parametrize(
    ("name", "options", "rows"),
    [
        ("test_latin1", {"locale": "en_US"}, [(2, "1", "2", "3"), (3, "4", "5", "©")]),
        ("test_utf16_big", {}, [(2, "1", "2", "3"), (3, "4", "5", "ʤ")]),
        ("test_utf16_little", {}, [(2, "1", "2", "3"), (3, "4", "5", "ʤ")]),
        ("mac_newlines", {}, [(2, "1", "2", "3"), (3, "Once upon\ra time", "5", "6")]),
        ("test_skip_lines", {}, [(5, "1", "2", "3")]),
        ("no_header_row", {"header": False}, [(1, "1", "2", "3")]),
    ],
)
def test_csvkit(public_data, name, options, rows):
    assert read_table(public_data / f"csvkit/{name}.csv", "abc", **options).rows == rows


def test_csvkit_byte_order_mark(public_data):
    table = read_table(public_data / "csvkit/test_utf8_bom.csv", [])
    assert (table.notes.header[0], list(table.extra[1].values())[-1]) == ("foo", "ʤ")


def test_csvkit_bad_and_empty_files(public_data):
    table = read_table(public_data / "csvkit/bad.csv", ["column_a", "column_b", "column_c"])
    assert ([fault[0] for fault in table.faults], [row[0] for row in table.rows]) == ([2, 3], [4])
    with pytest.raises(BadFile, match="no header and no rows"):
        read_table(public_data / "csvkit/empty.csv", [])


def test_csvkit_fixed_width(public_data):
    def rows(name):
        return list(csv.reader((public_data / "csvkit" / name).read_text().strip().splitlines()))[
            1:
        ]

    schema = rows("testfixed_schema.csv")
    columns = [Column(name=name, start=int(at) + 1, width=size) for name, at, size in schema]
    table = read_table(public_data / "csvkit/testfixed", columns, reader=read_fixed)
    assert [[cell.strip() for cell in row] for row in table.cells] == rows(
        "testfixed_converted.csv"
    )


def test_every_daily_report_reads_unaided_as_pythons_csv_reads_it(public_data):
    paths = sorted((public_data / "jhu-covid/files").iterdir())
    assert len(paths) == 70
    for path in paths:
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert read_table(path, []).extra == list(csv.DictReader(file))
