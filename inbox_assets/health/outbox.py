"""Tell each problem once to each channel, and tell when it is over.

The outbox is in the ledger, so an alert outlives a restart and a dead channel. A message that is
sent in the very moment of a crash is sent again.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from inbox_assets.alerts import channels
from inbox_assets.config.settings import Channel
from inbox_assets.errors import InboxError
from inbox_assets.health.problem import Kind, Problem
from inbox_assets.home.inbox import Inbox
from inbox_assets.ledger.records import Alert

STORM = 5
"""More messages than this at once become one digest."""
_IN_A_DIGEST = 20
_LONGEST_PAUSE = timedelta(minutes=10)


def ui_url(inbox: Inbox) -> str:
    served = inbox.home.private / "ui_url"
    known = inbox.settings.ui_url or (served.exists() and served.read_text())
    return (known or "http://127.0.0.1:3000").rstrip("/")


def tell(
    inbox: Inbox, problems: Sequence[Problem], unknown: Collection[str], *, at_once: bool
) -> list[InboxError]:
    """`unknown` feeds could not be looked at, so their earlier problems are not over."""
    errors = []
    with inbox.lock("inbox", "alerts"):
        _record(inbox, problems, unknown)
        for id, channel in {channels.identity(c): c for c in inbox.settings.alerts}.items():
            own = [alert for alert in inbox.ledger.alerts() if alert.channel == id and alert.waits]
            now = inbox.clock.now()
            if at_once or all(
                alert.next_try_at is None or alert.next_try_at <= now for alert in own
            ):
                try:
                    _send(inbox, channel, own)
                except InboxError as error:
                    errors.append(error)
    return errors


def undelivered(inbox: Inbox) -> Iterator[Problem]:
    failed = Counter(
        alert.channel for alert in inbox.ledger.alerts() if alert.waits and alert.tries
    )
    for channel in inbox.settings.alerts:
        if count := failed.pop(channels.identity(channel), 0):
            message = f"Waiting for the channel {channels.label(channel)}: {count}."
            advice = "To test it: inbox-assets doctor"
            yield Problem(
                Kind.ALERTS, "inbox", channels.identity(channel), message, advice, alerts=False
            )


def _wants(channel: Channel, problem: Problem) -> bool:
    grave_enough = problem.severity == "error" or channel.severity == "warn"
    return grave_enough and (not channel.feeds or problem.feed in channel.feeds)


def _record(inbox: Inbox, problems: Sequence[Problem], unknown: Collection[str]) -> None:
    now, known = inbox.clock.now(), {(a.key, a.channel): a for a in inbox.ledger.alerts()}
    ids = {channels.identity(channel) for channel in inbox.settings.alerts}
    put: dict[tuple[str, str], Alert] = {}
    for channel in inbox.settings.alerts:
        for problem in problems:
            key = problem.key, channels.identity(channel)
            if key in known and known[key].resolved_at:
                put[key] = replace(known[key], resolved_at=None)
            elif key not in known and problem.alerts and _wants(channel, problem):
                link = ui_url(inbox) + problem.place(inbox.home.prefix)
                body = "\n".join(filter(None, [str(problem), problem.advice, link]))
                put[key] = Alert(*key, problem.feed, problem.severity, problem.title, body, now)
    standing, gone = {problem.key for problem in problems}, []
    for key, alert in known.items():
        over = alert.key not in standing and alert.feed not in unknown and not alert.resolved_at
        # A warning only ages out, which is no news.
        if alert.channel not in ids or (over and alert.severity == "warn" and alert.sent_at):
            gone.append(alert)
        elif over:
            put[key] = replace(alert, resolved_at=now)
    if put or gone:
        with inbox.ledger.change(now) as changes:
            changes.put(put.values(), gone)


def _send(inbox: Inbox, channel: Channel, alerts: list[Alert]) -> None:
    alerts.sort(key=lambda alert: (bool(alert.resolved_at), alert.raised_at, alert.key))
    groups = [alerts] if len(alerts) > STORM else [[alert] for alert in alerts]
    for index, group in enumerate(groups):
        try:
            channels.send(
                channel, *(_single(group[0]) if len(group) == 1 else _digest(inbox, group))
            )
        except InboxError:
            now, tries = inbox.clock.now(), max(alert.tries for alert in alerts) + 1
            again = now + min(timedelta(seconds=30 * tries), _LONGEST_PAUSE)
            left = (replace(a, tries=tries, next_try_at=again) for g in groups[index:] for a in g)
            with inbox.ledger.change(now) as changes:
                changes.put(left)
            raise
        now = inbox.clock.now()
        told = (
            replace(a, sent_at=now, tries=0, next_try_at=None) for a in group if not a.resolved_at
        )
        with inbox.ledger.change(now) as changes:
            changes.put(told, group)


def _single(alert: Alert) -> tuple[str, str, str]:
    if not alert.resolved_at:
        return alert.title, alert.body, "failure" if alert.severity == "error" else "warning"
    lines = alert.body.splitlines()
    return f"Resolved: {alert.title}", f"This is over: {lines[0]}\n{lines[-1]}", "success"


def _digest(inbox: Inbox, alerts: Sequence[Alert]) -> tuple[str, str, str]:
    messages = [_single(alert) for alert in alerts]
    resolved = sum(bool(alert.resolved_at) for alert in alerts)
    counts = [f"{len(alerts) - resolved} new"] * (resolved < len(alerts)) + [
        f"{resolved} resolved"
    ] * bool(resolved)
    lines = [f"{count} × {title}" for title, count in Counter(m[0] for m in messages).items()]
    lines += ["", *(body.splitlines()[0][:300] for _, body, _ in messages[:_IN_A_DIGEST])]
    lines += ["", "For all of them, and what to do: inbox-assets status", f"{ui_url(inbox)}/assets"]
    tone = min((m[2] for m in messages), key=["failure", "warning", "success"].index)
    return f"inbox-assets: {', '.join(counts)}", "\n".join(lines), tone
