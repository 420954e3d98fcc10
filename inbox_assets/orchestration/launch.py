"""Runs in this process, for the command line: the same assets, so the UI shows them."""

import sys
import uuid
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from datetime import date
from functools import cached_property

import dagster as dg

from inbox_assets import tasks
from inbox_assets.config.feed import Feed
from inbox_assets.errors import InboxError, TransientError
from inbox_assets.findings import Finding
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.project import Project
from inbox_assets.orchestration import build, private, runs
from inbox_assets.orchestration.assets import feed_assets
from inbox_assets.orchestration.models import calendar_of, model_asset
from inbox_assets.orchestration.names import FEED_TAG, prefixed
from inbox_assets.serving.instance import open_instance


class Launcher:
    """Faults do not stop it: they gather in `errors`."""

    def __init__(self, inbox: Inbox, project: Project) -> None:
        self._inbox, self._project = inbox, project
        self.errors: list[InboxError] = []
        self.run_ids: list[str] = []

    @cached_property
    def instance(self) -> dg.DagsterInstance:
        return open_instance(self._project.home, self._project.settings)

    def load(self, feed: Feed) -> None:
        if days := tasks.days_with_work(self._inbox, feed.name):
            assets = feed_assets(self._project.home, feed, self._inbox.progress)
            self._load(feed.name, assets, days, (feed.start, feed.timezone))

    def backfill(self, feed: Feed, first: date, last: date) -> None:
        assets = feed_assets(self._project.home, feed, self._inbox.progress)
        self._execute(feed.name, assets, {FEED_TAG: feed.name, **runs.range_tags(first, last)})

    def build_models(self) -> list[Finding]:
        """Returns what the gates said of the days that were built."""
        project, findings = self._project, []
        for model in project.models.values():
            if model.key not in project.errors and (
                days := tasks.days_to_build(self._inbox, model, project.feeds)
            ):
                asset = model_asset(project, model, self._inbox.progress)
                self._load(model.key, asset, days, calendar_of(project, model))
                findings += [
                    Finding(v.gate, f"{model.key}, {day}: {v.message}", v.severity)
                    for day, built in self._inbox.ledger.model_days(model.key).items()
                    for v in (built.verdicts if day in days else ())
                ]
        return findings

    def close(self) -> None:
        if "instance" in vars(self):
            self.instance.dispose()

    def _load(
        self, name: str, assets: dg.AssetsDefinition, days: Collection[date], of: runs.Calendar
    ) -> None:
        if tags := runs.load_tags(name, days, of, self._inbox.clock.now()):
            self._execute(name, assets, tags)

    def _execute(self, name: str, assets: dg.AssetsDefinition, tags: Mapping[str, str]) -> None:
        job = build.job_of(name, assets, dg.in_process_executor)
        definitions = dg.Definitions(assets=[assets], jobs=[job], resources=build.resources())
        run_id = str(uuid.uuid4())
        self.run_ids.append(run_id)
        # On a terminal a step prints nothing but its progress bar, which needs that terminal.
        output = private.uncaptured(self.instance) if sys.stderr.isatty() else nullcontext()
        with runs.alive(self._project.home, run_id), output:
            result = definitions.resolve_job_def(prefixed("load", name)).execute_in_process(
                runs.QUIET, self.instance, raise_on_error=False, run_id=run_id, tags=tags
            )
        if not result.success:
            self.errors.append(TransientError(runs.failure_of(self.instance, run_id)))
