"""What `workspace.yaml` loads: the home that `INBOX_HOME` names, else the current directory."""

import dagster as dg

from inbox_assets.config.home import Home
from inbox_assets.process import tune


@dg.definitions
def defs() -> dg.Definitions:
    tune()
    from inbox_assets.orchestration import build
    from inbox_assets.project import Project

    project = Project.read(Home.locate())
    # Backfills use the executor of the whole location, which a user's own project sets itself.
    whole = dg.Definitions(executor=build.executor(project))
    return dg.Definitions.merge(build.definitions(project), whole)
