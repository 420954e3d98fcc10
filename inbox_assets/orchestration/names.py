"""Our names in Dagster. The project may be the user's own, and may hold several homes."""

import re
from dataclasses import dataclass

import dagster as dg

from inbox_assets.config.layers import Layer
from inbox_assets.errors import ConfigError
from inbox_assets.health.problem import shown_at

FEED_TAG = "inbox-assets/feed"
"""The feed, or `models.<name>`. We touch no run without it."""
TASK_TAG = "inbox-assets/task"
"""On a run that a sensor or a command has asked for."""
LAYERS: tuple[Layer, ...] = (Layer.HAM, Layer.TEMIZ, Layer.OZET)


@dataclass(frozen=True)
class Names:
    prefix: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"([A-Za-z][A-Za-z0-9_]*)?", self.prefix):
            raise ConfigError(
                f'The prefix "{self.prefix}" must start with a letter, and hold only A to Z, '
                "digits and _."
            )

    def of(self, *words: str) -> str:
        """For a job, a step, a sensor, a schedule or a resource."""
        return self.group("_".join(["inbox_assets", *words]).replace(".", "_"))

    def group(self, name: str) -> str:
        return "_".join(filter(None, [self.prefix, name]))

    def tag(self, name: str) -> str:
        """The value of `FEED_TAG`."""
        return "/".join(filter(None, [self.prefix, name]))

    def key(self, *path: str) -> dg.AssetKey:
        return dg.AssetKey([*filter(None, [self.prefix]), *path])

    def layer(self, feed: str, table: str, layer: Layer) -> dg.AssetKey:
        return self.key(feed, layer.of(table))

    def front(self, name: str) -> dg.AssetKey:
        """The asset that shows the problems of a feed, which is its inbox, or of a model."""
        return self.key(*shown_at(name))


def daily(start: object, timezone: str) -> dg.DailyPartitionsDefinition:
    return dg.DailyPartitionsDefinition(start_date=str(start), timezone=timezone, end_offset=1)
