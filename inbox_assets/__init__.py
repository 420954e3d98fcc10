"""Partners' daily files as Dagster assets in DuckDB, with no row lost, doubled or misread."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagster import Definitions

__all__ = ["build_definitions"]


def build_definitions(home: str | os.PathLike[str] | None = None) -> "Definitions":
    """A home's assets, checks, jobs and sensors, to merge into a Dagster project of your own."""
    from inbox_assets.home.paths import Home
    from inbox_assets.home.project import Project
    from inbox_assets.orchestration.build import definitions

    return definitions(Project.read(Home.locate(home)))
