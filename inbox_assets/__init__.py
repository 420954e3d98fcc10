"""Partners' daily files as Dagster assets in DuckDB, with no row lost, doubled or misread."""

import os
from typing import TYPE_CHECKING

from inbox_assets.errors import BadFile

if TYPE_CHECKING:
    from dagster import Definitions

    from inbox_assets.orchestration.component import InboxComponent

__all__ = ["BadFile", "InboxComponent", "build_definitions"]


def build_definitions(
    home: str | os.PathLike[str] | None = None, prefix: str | None = None
) -> "Definitions":
    """A home's assets, checks, jobs and sensors, to merge into a Dagster project of your own.

    `prefix` goes before every asset key and name, so that two homes fit in one project.
    """
    from inbox_assets.orchestration.build import of_home

    return of_home(home, prefix)


def __getattr__(name: str) -> object:
    """The component needs Dagster, which most commands never import."""
    if name != "InboxComponent":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from inbox_assets.orchestration.component import InboxComponent

    return InboxComponent


def __dir__() -> list[str]:
    return __all__
