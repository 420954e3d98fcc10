"""The problems of models: a day that fails, waits for an input, or is out of date."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from inbox_assets.findings import Severity
from inbox_assets.health import tables
from inbox_assets.health.problem import Kind, Problem
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.project import Project
from inbox_assets.words import days_named

if TYPE_CHECKING:
    from inbox_assets.home.models import Model

_RECENT = timedelta(days=3)


def problems(inbox: Inbox, project: Project) -> Iterator[Problem]:
    for model in project.models.values():
        if model.key not in project.errors:
            yield from tables.problems(inbox, model.key, {model.name})
            yield from _failed(inbox, model)
            yield from _unbuilt(inbox, project, model)


def _failed(inbox: Inbox, model: "Model") -> Iterator[Problem]:
    recent = inbox.clock.now().date() - _RECENT
    advice = f"It is built again when {model.label} or an input changes."
    for day, built in inbox.ledger.model_days(model.key).items():
        for verdict in built.verdicts:
            if verdict.blocks or day >= recent:
                subject, message = f"{verdict.gate}/{day}", verdict.message
                yield Problem(
                    Kind.CHECK,
                    model.key,
                    subject,
                    message,
                    advice,
                    verdict.severity,
                    day,
                )


def _unbuilt(inbox: Inbox, project: Project, model: "Model") -> Iterator[Problem]:
    from inbox_assets.modelling.plan import plan

    planned = plan(inbox, model, project.feeds)
    if planned.days:
        message = f"Not built since it or an input has changed: {days_named(planned.days)}."
        advice = "To build it now: inbox-assets run"
        yield Problem(Kind.STALE, model.key, "", message, advice, "warn", alerts=False)
    if model.reads_itself and planned.waits:
        day, name = planned.waits
        message = f"It and all later days wait for {name}."
        advice = f"If that will never come: inbox-assets dismiss {name} --day {day}"
        yield Problem(
            Kind.INCOMPLETE,
            model.key,
            str(day),
            message,
            advice * (name in project.feeds),
            day=day,
        )
        return
    for name, days in planned.lacking.items():
        advice, untold = "", False
        if feed := project.feeds.get(name):
            advice = f"If a day's file will never come: inbox-assets dismiss {name} --day {days[0]}"
            # With `expect`, the feed itself is late, and says so.
            untold = not feed.expect and days[0] < feed.day_of(inbox.clock.now())
            if not feed.expect:
                key = f"`expect: {{days: any}}` in {feed.file.label}"
                advice += f"\nIf it comes only when it changes: set {key}"
        severity: Severity = "error" if untold else "warn"
        message = f"It waits for {name} on {days_named(days)}."
        yield Problem(
            Kind.INCOMPLETE,
            model.key,
            name,
            message,
            advice,
            severity,
            alerts=untold,
            remedies={"dismiss": {"feed": name, "day": str(days[0])}} if feed else {},
        )
