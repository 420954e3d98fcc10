"""`after: move`: files are claimed, then archived or quarantined, on the server."""

import pytest

from inbox_assets.errors import TransientError
from inbox_assets.sources.sftp import SftpSource
from inbox_assets.sources.sftp_session import Refusal, SftpSession
from tests.support.home import ANKARA, IZMIR
from tests.support.servers.fixtures import on
from tests.support.servers.orders import folders, send

MOVE = {"after": "move"}


class Killed(BaseException):
    """Passes every handler of faults."""


def waiting(home, feed="orders"):
    with home.open() as (inbox, _):
        return [each.path for each in inbox.ledger.waiting(feed)]


@on("openssh", "pyftpdlib-old", "pyftpdlib-ancient", "vsftpd-implicit", "samba")
def test_good_and_bad_files_end_in_their_directories(home, site, feed):
    feed(source=MOVE)
    send(site)
    send(site, ANKARA, ["x"])
    home.scan()
    assert folders(site) == ["isleniyor"] * 2
    assert home.load() == []
    bad, good = site.files()
    assert bad.startswith(f"hatali/{ANKARA}.") and bad.endswith(".rejected")
    assert good.startswith(f"tamam/{IZMIR}.") and good.endswith(".validated")
    assert list((site.directory / "isleniyor").iterdir()) == []
    home.run()
    assert (home.amounts(), len(home.states()), waiting(home)) == (["10.00", "5.00"], 2, [])


def test_a_replayed_file_moves_from_quarantine_to_the_archive(home, site, feed):
    feed(source=MOVE, gates={"rows": {"min": 3}})
    send(site)
    home.run()
    assert folders(site) == ["hatali"]
    feed(source=MOVE)
    home.replay()
    assert (folders(site), home.amounts()) == (["tamam"], ["10.00", "5.00"])


@pytest.mark.parametrize("done", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("step", [1, 2, 3, 4])
def test_a_crash_at_any_rename_is_finished_by_the_next_pass(
    home, site, feed, monkeypatch, step, done
):
    feed(source=MOVE, files={"companion": ".done"})
    send(site)
    site.put(f"{IZMIR}.done", b"")
    rename, steps = SftpSource.rename, []

    def dying(source, path, target):
        steps.append(path)
        if done or len(steps) != step:
            rename(source, path, target)
        if len(steps) == step:
            raise Killed

    monkeypatch.setattr(SftpSource, "rename", dying)
    with pytest.raises(Killed):
        home.run()
    home.run()
    assert (home.states(), home.amounts()) == (["finished"], ["10.00", "5.00"])
    assert (folders(site), home.disagreements()) == (["tamam"] * 2, [])


def test_a_server_that_dies_before_the_archiving_loses_nothing(
    home, site, proxy, feed, monkeypatch
):
    feed(source=MOVE | {"timeout": "1s"})
    send(site)
    home.scan()
    rename = SftpSource.rename
    with monkeypatch.context() as patch:
        patch.setattr(SftpSource, "rename", lambda *words: proxy.freeze() or rename(*words))
        assert "did not answer" in home.load()[0]
    assert (home.states(), folders(site)) == (["delivering"], ["isleniyor"])
    proxy.mend()
    home.run()
    assert (home.states(), folders(site), len(home.amounts())) == (["finished"], ["tamam"], 2)


def test_a_file_that_cannot_be_moved_holds_up_no_other(home, site, feed, monkeypatch):
    feed(source=MOVE)
    send(site, ANKARA, modified=1000)
    send(site, IZMIR, ["1.00"])
    rename = SftpSession.rename

    def locked(session, path, target):
        if b"ankara" in path:
            raise Refusal(3)
        rename(session, path, target)

    monkeypatch.setattr(SftpSession, "rename", locked)
    for _ in range(3):
        with pytest.raises(TransientError, match=f"refused to move {ANKARA}"):
            home.scan()
        assert home.load() == []
    assert (home.amounts(), folders(site)) == (["1.00"], ["", "tamam"])
    assert len(list((site.directory / "isleniyor").iterdir())) == 1


def test_a_writer_that_goes_on_after_the_load_ends_up_whole(home, site, feed):
    feed(source=MOVE)
    send(site, amounts=["1.00"])
    with (site.directory / IZMIR).open("ab") as upload:
        home.run()
        upload.write(b"2,c2,2.00\n")
    home.run()
    assert (home.amounts(), folders(site)) == (["1.00", "2.00"], ["tamam"])


@on("openssh", "folder")
def test_our_own_directories_are_no_strays(home, site, feed):
    places = {"claim_path": "ours/busy", "archive_path": str(site.directory / "done")}
    feed(source=MOVE | places | {"path": str(site.directory)})
    feed("other", {"path": str(site.directory)}, files={"pattern": r"other\.csv"})
    send(site)
    home.run()
    home.scan()
    assert (folders(site), waiting(home), waiting(home, "other")) == (["done"], [], [])
