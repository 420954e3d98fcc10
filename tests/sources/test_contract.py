"""What every type of source does, each against a real server."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from inbox_assets.errors import ConfigError, TransientError
from inbox_assets.sources.download import download
from tests.support.servers.fixtures import EVERY, FTP, MOVING, on

CONTENT = random.Random(1).randbytes(300_001)
WITH_DIRECTORIES = [*MOVING, "seaweed"]


def content_of(source, path, offset=0):
    return b"".join(source.read(path, offset))


@on(*EVERY)
def test_files_are_listed_and_copied_exactly(site, connect, tmp_path):
    sent = {"a.csv": CONTENT, "empty.csv": b"", "lines.csv": b"a\r\nb\nc\r", "b.csv": bytes(2**15)}
    for name, content in sent.items():
        site.put(name, content)
    source = connect()
    for entry in source.list():
        assert source.stat(entry.path) == entry
        download(source, entry, tmp_path / "copy" / entry.name)
    assert {path.name: path.read_bytes() for path in (tmp_path / "copy").iterdir()} == sent


@on(*EVERY)
def test_an_empty_source_has_no_files(site, connect):
    assert connect().list() == []


@on(*EVERY)
def test_reading_starts_at_any_offset(site, connect):
    site.put("a.csv", CONTENT)
    source = connect()
    [entry] = source.list()
    for offset in (1, 2**16, len(CONTENT) - 1, len(CONTENT)):
        assert content_of(source, entry.path, offset) == CONTENT[offset:]


@on(*EVERY)
def test_an_abandoned_read_does_not_spoil_the_next_call(site, connect):
    site.put("a.csv", CONTENT * 4)
    source = connect()
    [entry] = source.list()
    blocks = source.read(entry.path)
    next(blocks)
    blocks.close()
    assert source.list() == [entry]
    assert content_of(source, entry.path) == CONTENT * 4


@on(*EVERY)
def test_a_file_that_the_partner_removes_is_gone(site, connect):
    site.put("a.csv", b"1")
    source = connect()
    [entry] = source.list()
    site.remove("a.csv")
    assert source.stat(entry.path) is None
    with pytest.raises(FileNotFoundError):
        content_of(source, entry.path)
    assert source.list() == []


@on(*EVERY)
def test_only_a_rewritten_file_looks_new_to_a_later_run(site, connect):
    site.put("a.csv", b"1", modified=1_700_000_000)
    site.put("b.csv", b"1", modified=1_700_000_000)
    before = {(entry.path, entry.fingerprint) for entry in connect().list()}
    site.put("b.csv", b"2", modified=1_700_100_000)
    new = [
        entry.name for entry in connect().list() if (entry.path, entry.fingerprint) not in before
    ]
    assert new == ["b.csv"]


@on(*(name for name in MOVING if name != "pyftpdlib-ancient"))
def test_times_are_exact_to_the_second(site, connect):
    site.put("a.csv", b"1", modified=1_700_000_007)
    assert [entry.modified for entry in connect().list()] == [1_700_000_007 * 10**9]


@on(*EVERY)
def test_odd_names_are_names(site, connect):
    names = ["Sipariş İzmir.csv", "a [1] 100%.csv", "it's; x=1 +&#.csv", "-l"]
    if site.keys["type"] != "smb":
        names += ['say "*".csv', "Jan 1 12:00 x.csv"]
    for name in names:
        site.put(name, name.encode())
    source = connect()
    found = {entry.name: content_of(source, entry.path) for entry in source.list()}
    assert found == {name: name.encode() for name in names}


@on(*MOVING)
def test_a_name_that_is_not_utf8_does_not_hide_the_others(site, connect):
    site.put(os.fsdecode(b"sipari\xfe.csv"), b"odd")
    site.put("plain.csv", b"plain")
    source = connect()
    assert "plain.csv" in [entry.path for entry in source.list()]
    assert content_of(source, "plain.csv") == b"plain"


@on("folder", "openssh", "pyftpdlib", "vsftpd")
def test_a_name_that_is_not_utf8_is_collected_too(site, connect, tmp_path):
    site.put(name := os.fsdecode(b"sipari\xfe.csv"), b"odd")
    source = connect()
    [entry] = source.list()
    download(source, entry, tmp_path / "copy")
    assert (entry.path, (tmp_path / "copy").read_bytes()) == (name, b"odd")


@on("folder", "openssh", "embedded", *FTP)
def test_a_name_with_a_line_break_does_not_hide_the_others(site, connect):
    site.put("a\r\nRMD kept", b"1")
    site.put("plain.csv", b"plain")
    source = connect()
    entries = source.list()
    assert len(entries) >= 2
    assert content_of(source, "plain.csv") == b"plain"


@on(*WITH_DIRECTORIES)
def test_directories_are_listed_one_at_a_time(site, connect):
    site.put("2026/03/a.csv", b"1")
    source = connect()
    assert [(entry.path, entry.kind) for entry in source.list()] == [("2026", "directory")]
    assert [entry.path for entry in source.list("2026/03")] == ["2026/03/a.csv"]
    assert source.stat("2026").kind == "directory"
    assert source.list("2025") == []
    assert source.stat("2025/a.csv") is None


@on("folder", "openssh", "embedded", "vsftpd", "pyftpdlib-old")
def test_a_link_is_not_a_file(site, connect):
    site.put("a.csv", b"1")
    (site.directory / "link.csv").symlink_to("a.csv")
    kinds = {entry.path: entry.kind for entry in connect().list()}
    assert kinds == {"a.csv": "file", "link.csv": "other"}


@on(*MOVING, "dovecot")
def test_a_wrong_path_is_an_error_and_not_an_empty_inbox(site, connect):
    with pytest.raises(ConfigError, match="does not exist"):
        connect(path=site.keys["path"] + "-typo").list()


@on("openssh", "pyftpdlib", "vsftpd", "samba", "seaweed")
def test_more_than_a_thousand_files_are_all_seen(site, connect):
    names = [f"{number:04}.csv" for number in range(1050)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: site.put(name, b""), names))
    assert sorted(entry.path for entry in connect().list()) == names


@on(*MOVING)
def test_a_move_makes_its_directories_and_keeps_the_fingerprint(site, connect):
    site.put("in/a.csv", b"1")
    source = connect(path=site.keys["path"] + "/in")
    [entry] = source.list()
    source.rename("a.csv", "../work/today/a.csv")
    assert site.files() == ["work/today/a.csv"]
    assert source.stat("../work/today/a.csv").fingerprint == entry.fingerprint


@on(*MOVING)
def test_a_move_never_overwrites(site, connect):
    site.put("a.csv", b"new")
    site.put("tamam/a.csv", b"old")
    source = connect()
    with pytest.raises(FileExistsError):
        source.rename("a.csv", "tamam/a.csv")
    with pytest.raises(FileNotFoundError):
        source.rename("b.csv", "tamam/b.csv")
    assert [content_of(source, path) for path in site.files()] == [b"new", b"old"]


@on("folder", "openssh", "embedded", "pyftpdlib", "vsftpd", "samba")
def test_of_two_claimers_exactly_one_wins(site, connect):
    names = [f"{number}.csv" for number in range(15)]
    for name in names:
        site.put(name, b"1")
    together, faults = Barrier(2, timeout=30), []

    def claim(source, directory):
        won = []
        for name in names:
            together.wait()
            try:
                source.rename(name, f"{directory}/{name}")
                won.append(f"{directory}/{name}")
            except FileNotFoundError:
                pass
            except TransientError as error:
                faults.append(error)
        return won

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(claim, [connect(), connect()], ["one", "two"])
    assert (sorted(first + second), faults) == (site.files(), [])
    assert len(site.files()) == len(names)


@on(*MOVING)
def test_tidying_removes_only_an_empty_directory(site, connect):
    site.put("full/a.csv", b"1")
    (site.directory / "empty").mkdir()
    source = connect()
    for directory in ("full", "empty", "absent"):
        source.tidy(directory)
    assert [path.name for path in site.directory.iterdir()] == ["full"]
    assert site.files() == ["full/a.csv"]
