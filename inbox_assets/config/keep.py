"""The `keep` section: how long files and tables are kept. Without it, nothing is deleted."""

from inbox_assets.config.base import Duration, Section


class Keep(Section):
    tamam: Duration | None = None
    hatali: Duration | None = None
    tables: Duration | None = None
