"""Which of two files is the later, and what stays on record of each."""

import errno
import hashlib
import itertools
import os
import shutil
from contextlib import suppress
from datetime import timedelta
from unittest.mock import Mock

import pytest

from inbox_assets.errors import InboxError, TransientError
from inbox_assets.ledger.queries import Ledger
from tests.support.advice import follow, told
from tests.support.home import ANKARA, IZMIR, ORDERS, SampleHome, orders

STATED = {"pattern": r"orders_(?P<day>\d{8})_v(?P<version>\d+)\.csv"}
ADDING = {"pattern": r"orders_(?P<day>\d{8})\.csv", "on_second_file": "add"}


def test_a_fault_at_any_ledger_read_leaves_a_correction_claimed(tmp_path, monkeypatch):
    start = SampleHome(tmp_path / "start")
    start.deliver(amounts=["1", "x"])
    start.drop(amounts=["1", "2"])
    start.scan()
    rows, left = Ledger.rows, [0]

    def failing(ledger, query):
        left[0] -= 1
        if not left[0]:
            raise TransientError("The ledger cannot be used: it is busy.")
        return rows(ledger, query)

    monkeypatch.setattr(Ledger, "rows", failing)
    # `make soak` tries each.
    for number in itertools.count(1, int(os.environ.get("FAULT_EVERY", "3"))):
        home = SampleHome(shutil.copytree(start.root, tmp_path / "home"), feed=False)
        home.sql("select 1")
        left[0] = number
        with suppress(InboxError):
            home.load()
        reached, left[0] = left[0] <= 0, 0
        home.run()
        assert (home.amounts(), home.states()) == (["1.00", "2.00"], ["quarantined", "finished"])
        shutil.rmtree(home.root)
        if not reached:
            break
    assert number > 10


def test_a_correction_that_is_ready_sooner_than_its_original_is_current(home):
    home.feed(files={"stable_for": "10s"})
    home.drop(IZMIR, orders(["1"]).rstrip())
    for second in range(0, 40, 5):
        if second == 5:
            home.drop("orders_izmir_20260302_b.csv", amounts=["2"])
        home.scan(patience=timedelta(0))
        home.load()
        home.clock.advance(seconds=5)
    assert (home.amounts(), home.states(), home.survey()) == (["2.00"], ["finished"] * 2, [])


def test_an_original_that_waited_for_a_pattern_does_not_undo_its_correction(home):
    home.deliver("orders_izmir_20260302.txt", amounts=["1"])
    home.clock.advance(hours=1)
    home.deliver(IZMIR, amounts=["2"])
    home.feed(files={"pattern": r"orders_(?P<part>[a-z]+)_(?P<day>\d{8})\.\w+"})
    home.run()
    assert home.amounts() == ["2.00"] and "had arrived before it" in told(home)


@pytest.mark.parametrize("order", [(1, 3, 2), (1, 2, 3)])
def test_a_higher_stated_version_is_never_a_duplicate(home, order):
    home.feed(files=STATED)
    for version in order:
        home.deliver(f"orders_20260302_v{version}.csv", amounts=[2 if version == 2 else 1])
    assert (home.amounts(), home.states(), home.survey()) == (["1.00"], ["finished"] * 3, [])


@pytest.mark.parametrize(("verb", "amount"), [("dismiss", "2.00"), ("replay .* --accept", "1.00")])
def test_an_imported_file_that_would_replace_another_is_a_question(home, verb, amount):
    home.deliver(amounts=["2"])
    home.cli("import", "orders", home.write(f"old/{IZMIR}", orders(["1"])), code=1)
    assert home.amounts() == ["2.00"] and "may be the older" in told(home)
    follow(home, told(home), verb)
    assert (home.amounts(), home.problems()) == ([amount], [])


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"pattern": ".+"}, ["sınır.csv", "sinir.csv"]),
        (ADDING, ["orders_20260302.csv", "ORDERS_20260302.csv"]),
    ],
)
def test_names_that_differ_only_in_case_or_dots_are_a_question(home, files, names):
    files = files | {"pattern": files["pattern"].replace(r"\.csv", r".*\.csv")}
    home.feed(files=files)
    for n, name in enumerate(names, 1):
        os.utime(home.drop(name, amounts=[n], first_id=n), (1e9 + n,) * 2)
    home.run()
    assert home.amounts() == ["1.00"] and "under another name, and dismiss" in told(home)
    held = home.home.folder("orders", "hatali") / names[1]
    home.deliver(names[1].replace(".csv", "_b.csv"), held.read_bytes())
    follow(home, told(home), "dismiss")
    assert (sorted(home.amounts()), home.problems()) == (["1.00", "2.00"], [])


@pytest.mark.parametrize("scanned", [False, True], ids=["at once", "after a scan"])
def test_a_file_mended_in_hatali_replays_as_a_new_version(home, monkeypatch, scanned):
    monkeypatch.setenv("SUDO_USER", "engineer")
    sent = home.drop(amounts=["1", "x"]).read_bytes()
    home.run()
    reason = home.reason()
    mended = home.write(f"data/orders/hatali/{IZMIR}", orders(["1", "2.50"])).read_bytes()
    if scanned:
        home.run()
    home.cli("replay", "orders", "--failed")
    query = "select version, state, sha256, reason, edit_of, edited_by from inbox.files order by 1"
    assert home.sql(query) == [
        (1, "quarantined", hashlib.sha256(sent).hexdigest(), reason, None, None),
        (2, "finished", hashlib.sha256(mended).hexdigest(), None, 1, "engineer"),
    ]
    assert (home.amounts(), home.problems(), home.disagreements()) == (["1.00", "2.50"], [], [])
    assert os.listdir(home.home.folder("orders", "hatali")) == []


def test_a_mended_file_does_not_undo_the_correction_that_has_come_since(home):
    home.deliver(amounts=["x"])
    home.clock.advance(hours=2)
    home.deliver("orders_izmir_20260302_b.csv", amounts=["2"])
    home.write(f"data/orders/hatali/{IZMIR}", orders(["1"]))
    home.replay()
    assert (home.amounts(), home.kinds()) == (["2.00"], ["quarantined"])


def test_a_file_that_is_changed_once_it_is_back_in_line_keeps_its_hash(home):
    home.deliver(amounts=["x"])
    hashes = home.column("select sha256 from inbox.files")
    home.requeue()
    home.write(f"data/orders/hatali/{IZMIR}", orders(["1.00"]))
    home.run()
    assert home.column("select sha256 from inbox.files") == hashes
    follow(home, told(home), "replay orders --failed")
    assert (home.amounts(), home.states()) == (["1.00"], ["quarantined", "finished"])


def test_a_rollback_that_is_cut_off_blocks_no_load_after_an_edit(home, monkeypatch):
    for amount in ("1", "7"):
        home.deliver(amounts=[amount])
    with monkeypatch.context() as patch, suppress(InboxError):
        patch.setattr(os, "replace", Mock(side_effect=OSError(errno.EIO, "Input/output error")))
        home.roll_back()
    home.feed(columns=[*ORDERS["columns"][:2], ORDERS["columns"][2] | {"min": 5}])
    home.deliver(ANKARA, amounts=["8"], first_id=5)
    on_record = home.states()[1] == "withdrawn"
    assert home.amounts() == ["8.00", "1.00" if on_record else "7.00"]


def test_a_resend_of_a_version_that_was_rolled_back_is_no_skipped_version(home):
    home.feed(files={"pattern": r"orders_(?P<day>\d{8})_v(?P<version>\d+)\.csv"})
    for version, amount in [(1, 1), (2, 2), (3, 1), (3, 1)]:
        home.deliver(f"orders_20260302_v{version}.csv", amounts=[amount])
    home.roll_back()
    assert (home.amounts(), home.disagreements()) == (["2.00"], [])
