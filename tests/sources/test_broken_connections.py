"""Connections that are cut, frozen or refused, with a proxy between us and the server."""

import random
import socket

import pytest

from inbox_assets.errors import TransientError
from inbox_assets.sources.download import Changed, download
from tests.support.servers.fixtures import REMOTE, on
from tests.support.servers.process import HOST

MB = 2**20
CONTENT = random.Random(1).randbytes(4 * MB)
OTHER = random.Random(2).randbytes(4 * MB)
ONE_OF_EACH = ["openssh", "vsftpd-explicit", "samba", "seaweed", "dovecot"]
RESUMING = [name for name in REMOTE if name not in ("dovecot", "pyftpdlib-ancient")]


@pytest.fixture
def target(tmp_path):
    return tmp_path / "copy" / "a.csv"


def break_off(source, proxy, target):
    [entry] = source.list()
    proxy.cut_after(3 * MB)
    with pytest.raises(TransientError):
        download(source, entry, target)
    assert not target.exists()
    return entry


@on(*REMOTE)
def test_a_cut_download_goes_on_in_the_next_run(site, proxy, connect, target, request):
    site.put("a.csv", CONTENT)
    entry = break_off(connect(), proxy, target)
    before = proxy.sent
    source = connect()
    download(source, entry, target)
    assert target.read_bytes() == CONTENT
    assert list(target.parent.iterdir()) == [target]
    if request.node.callspec.params["site"] in RESUMING:
        assert proxy.sent - before < 3 * MB


@on(*ONE_OF_EACH)
def test_a_server_that_stops_answering_times_out_and_is_resumed(site, proxy, connect, target):
    site.put("a.csv", CONTENT)
    source = connect(timeout="2s")
    [entry] = source.list()
    proxy.freeze_after(3 * MB)
    with pytest.raises(TransientError, match="did not answer within 2 s"):
        download(source, entry, target)
    proxy.mend()
    download(source, entry, target)
    assert target.read_bytes() == CONTENT


@on(*ONE_OF_EACH)
def test_a_server_that_accepts_and_stays_silent_times_out(site, proxy, connect):
    proxy.freeze()
    with pytest.raises(TransientError, match="did not answer"):
        connect(timeout="300ms").list()


@on(*ONE_OF_EACH)
def test_a_connection_cut_during_the_login_is_no_wrong_password(site, proxy, connect):
    connect().list()
    whole = proxy.sent
    for share in (0.3, 0.6, 0.75, 0.85):
        proxy.cut_after(int(whole * share))
        with pytest.raises(TransientError):
            connect().list()


@on(*ONE_OF_EACH)
def test_a_server_that_is_down_is_worth_another_try(site, connect):
    with socket.socket() as unused:
        unused.bind((HOST, 0))
        port = unused.getsockname()[1]
        keys = {"endpoint": f"http://{HOST}:{port}"} if "endpoint" in site.keys else {"port": port}
        with pytest.raises(TransientError, match="connection was refused"):
            connect(**keys).list()


@on("openssh", "vsftpd", "samba", "seaweed")
def test_a_file_replaced_between_attempts_starts_over(site, proxy, connect, target):
    site.put("a.csv", CONTENT, modified=1_700_000_000)
    source = connect()
    entry = break_off(source, proxy, target)
    site.put("a.csv", OTHER, modified=1_700_000_001)
    with pytest.raises(Changed) as changed:
        download(source, entry, target)
    download(source, changed.value.entry, target)
    assert target.read_bytes() == OTHER
    assert list(target.parent.iterdir()) == [target]


@on("openssh", "vsftpd")
def test_a_replacement_of_the_same_size_and_time_starts_over_too(site, proxy, connect, target):
    site.put("a.csv", CONTENT, modified=1_700_000_000)
    source = connect()
    entry = break_off(source, proxy, target)
    site.put("a.csv", OTHER, modified=1_700_000_000)
    download(source, entry, target)
    assert target.read_bytes() == OTHER


@on("folder", "openssh", "pyftpdlib", "samba")
def test_a_file_that_grows_during_its_download_is_not_taken(site, connect, target):
    site.put("a.csv", CONTENT)
    source = connect()
    [entry] = source.list()

    def write_more(done, total):
        with (site.directory / "a.csv").open("ab") as file:
            file.write(b"more")

    with pytest.raises(Changed):
        download(source, entry, target, write_more)
    assert list(target.parent.iterdir()) == []


@on("openssh", "samba", "seaweed", "dovecot")
def test_one_connection_serves_many_files(site, proxy, connect, tmp_path):
    for name in "abc":
        site.put(name, b"1")
    source = connect()
    for entry in source.list():
        download(source, entry, tmp_path / entry.name)
    assert proxy.connections == 1


@on(*ONE_OF_EACH)
def test_a_connection_dropped_while_idle_goes_unnoticed(site, proxy, connect):
    site.put("a.csv", b"1")
    source = connect()
    entries = source.list()
    proxy.cut()
    assert source.list() == entries


@on("openssh-drops", "openssh-refuses", "openssh-shortens")
def test_a_server_that_limits_reads_sends_the_whole_file(site, connect, target):
    site.put("a.csv", CONTENT)
    source = connect(timeout="3s")
    download(source, source.list()[0], target)
    assert target.read_bytes() == CONTENT
