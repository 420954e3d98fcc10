"""`source.profile`: a feed takes what `deliver` would, and finishes what it left."""

import pytest

from tests.support.home import orders
from tests.support.servers.profile import Partner

FILES = {"pattern": r"delivery-(?P<part>[^.]+)\.json"}
GOOD = orders(["1.00"]).encode()


@pytest.fixture
def partner(home, site):
    partner = Partner(site, home.root / "partner")
    partner.profile()
    source = {"type": "sftp", "profile": "partner/profile.json"}
    home.feed(source=source, files=FILES, format={"type": "csv"}, key=None)
    return partner


def waiting(home):
    with home.open() as (inbox, _):
        return [each.reason for each in inbox.ledger.waiting("orders")]


def test_every_complete_delivery_is_taken(home, partner):
    partner.send("A", GOOD)
    partner.send("B", orders(["x"]).encode())
    partner.send("C", GOOD, companion=None)
    home.run()
    assert partner.places() == ["archive", "archive", "inbox", "quarantine", "quarantine"]
    assert home.amounts() == ["1.00"]
    assert waiting(home) == ["The delivery C (delivery-C.json) lacks its companion."]


@pytest.mark.parametrize(
    ("primary", "companion"), [("claim", "claim"), ("claim", "inbox"), ("inbox", "claim")]
)
def test_what_a_killed_deliver_claimed_is_resumed(home, partner, primary, companion):
    partner.send("A", GOOD, None, into=primary)
    partner.send("A", None, into=companion)
    home.run()
    assert (partner.places(), home.amounts(), waiting(home)) == (["archive"] * 2, ["1.00"], [])


def test_a_claim_that_cannot_be_completed_is_listed(home, site, partner):
    partner.send("A", GOOD, None, into="claim")
    home.scan()
    assert "lacks its companion" in waiting(home)[0]
    site.remove("claim/delivery-A.json")
    home.scan()
    assert waiting(home) == []


def test_a_stranded_companion_follows_its_own_file(home, site, partner):
    site.put("quarantine/delivery-A.json.20260302070000-3f9a01bc.rejected", b"{}")
    partner.send("A", None, into="claim")
    partner.send("A", GOOD)
    home.run()
    assert partner.places() == ["archive", "archive", "quarantine", "quarantine"]


def test_an_id_sent_again_waits_for_its_place(home, partner):
    partner.send("A", GOOD)
    home.scan()
    partner.send("A", orders(["22.00"]).encode())
    home.scan()
    assert "still in the claim directory" in waiting(home)[0]
    home.load()
    home.run()
    assert (partner.places(), home.amounts()) == (["archive"] * 4, ["22.00"])


@pytest.mark.parametrize(
    ("keys", "place"), [({}, "archive"), ({"archiveRemoteDirectory": None}, "inbox")]
)
def test_with_no_claim_directory_a_file_is_taken_once(home, site, partner, keys, place):
    partner.profile(claimRemoteDirectory=None, **keys)
    partner.send("A", GOOD)
    home.scan()
    home.run()
    home.run()
    assert (home.states(), partner.places()) == (["finished"], [place] * 2)
    partner.send("A", orders(["22.00"]).encode())
    home.run()
    assert (home.states(), home.amounts()) == (["finished"] * 2, ["22.00"])


def test_directories_inside_the_inbox_are_no_strays(home, site, partner):
    inbox = f"{site.keys['path']}/inbox"
    partner.profile(claimRemoteDirectory=f"{inbox}/busy", archiveRemoteDirectory=f"{inbox}/done")
    partner.send("A", GOOD)
    home.run()
    home.scan()
    assert (home.amounts(), waiting(home)) == (["1.00"], [])


def test_two_profiles_share_a_directory(home, site, partner):
    for name in ("orders", "returns"):
        keys = {"filePattern": rf"{name}\.csv", "companionPattern": None, "deliveryIdPattern": None}
        partner.profile(**keys).rename(partner.directory / f"{name}.json")
        source = {"type": "sftp", "profile": f"partner/{name}.json"}
        home.feed(name, source=source, files={"pattern": ".+"})
        site.put(f"inbox/{name}.csv", GOOD)
    home.run()
    assert (home.states(), partner.places()) == (["finished"] * 2, ["archive"] * 2)
