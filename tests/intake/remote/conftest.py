import pytest

from tests.support.servers.fixtures import new_site, partner_environment, proxy  # noqa: F401


@pytest.fixture
def site(request, new_site, partner_environment):  # noqa: F811
    return new_site(getattr(request, "param", "embedded"))


@pytest.fixture
def feed(home, site):
    """Points a feed at the site. `source` changes its keys, and the rest are the feed's."""

    def write(name="orders", source=(), **keys):
        home.feed(name, source=site.keys | dict(source), **keys)

    return write


@pytest.fixture
def calls(monkeypatch):
    """Records the first argument of each call of an adapter's method, and lets the call go on."""

    def record(adapter, method):
        original, seen = getattr(adapter, method), []

        def recorded(source, path="", *rest):
            seen.append(path)
            return original(source, path, *rest)

        monkeypatch.setattr(adapter, method, recorded)
        return seen

    return record
