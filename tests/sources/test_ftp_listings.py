"""The styles of listing that FTP servers answer with."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inbox_assets.sources.ftp_listing import from_facts, from_list


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-rw-r--r--    1 0        0     120 Mar 02 07:00 a b.csv", ("a b.csv", 120, "file")),
        ("-rw-r--r--+ 1 ftp Domain Users 120 Mar  2  2024 a.csv", ("a.csv", 120, "file")),
        ("-rw-r--r-- 1 ftp 120 Şub  2 07:00 a.csv", ("a.csv", 120, "file")),
        ("-rw-r--r-- 1 ftp ftp 120 2 Mar 07:00 a.csv", ("a.csv", 120, "file")),
        ("-rw-r--r-- 1 ftp ftp 120 2026-03-02 07:00 a.csv", ("a.csv", 120, "file")),
        ("drwxr-xr-x 2 ftp ftp 4096 Mar 02 07:00 2026", ("2026", 4096, "directory")),
        ("lrwxrwxrwx 1 ftp ftp 5 Mar 02 07:00 last -> a.csv", ("last", 5, "other")),
        ("03-02-26  07:00AM                1,120 a b.csv", ("a b.csv", 1120, "file")),
        ("03-02-2026  19:00       <DIR>          old", ("old", 0, "directory")),
    ],
)
def test_list_lines(line, expected):
    entry = from_list(line)
    assert (entry.path, entry.size, entry.kind) == expected


def test_facts_in_any_case_with_fractions_of_a_second():
    entry = from_facts("Size=3;Type=File;Modify=19700101000002.5; a; b.csv")
    assert (entry.path, entry.size, entry.modified) == ("a; b.csv", 3, 2_500_000_000)
    assert from_facts("type=OS.unix=slink:/x;size=2; link").kind == "other"


@given(st.text(min_size=1) | st.just("x 5 Mar 02 07:00 y"), st.integers(0, 2**63))
def test_any_name_and_size_are_read_back(name, size):
    for entry in (
        from_list(f"-rw-r--r-- 1 1000 1000 {size} Mar 02 07:00 {name}"),
        from_list(f"03-02-26  07:00AM {size:>20} {name}"),
        from_facts(f"type=file;size={size}; {name}"),
    ):
        assert (entry.path, entry.size) == (name, size)
