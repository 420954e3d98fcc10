"""Bring a home's folders, tables and catalog in line with its feed files and its place."""

import json
from typing import TYPE_CHECKING

from inbox_assets import disk
from inbox_assets.errors import Busy, ConfigError
from inbox_assets.inbox import Inbox
from inbox_assets.loading import workspace
from inbox_assets.loading.export import export
from inbox_assets.modelling import build
from inbox_assets.warehouse import catalog
from inbox_assets.warehouse.store import RESHAPED

if TYPE_CHECKING:
    from inbox_assets.project import Project


def prepare(inbox: Inbox, project: "Project") -> dict[str, str]:
    """Returns why each feed or model that cannot be used cannot."""
    home, errors, whole = inbox.home, {}, True
    with workspace.disk_faults(), inbox.lock("inbox", "load"):
        export(inbox)
        works = {
            name: workspace.opened(inbox, feed, wait=0) for name, feed in project.feeds.items()
        }
        for model in project.models.values():
            works[model.key] = build.opened(inbox, model, project.feeds, wait=0)  # type: ignore[assignment]
        for name, work in works.items():
            try:
                with work:
                    pass
            except Busy:
                # A load is under way, perhaps under the feed file as it was. Look again next time.
                whole = False
            except ConfigError as error:
                errors[name] = str(error)
        _note_expectations(inbox, project)
        record = home.private / "prepared.json"
        record.unlink(missing_ok=True)
        (inbox.store.root / RESHAPED).unlink(missing_ok=True)
        catalog.write(home.warehouse, list(catalog.statements(inbox.store)), home.private)
        errors = project.errors | errors
        if whole:
            disk.write_whole(
                record, json.dumps({"stamp": project.stamp, "errors": errors}).encode()
            )
    return errors


def _note_expectations(inbox: Inbox, project: "Project") -> None:
    """A day that was over before anyone expected it is never late."""
    now = inbox.clock.now()
    for name, feed in project.feeds.items():
        if feed.expect and "expected_since" not in inbox.ledger.counters(name):
            with inbox.ledger.change(now) as changes:
                changes.count(name, set={"expected_since": now.timestamp()})
