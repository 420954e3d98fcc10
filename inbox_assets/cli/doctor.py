"""`doctor`: test the set-up, and with `--verify` the stored data."""

import sys

import click

from inbox_assets.cli.output import json_option, say, show_report
from inbox_assets.findings import Finding, Report
from inbox_assets.home.paths import Home


@click.command()
@click.option(
    "--verify", is_flag=True, help="Instead, check that ledger, kept files and tables agree."
)
@json_option
@click.pass_obj
def doctor(home: Home, verify: bool, as_json: bool) -> None:
    """Test feeds, folders, connections and alert channels.

    Each alert channel is sent a test message.
    """
    report = _verify(home, as_json) if verify else _examine(home, as_json)
    if as_json:
        show_report(report, as_json=True)
    sys.exit(report.exit_code)


def _examine(home: Home, quiet: bool) -> Report:
    from inbox_assets.cli.session import session
    from inbox_assets.health.doctor import examine

    with session(home, partners=True) as (inbox, project):
        results = examine(inbox, project)
    for result in () if quiet else results:
        say(f"{'ok  ' if result.ok else 'FAIL'}  {result.subject}: {result.message}")
    faults = tuple(Finding("doctor", f"{r.subject}: {r.message}") for r in results if not r.ok)
    return Report("ERROR" if faults else "VALID", faults, {"tests": [vars(r) for r in results]})


def _verify(home: Home, quiet: bool) -> Report:
    from inbox_assets.audit.verify import verify_feed, verify_model
    from inbox_assets.cli.session import session
    from inbox_assets.home.former import former_feeds
    from inbox_assets.publishing.locked_feed import opened

    with session(home) as (inbox, project):
        findings = [Finding("config", error) for error in project.errors.values()]
        for name, feed in project.feeds.items():
            if name not in project.errors:
                with opened(inbox, feed) as locked:
                    findings += verify_feed(locked)
        for former in former_feeds(inbox).values():
            with opened(inbox, former.read(inbox)) as locked:
                findings += verify_feed(locked)
        for name in project.models:
            findings += verify_model(inbox, name)
    grave = any(finding.severity == "error" for finding in findings)
    report = Report("ERROR" if project.errors else "INVALID" if grave else "VALID", tuple(findings))
    if not quiet:
        show_report(report, as_json=False)
        say("They do not agree." if grave else "The ledger, the kept files and the tables agree.")
    return report
