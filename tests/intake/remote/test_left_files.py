"""`after: leave`: nothing at the source changes, and the ledger says what is new."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from inbox_assets.sources.sftp import SftpSource
from tests.support.home import ANKARA, IZMIR
from tests.support.servers.fixtures import EVERY, on
from tests.support.servers.orders import send


@on(*(name for name in EVERY if name not in ("embedded", "pyftpdlib", "vsftpd")))
def test_files_load_once_and_only_a_rewritten_one_again(home, site, feed):
    feed(source={"after": "leave"})
    send(site, IZMIR, ["1.00"])
    send(site, ANKARA, ["2.00"], first_id=2)
    home.run()
    assert home.amounts() == ["2.00", "1.00"]
    send(site, IZMIR, ["30.00"])
    home.run()
    assert (home.amounts(), home.states()) == (["2.00", "30.00"], ["finished"] * 3)
    if hasattr(site, "files"):
        assert site.files() == [ANKARA, IZMIR]


def test_pruned_files_are_not_fetched_again(home, site, feed, calls):
    feed(keep={"tamam": "1d"})
    send(site)
    home.run()
    home.cli("prune")
    assert home.everywhere() == []
    reads = calls(SftpSource, "read")
    home.run()
    assert (reads, home.states(), home.amounts()) == ([], ["finished"], ["10.00", "5.00"])


@pytest.mark.parametrize("minutes", [-12, 12])
def test_the_servers_clock_has_no_effect(home, site, feed, minutes):
    feed(files={"stable_for": "2s"})
    home.clock.advance(seconds=time.time() - home.clock.now().timestamp())
    stamp = time.time() + 60 * minutes
    send(site, amounts=["1.00"], modified=stamp)
    home.clock.during_sleep = lambda: send(site, amounts=["1.00", "2.00"], modified=stamp)
    home.run()
    assert home.states() == []
    home.run()
    assert home.amounts() == ["1.00", "2.00"]


@on("openssh", "vsftpd")
def test_a_name_that_is_not_utf8_hides_nothing(home, site, feed):
    feed()
    send(site, os.fsdecode(b"orders_izmir_20260302_\xfe.csv"), ["1.00"])
    send(site, ANKARA, ["2.00"], first_id=2)
    site.put(os.fsdecode(b"\xfe.txt"), b"stray")
    home.run()
    home.run()
    assert (home.amounts(), home.states()) == (["2.00", "1.00"], ["finished"] * 2)


@on("seaweed")
def test_the_object_after_a_thousand_others_is_seen(home, site, feed):
    feed(files={"ignore": r"a\d+"})
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: site.put(f"a{number}", b""), range(1001)))
    send(site)
    home.run()
    assert home.amounts() == ["10.00", "5.00"]


@on("openssh-drops", "openssh-refuses")
def test_a_server_that_limits_reads_hangs_nothing(home, site, feed):
    feed(source={"timeout": "4s"})
    send(site, amounts=["1.00"] * 500, customer="c" * 2000)
    home.run()
    assert home.amounts() == ["1.00"] * 500


def test_a_file_that_leaves_before_it_is_fetched_needs_a_person(home, site, feed):
    feed()
    send(site, modified=1000)
    home.scan()
    site.remove(IZMIR)
    assert home.load() == []
    assert "left the source" in home.reason()
    assert home.problems()
    send(site, modified=1000)
    home.run()
    assert (home.amounts(), home.problems()) == (["10.00", "5.00"], [])


def test_a_file_that_changes_and_changes_back_is_not_lost(home, site, feed):
    feed()
    send(site, modified=1000)
    home.scan()
    send(site, amounts=["7.00"])
    home.load()
    send(site, modified=1000)
    home.run()
    assert (home.amounts(), home.states()) == (["10.00", "5.00"], ["withdrawn", "finished"])


@on("dovecot")
def test_a_stray_attachment_is_listed_until_its_mail_is_deleted(home, site, feed):
    feed()
    site.put("terms.pdf", b"%PDF")
    for expected in (["unmatched"], []):
        home.scan()
        with home.open() as (inbox, _):
            assert [each.code for each in inbox.ledger.waiting("orders")] == expected
        if expected:
            site.remove("terms.pdf")
