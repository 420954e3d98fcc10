"""Two commands at once, and commands that are killed."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from inbox_assets.clock import Clock
from inbox_assets.errors import TransientError
from inbox_assets.handover.deliver import deliver as hand_over
from inbox_assets.sources.sftp import SftpSource
from tests.support.servers.fixtures import on
from tests.support.servers.profile import GOOD

# A delivery's steps: two claims, two downloads, two final moves.
STEPS = [("rename", 1), ("rename", 2), ("read", 1), ("read", 2), ("rename", 3), ("rename", 4)]
KILLED_AFTER = """
import os, signal, sys
from inbox_assets.cli.deliver import deliver
from inbox_assets.sources.sftp import SftpSource

method, left = sys.argv[1], int(sys.argv[2])
original = getattr(SftpSource, method)

def then_die(*arguments):
    global left
    result = original(*arguments)
    left -= 1
    if not left:
        list(result or ())
        os.kill(os.getpid(), signal.SIGKILL)
    return result

setattr(SftpSource, method, then_die)
deliver(sys.argv[3:])
"""


@pytest.fixture
def after(monkeypatch):
    """Makes something happen once, right after the given step."""

    def arrange(method, count, event):
        original, calls = getattr(SftpSource, method), []

        def step(*arguments):
            result = original(*arguments)
            calls.append(method)
            if len(calls) == count:
                event()
            return result

        monkeypatch.setattr(SftpSource, method, step)

    return arrange


@pytest.mark.parametrize(
    ("method", "count", "content", "place"),
    [*((*step, GOOD, "archive") for step in STEPS), ("rename", 3, b"{}", "quarantine")],
)
def test_a_killed_command_is_finished_by_the_next(partner, deliver, method, count, content, place):
    partner.send(primary=content)
    command = [sys.executable, "-c", KILLED_AFTER, method, str(count), partner.profile()]
    killed = subprocess.run(command, capture_output=True, env={"TMPDIR": str(partner.directory)})
    assert (killed.returncode, killed.stdout) == (-signal.SIGKILL, b"")
    code, _ = deliver()
    assert partner.places() == [place, place]
    # Once the primary file has moved, no other command may report the delivery.
    assert code == (2 if count >= 3 else 0)


@pytest.mark.parametrize(("method", "count"), STEPS)
def test_with_a_rival_after_any_step_exactly_one_reports(partner, after, method, count):
    partner.send()
    profile, reports = partner.profile(), []
    after(method, count, lambda: reports.append(hand_over(profile, Clock())))
    reports.append(hand_over(profile, Clock()))
    assert sorted(report.exit_code for report in reports) == [0, 2]
    [archived] = [report.metadata["archivedFiles"] for report in reports if report.metadata]
    assert [path.partition("/")[2] for path in archived] == partner.site.files()


@on("openssh", "embedded")
def test_of_two_commands_at_once_exactly_one_reports(site, partner):
    profile = partner.profile()
    with ThreadPoolExecutor(2) as pool:
        for number in range(6):
            partner.send(f"A-{number}")
            reports = pool.map(hand_over, [profile] * 2, [Clock()] * 2)
            assert sorted(report.exit_code for report in reports) == [0, 2]
    assert partner.places() == ["archive"] * 12


@on("openssh")
@pytest.mark.parametrize(
    ("changes", "content", "code", "place"),
    [({}, GOOD, 0, "archive"), ({"claimRemoteDirectory": None}, b"{}", 1, "quarantine")],
)
def test_of_two_processes_exactly_one_reports(site, partner, changes, content, code, place):
    partner.send(primary=content)
    # The pause between the looks makes both validate the delivery.
    profile = partner.profile(stabilityDelaySeconds=0.5, **changes)
    command = [sys.executable, "-m", "inbox_assets", "deliver", profile]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in "12"]
    reports = [json.loads(process.communicate()[0]) for process in both]
    assert sorted(process.returncode for process in both) == [code, 2]
    assert sum("metadata" in report for report in reports) == 1
    assert partner.places() == [place, place]


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_a_rename_whose_reply_is_lost_still_counts(partner, deliver, after, count):
    def lose_the_reply():
        raise TransientError("the connection failed")

    partner.send()
    after("rename", count, lose_the_reply)
    assert (deliver()[0], partner.places()) == (0, ["archive", "archive"])


def test_a_claimed_delivery_comes_before_the_inbox(partner, deliver):
    partner.send("A")
    partner.send("B", into="claim")
    assert [deliver()[1]["metadata"]["deliveryId"] for _ in "12"] == ["B", "A"]


def test_a_companion_claimed_first_is_not_taken_for_a_stranded_one(partner, deliver):
    partner.send()
    deliver()
    partner.send(companion=None)
    partner.send(primary=None, into="claim")
    assert (deliver()[0], partner.places()) == (0, ["archive"] * 4)


def test_a_stranded_companion_is_not_paired_with_a_later_file_of_its_id(site, partner, deliver):
    site.put("quarantine/delivery-A-17.json.20260302070000-3f9a01bc.rejected", b"{}")
    partner.send(primary=None, companion=b"{}", into="claim")
    partner.send()
    code, report = deliver()
    assert (code, [finding["severity"] for finding in report["findings"]]) == (0, ["warn"])
    assert partner.places() == ["archive", "archive", "quarantine", "quarantine"]
    assert ".meta.json.20260302070000-" in site.files()[3]


def test_a_claim_that_cannot_be_completed_is_reported_and_left(partner, deliver):
    partner.send("A", companion=None, into="claim")
    partner.send("B")
    code, report = deliver()
    assert (code, report["findings"][0]["code"]) == (2, "incomplete_claim")
    assert partner.places() == ["claim", "inbox", "inbox"]
