"""gzip and zip, as partners' tools write them."""

import gzip
import subprocess
import zipfile

import pytest

from tests.support.any_file import load, refusal
from tests.support.home import orders
from tests.support.workbooks import workbook, zipped

CSV = orders(["10", "5"]).encode()
MORE = orders(["7"], first_id=3).encode()
ROWS = [(2, 1, "c1", 10), (3, 2, "c2", 5)]


def test_what_a_mac_or_windows_adds_to_a_zip_is_passed_over(home):
    litter = ["out/", "__MACOSX/", "__MACOSX/out/._a.csv", "out/.DS_Store", "Thumbs.db", "~$a.xlsx"]
    members = {name: "" if name.endswith("/") else "\0" * 9 for name in litter}
    loaded = load(home, zipped(members | {"out/a.csv": CSV}))
    assert (loaded.rows, loaded.warnings) == (ROWS, [])


@pytest.mark.parametrize(
    ("name", "page", "locale"),
    [
        ("şubat_çıkış.csv", "cp857", "tr_TR"),
        ("şubat_çıkış.csv", "cp1254", "tr_TR"),
        ("订单.csv", "gbk", "zh_Hans_CN"),
        ("März.csv", "cp437", None),
        ("şubat.csv", "utf-8", None),
    ],
)
def test_a_name_in_a_legacy_code_page_matches_its_pattern(home, name, page, locale):
    raw = name.encode(page)
    content = zipped({"x" * len(raw): CSV, "other.csv": MORE}).replace(b"x" * len(raw), raw)
    loaded = load(home, content, format={"member": name}, locale=locale)
    assert (loaded.rows, loaded.warnings) == (ROWS, ["unread_member"])


def test_several_members_make_one_table_and_each_row_names_its_own(home):
    home.deliver(content=zipped({"a.csv": CSV, "in\\b.csv.gz": gzip.compress(MORE)}))
    rows = home.sql("select order_id, _file, _line from orders.temiz order by 1")
    assert [(id, file.partition("/")[2], line) for id, file, line in rows] == [
        (1, "a.csv", 2),
        (2, "a.csv", 3),
        (3, "in/b.csv", 2),
    ]


def test_the_tables_of_a_zip_load_together_or_not_at_all(home):
    table = {"columns": [{"name": "id", "type": "integer"}]}
    home.feed(tables={"heads": table, "lines": table}, columns=None, key=None, summary=None)
    both = "select id from orders.heads_temiz union all select id from orders.lines_temiz"
    home.deliver(content=zipped({"HEADS.csv": "id\n1\n", "lines.csv": "id\n2\n"}))
    home.deliver(content=zipped({"heads.csv": "id\n3\n", "lines.csv": "id\nx\n"}))
    home.deliver(content=zipped({"heads.csv": "id\n4\n", "notes.csv": "id\n5\n"}))
    assert home.states() == ["finished", "quarantined", "quarantined"]
    assert sorted(home.column(both)) == [1, 2]


def test_wrappers_come_off_in_any_order(home):
    book = workbook("xlsx", [["order_id", "customer", "amount"], [1, "c1", 10], [2, "c2", 5]])
    assert load(home, gzip.compress(zipped({"a.zip": zipped({"b.xlsx": book})}))).rows == ROWS


def test_gzip_streams_that_were_joined_are_all_read(home):
    assert load(home, gzip.compress(CSV[:30]) + gzip.compress(CSV[30:]) + bytes(9)).rows == ROWS


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "/x", "C:/x"])
def test_a_member_that_points_outside_is_quarantined_and_never_written(home, tmp_path, name):
    home.deliver(content=zipped({"a.csv": CSV, name: MORE}))
    assert (home.states(), home.amounts()) == (["quarantined"], [])
    assert "points outside the archive" in home.reason()
    assert list(tmp_path.rglob("x")) == []


def test_a_cut_off_gzip_is_quarantined_with_none_of_its_rows(home):
    home.deliver(content=gzip.compress(orders(range(5000)).encode())[:-9])
    assert (home.states(), home.amounts("ham")) == (["quarantined"], [])
    assert "cut off" in home.reason()


FAULTY = {
    "gzip archive is damaged": gzip.compress(CSV) + MORE,
    "cut off or damaged": zipped({"a.csv": CSV})[:-30],
    "or damaged": zipped({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b",10", b",90"),
    "holds no files": zipped({"folder/": ""}),
    '"a.csv" twice': zipped({"a.csv": CSV, "a.csv.gz": gzip.compress(CSV)}),
    "rare method": zipped({"a.csv": CSV}, zipfile.ZIP_LZMA),
    'In "b.gz": The gzip': zipped({"a.csv": CSV, "b.gz": gzip.compress(MORE)[:-4]}),
}


@pytest.mark.parametrize("says", FAULTY)
def test_a_faulty_archive_is_refused_with_its_cause(home, says):
    finding = refusal(home, FAULTY[says])
    assert finding.code == "bad_archive"
    assert says in finding.message


def test_a_member_that_a_damaged_directory_hides_is_not_lost_in_silence(home):
    content = bytearray(zipped({"a.csv": CSV, "b.csv": MORE}))
    # The length of the first entry's comment, which now covers the second entry.
    content[content.index(b"PK\1\2") + 32] = 200
    assert refusal(home, bytes(content)).code == "bad_archive"


def test_two_zips_that_were_joined_are_not_read_as_the_last_alone(home):
    assert refusal(home, zipped({"a.csv": CSV}) + zipped({"b.csv": MORE})).code == "bad_archive"


def test_a_cut_off_zip_is_not_taken_for_the_workbook_inside_it(home):
    book = workbook("xlsx", [["order_id", "customer", "amount"], [1, "c1", 10]])
    content = zipped({"a.xlsx": book, "b.csv": MORE}, zipfile.ZIP_STORED)
    assert refusal(home, content[: content.index(MORE)]).code == "bad_archive"


@pytest.mark.parametrize(
    ("options", "says"), [(["-P", "secret"], "password"), (["--symlinks"], "is a link")]
)
def test_a_password_or_a_link_is_refused(home, program, options, says):
    (home.root / "link.csv").symlink_to(home.write("a.csv", CSV))
    subprocess.run([program("zip"), "-q", *options, "a.zip", "link.csv"], cwd=home.root, check=True)
    assert says in refusal(home, (home.root / "a.zip").read_bytes()).message


@pytest.mark.parametrize("options", [[], ["-fz"], ["-fd"], ["-0"]])
def test_what_info_zip_writes_is_read(home, program, options):
    home.write("a.csv", CSV)
    subprocess.run([program("zip"), "-q", *options, "a.zip", "a.csv"], cwd=home.root, check=True)
    assert load(home, (home.root / "a.zip").read_bytes()).rows == ROWS
