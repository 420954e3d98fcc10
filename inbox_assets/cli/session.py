"""A home opened for one command."""

import getpass
import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from inbox_assets.cli.bars import Bars
from inbox_assets.errors import ConfigError
from inbox_assets.home.paths import Home
from inbox_assets.home.project import Project
from inbox_assets.warehouse.store import FORMAT

if TYPE_CHECKING:
    from inbox_assets.cli.passes import Pass
    from inbox_assets.home.inbox import Inbox


@contextmanager
def session(
    home: Home, *, prepare: bool = True, partners: bool = False
) -> Iterator[tuple["Inbox", Project]]:
    """With `partners`, a demo home's own SFTP server runs for as long as the command does."""
    from inbox_assets import preparation
    from inbox_assets.home.inbox import Inbox

    if not home.feed_files() and not home.private.exists():
        raise ConfigError(home.how_to_start())
    project = Project.read(home)
    with ExitStack() as stack:
        bars = stack.enter_context(closing(Bars()))
        inbox = stack.enter_context(Inbox(home, progress=bars))
        if prepare or inbox.store.format() != str(FORMAT):
            preparation.prepare(inbox, project)
        if partners and home.demo.exists():
            from inbox_assets.demo.partner import supplier

            stack.enter_context(supplier(home))
        yield inbox, project


@contextmanager
def one_pass(home: Home, *, partners: bool = False) -> Iterator["Pass"]:
    from inbox_assets.cli.passes import Pass

    with session(home, partners=partners) as opened, closing(Pass(*opened)) as work:
        yield work


def actor() -> str:
    """Who is on record for a decision."""
    try:
        return os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return "unknown"
