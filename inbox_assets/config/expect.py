"""The `expect` section: when a feed is due, and which parts make a day complete."""

from inbox_assets.config.base import Duration, Many, Section


class Expect(Section):
    by: str | None = None
    grace: Duration | None = None
    days: Many[str] = ()
    holidays: str | None = None
    parts: Many[str] = ()
