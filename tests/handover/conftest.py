import json

import pytest
from click.testing import CliRunner

from inbox_assets.cli.deliver import deliver as command
from tests.support.servers.fixtures import new_site, partner_environment, proxy  # noqa: F401
from tests.support.servers.profile import Partner


@pytest.fixture
def site(request, new_site):  # noqa: F811
    return new_site(getattr(request, "param", "embedded"))


@pytest.fixture
def partner(site, tmp_path):
    return Partner(site, tmp_path / "profile")


@pytest.fixture
def deliver(partner):
    """Runs the command on the partner's profile, with any keys changed: (exit code, report)."""

    def run(**changes):
        profile = str(partner.profile(**changes))
        result = CliRunner().invoke(command, [profile], catch_exceptions=False)
        return result.exit_code, json.loads(result.stdout)

    return run
