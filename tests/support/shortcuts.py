"""What is costly to make and the same for every home is made once. Subprocesses make their own."""

import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from inbox_assets.config.settings import Settings
from inbox_assets.home.paths import Home
from inbox_assets.ledger import database
from inbox_assets.warehouse import sql


@cache
def engine(pid):
    """By process, since DuckDB's threads do not survive a fork."""
    return sql.connect()


def share_compiled_statements():
    """Each verb opens the ledger anew, and would spend a fifth of its time compiling SQL."""
    make = database._sqlite
    with TemporaryDirectory() as directory:
        # A dialect learns SQLite's version at its first connection.
        (first := make(Path(directory, "ledger"))).connect().close()
        first.dispose()

    def sharing(path):
        own = make(path)
        own.dialect, own._compiled_cache = first.dialect, first._compiled_cache
        return own

    database._sqlite = sharing


def give_instance(home):
    """Dagster's empty tables, to a home that has none and would make them."""
    ours = home.root.is_dir() and "DAGSTER_HOME" not in os.environ
    if ours and not (home.private / "dagster").exists():
        shutil.copytree(Path(_empty_instance().name, ".inbox/dagster"), home.private / "dagster")


@cache
def _empty_instance():
    from inbox_assets.serving.instance import open_instance

    directory = TemporaryDirectory()
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("DAGSTER_HOME", raising=False)
        open_instance(Home(Path(directory.name)), Settings()).dispose()
    return directory
