"""`inbox.yaml`: what holds for the whole home."""

from pydantic import Field

from inbox_assets.config.base import Locale, Section, TimeZone
from inbox_assets.config.limits import Limits


class Settings(Section):
    timezone: TimeZone = "UTC"
    locale: Locale | None = None
    limits: Limits = Field(default_factory=Limits)
