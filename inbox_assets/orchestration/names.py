"""Our names in Dagster. They carry a prefix, since the project may be the user's own."""

import dagster as dg

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer

ENGINE = "inbox_assets_duckdb"
FEED_TAG = "inbox-assets/feed"
"""The feed, or `models.<name>`. We touch no run without it."""
TASK_TAG = "inbox-assets/task"
LAYERS: tuple[Layer, ...] = (Layer.HAM, Layer.TEMIZ, Layer.OZET)
ON_TIME = "on_time"


def prefixed(what: str, name: str = "") -> str:
    return "_".join(filter(None, ["inbox_assets", what, name.replace(".", "_")]))


def asset_key(feed: Feed, table: str, layer: Layer) -> dg.AssetKey:
    return dg.AssetKey([feed.name, layer.of(table)])


def inbox_key(feed: str) -> dg.AssetKey:
    return dg.AssetKey([feed, "gelen"])


def daily(start: object, timezone: str) -> dg.DailyPartitionsDefinition:
    return dg.DailyPartitionsDefinition(start_date=str(start), timezone=timezone, end_offset=1)
