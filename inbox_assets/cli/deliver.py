"""`deliver`: one SFTP delivery by a profile, with no home."""

import json
import sys
from pathlib import Path

import click


@click.command()
@click.argument("profile", metavar="PROFILE.json", type=click.Path(path_type=Path, readable=False))
def deliver(profile: Path) -> None:
    """Validate one SFTP delivery, and archive or quarantine it.

    Prints a JSON report. Exits with 0 for a valid delivery, 1 for an invalid one, and 2 for an
    operational fault.
    """
    from inbox_assets.clock import Clock
    from inbox_assets.handover.deliver import deliver as hand_over

    report = hand_over(profile, Clock())
    click.echo(json.dumps(report.to_json()))
    if report.status == "ERROR":
        click.echo(report.findings[0].message, err=True)
    sys.exit(report.exit_code)
