"""The operator's jobs: `accept`, `dismiss`, `replay` and `rollback`, for use from the UI.

Their runs carry no tag of ours, so a refusal is no fault of the feed, and `prune` keeps them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import dagster as dg

from inbox_assets.config.feed import Feed
from inbox_assets.corrections import replay as resolve
from inbox_assets.corrections.rollback import roll_back
from inbox_assets.errors import ConfigError, explained
from inbox_assets.health.lateness import require_waiting
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.paths import Home
from inbox_assets.home.project import Project
from inbox_assets.ledger.life import State
from inbox_assets.orchestration.launch import Launcher
from inbox_assets.orchestration.look_over import look_over
from inbox_assets.orchestration.names import Names
from inbox_assets.orchestration.step import fail_with
from inbox_assets.preparation import prepare
from inbox_assets.publishing.locked_feed import opened

ACTOR = "dagster"
"""The UI has no login. `inbox.events` has the run's id beside this."""


@dataclass(frozen=True)
class _Desk:
    inbox: Inbox
    project: Project
    launcher: Launcher
    why: str

    def accept(self, delivery: int) -> Iterator[str]:
        feed = self.project.feed(resolve.find(self.inbox, delivery).feed)
        return self._again(feed, [delivery])

    def replay(self, feed: str) -> Iterator[str]:
        return self._again(self.project.feed(feed), [])

    def dismiss(self, delivery: int | None = None, feed: str = "", day: str = "") -> Iterator[str]:
        inbox = self.inbox
        if delivery is not None and not (feed or day):
            chosen = self.project.feed(resolve.find(inbox, delivery).feed)
            done = resolve.dismiss(inbox, chosen, delivery, actor=ACTOR, why=self.why)
            yield f"Dismissed {done.label}."
        elif delivery is None and feed and day:
            with opened(inbox, chosen := self.project.feed(feed)) as locked:
                require_waiting(inbox, chosen, _day(day))
                resolve.excuse(locked, _day(day), actor=ACTOR, why=self.why)
            yield f"{feed} no longer waits for anything on {day}."
        else:
            raise ConfigError("Give either `delivery`, or both `feed` and `day`.")
        self.launcher.load(chosen)

    def rollback(
        self, feed: str, day: str, part: str | None = None, version: int | None = None
    ) -> Iterator[str]:
        with opened(self.inbox, chosen := self.project.feed(feed)) as locked:
            done = roll_back(
                locked, _day(day), part=part, version=version, actor=ACTOR, why=self.why
            )
        yield from done.lines()
        self.launcher.load(chosen)

    def _again(self, feed: Feed, accept: Sequence[int]) -> Iterator[str]:
        again = resolve.replay(
            self.inbox, feed, failed=not accept, accept=accept, actor=ACTOR, why=self.why
        )
        if not again:
            raise ConfigError(f"{feed.name} has no quarantined file that could be tried again.")
        for delivery in (each for each in again if each.state == State.FINISHED):
            self.launcher.backfill(feed, delivery.day, delivery.last_day)
        self.launcher.load(feed)
        now = self.inbox.ledger.by_id(delivery.id for delivery in again).values()
        yield from (f"{delivery.label} is {delivery.state}." for delivery in now)
        if held := [f"{d.label} is still held back. {d.reason}" for d in now if d.needs_review]:
            raise ConfigError("\n".join(held))


def jobs(home: Home) -> Iterator[dg.JobDefinition]:
    delivery = "Its number, as the check `nothing_held` shows it."
    day = "Such as 2026-03-02."
    yield _job(
        home,
        _Desk.accept,
        "Load a held-back file as it is, past any gate but `schema`.",
        {"delivery": dg.Field(int, description=delivery)},
    )
    yield _job(
        home,
        _Desk.dismiss,
        "Mark a held-back file as dealt with. With `feed` and `day`: stop waiting for that day.",
        {
            "delivery": dg.Field(int, is_required=False, description=delivery),
            "feed": dg.Field(str, is_required=False),
            "day": dg.Field(str, is_required=False, description=day),
        },
    )
    yield _job(
        home,
        _Desk.replay,
        "Try a feed's quarantined files again, after a fix to its feed file.",
        {"feed": dg.Field(str)},
    )
    yield _job(
        home,
        _Desk.rollback,
        "Return a day to an earlier version, or withdraw its only one.",
        {
            "feed": dg.Field(str),
            "day": dg.Field(str, description=day),
            "part": dg.Field(str, is_required=False, description="Where the day has several."),
            "version": dg.Field(int, is_required=False, description="Default: the one before."),
        },
    )


def _job(
    home: Home, act: Callable[..., Iterator[str]], about: str, fields: Mapping[str, dg.Field]
) -> dg.JobDefinition:
    name = Names(home.prefix).of(act.__name__)
    schema = {**fields, "reason": dg.Field(str, description="Why. It goes on record.")}

    @dg.op(name=f"{name}_step", config_schema=schema)
    def step(context: dg.OpExecutionContext) -> None:
        try:
            _carry_out(context, home, act)
        except dg.Failure:
            raise
        except Exception as error:
            fail_with([explained(error)])

    def as_run_config(config: Any) -> dict[str, Any]:
        return {"ops": {step.name: {"config": config}}}

    flat = dg.ConfigMapping(as_run_config, schema)

    @dg.job(name=name, description=about, config=flat, executor_def=dg.in_process_executor)
    def job() -> None:
        step()

    return job


def _carry_out(
    context: dg.OpExecutionContext, home: Home, act: Callable[..., Iterator[str]]
) -> None:
    config, project = dict(context.op_config), Project.read(home)
    if not (why := config.pop("reason").strip()):
        raise ConfigError("Nothing was changed. Say why under `reason`, and launch it again.")
    with Inbox(home, run_id=context.run.run_id) as inbox:
        prepare(inbox, project)
        launcher = Launcher(inbox, project, context.instance)
        for line in act(_Desk(inbox, project, launcher, why), **config):
            context.log.info(line)
        launcher.build_models()
        look_over(inbox, project, context.instance)
    fail_with(launcher.errors)


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise ConfigError(f'"{text}" is not a day. Write it like 2026-03-02.') from None
