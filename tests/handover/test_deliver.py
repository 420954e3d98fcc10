"""One delivery by a profile: what moves where, and what the report says."""

import hashlib
import re

import pytest

from inbox_assets.clock import Clock
from inbox_assets.handover.deliver import deliver as hand_over
from tests.support.servers.fixtures import on
from tests.support.servers.profile import GOOD

VERSION_2 = dict.fromkeys(
    ["companionPattern", "deliveryIdPattern", "claimRemoteDirectory", "archiveRemoteDirectory"]
) | {"version": 2}


def codes(report):
    return [finding["code"] for finding in report["findings"]]


@on("openssh", "embedded")
def test_a_valid_delivery_is_archived(site, partner, deliver):
    partner.send()
    base = site.directory if site.keys["username"] != "inbox" else f"/{site.keys['path']}"
    code, report = deliver(archiveRemoteDirectory=f"{base}/archive")
    primary, companion = site.files()
    assert re.fullmatch(r"archive/delivery-A-17\.json\.\d{14}-[0-9a-f]{8}\.validated", primary)
    assert (code, report) == (
        0,
        {
            "status": "VALID",
            "valid": True,
            "findings": [],
            "metadata": {
                "deliveryId": "A-17",
                "filesValidated": 2,
                "lifecycle": "ARCHIVED",
                "archivedFiles": [f"{base}/{primary}", f"{base}/{companion}"],
            },
        },
    )


@pytest.mark.parametrize("part", ["primary", "companion"])
def test_one_invalid_file_quarantines_both(site, partner, deliver, part):
    partner.send(**{part: b'{"id": "one"}'})
    code, report = deliver()
    assert (code, report["status"], report["metadata"]["lifecycle"]) == (
        1,
        "INVALID",
        "QUARANTINED",
    )
    assert ("meta" in report["findings"][0]["file"]) == (part == "companion")
    moved = [f"{site.keys['path']}/{name}" for name in site.files()]
    assert report["metadata"]["quarantinedFiles"] == moved
    assert all(re.search(r"/quarantine/.*\.rejected$", name) for name in moved)


def test_the_same_id_may_come_again(partner, deliver):
    for _ in range(2):
        partner.send()
        assert deliver()[0] == 0
    assert partner.places() == ["archive"] * 4


def test_with_no_complete_delivery_nothing_moves(site, partner, deliver):
    partner.send("A", companion=None)
    partner.send("B", primary=None)
    partner.send("C")
    site.put("inbox/delivery-C.copy.json", GOOD)
    site.put("inbox/notes.txt", b"")
    code, report = deliver()
    assert (code, report["status"], report["valid"]) == (2, "ERROR", False)
    assert "metadata" not in report
    for seen in ("lacks its companion", "lacks its primary", "2 primary files", "notes.txt"):
        assert seen in report["findings"][0]["message"]
    assert set(partner.places()) == {"inbox"}


def test_of_several_deliveries_none_is_chosen(partner, deliver):
    partner.send("A")
    partner.send("B")
    code, report = deliver()
    assert (code, codes(report)) == (2, ["several_deliveries"])
    assert partner.places() == ["inbox"] * 4


def test_an_incomplete_delivery_does_not_hold_up_a_complete_one(partner, deliver):
    partner.send("A", companion=None)
    partner.send("B")
    assert deliver()[1]["metadata"]["deliveryId"] == "B"
    assert partner.places() == ["archive", "archive", "inbox"]


def test_a_failed_claim_is_moved_back(site, partner, deliver):
    partner.send()
    (site.directory / "claim/delivery-A-17.meta.json").mkdir(parents=True)
    code, report = deliver()
    assert (code, codes(report)) == (2, ["move_failed"])
    assert partner.places() == ["inbox", "inbox"]


def test_a_failed_move_is_no_finding_and_the_next_command_finishes(site, partner, deliver):
    partner.send()
    site.put("archive", b"a file in the directory's way")
    code, report = deliver()
    assert (code, report["status"]) == (2, "ERROR")
    assert partner.places() == ["archive", "claim", "claim"]
    site.remove("archive")
    assert deliver()[0] == 0


def test_the_hash_of_the_primary_file_is_checked(partner, deliver):
    expected = hashlib.sha256(GOOD).hexdigest().upper()
    partner.send(companion=b'{"id": 2}')
    assert deliver(sha256=expected)[0] == 0
    partner.send(primary=b'{"id": 2}')
    code, report = deliver(sha256=expected)
    assert (code, codes(report)) == (1, ["checksum"])


def test_a_file_that_keeps_growing_stays_claimed(site, partner):
    class WhileThePartnerWrites(Clock):
        def sleep(self, seconds):
            with (site.directory / "claim/delivery-A-17.json").open("ab") as file:
                file.write(b" ")

    partner.send()
    report = hand_over(partner.profile(), WhileThePartnerWrites())
    assert (report.exit_code, partner.places()) == (2, ["claim", "claim"])
    assert "still changing" in report.findings[0].message
    assert hand_over(partner.profile(), Clock()).exit_code == 0


def test_a_cut_connection_is_tried_again(partner, proxy, deliver):
    partner.send(primary=GOOD + b" " * 2**20)
    proxy.cut_after(2**19)
    assert deliver()[0] == 0
    assert proxy.connections == 2


def test_an_unknown_host_key_is_not_tried_again(partner, proxy, deliver):
    partner.send()
    (partner.directory / "known_hosts").write_text("")
    code, report = deliver()
    assert (code, codes(report), proxy.connections) == (2, ["config"], 1)


def test_with_no_archive_a_claimed_delivery_does_not_block_the_next(partner, deliver):
    for name in "AB":
        partner.send(name)
        assert deliver(archiveRemoteDirectory=None)[1]["metadata"]["deliveryId"] == name
    assert partner.places() == ["claim"] * 4


def test_version_2_leaves_a_valid_file_and_quarantines_an_invalid_one(partner, deliver):
    partner.send(companion=None)
    code, report = deliver(**VERSION_2)
    assert (code, report["metadata"], partner.places()) == (0, {"filesValidated": 1}, ["inbox"])
    partner.send(primary=b"{}", companion=None)
    assert (deliver(**VERSION_2)[0], partner.places()) == (1, ["quarantine"])


def test_version_1_names_one_file(site, partner, deliver):
    site.put("inbox/day (1).json", GOOD)
    site.put("inbox/other.json", b"{}")
    keys = VERSION_2 | {"version": 1, "remoteDirectory": None, "filePattern": None}
    assert deliver(**keys, remotePath=f"{site.keys['path']}/inbox/day (1).json")[0] == 0
    assert deliver(**keys, remotePath=f"{site.keys['path']}/inbox/absent.json")[0] == 2
