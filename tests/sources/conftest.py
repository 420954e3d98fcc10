from tests.support.servers.fixtures import (  # noqa: F401
    connect,
    new_site,
    partner_environment,
    proxy,
    site,
)
