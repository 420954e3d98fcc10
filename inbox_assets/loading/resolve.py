"""What a person can say of a held-back delivery: try it again, accept it, or dismiss it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from inbox_assets.config.feed import Feed
from inbox_assets.errors import ConfigError
from inbox_assets.inbox import Inbox
from inbox_assets.intake import naming
from inbox_assets.intake.fetch import is_here
from inbox_assets.ledger.records import Day, Delivery
from inbox_assets.loading.publish import Publication
from inbox_assets.loading.workspace import Workspace
from inbox_assets.model import State


def find(inbox: Inbox, id: int, feed: str | None = None) -> Delivery:
    delivery = inbox.ledger.by_id([id] if 0 < id < 2**63 else []).get(id)
    if not delivery or feed not in (None, delivery.feed):
        where = f" of {feed}" if feed else ""
        raise ConfigError(f"There is no delivery {id}{where}. `inbox-assets status` lists them.")
    return delivery


def replay(
    inbox: Inbox, feed: Feed, *, failed: bool, accept: Sequence[int], actor: str, why: str = ""
) -> list[Delivery]:
    """Put deliveries back in line, and return them as they were. The next load tries them."""
    with inbox.lock(feed.name, "load"):
        chosen = {id: _acceptable(inbox, find(inbox, id, feed.name)) for id in accept}
        for delivery in inbox.ledger.quarantined(feed.name) if failed else ():
            if not delivery.dismissed and _is_kept(inbox, delivery):
                chosen.setdefault(delivery.id, delivery)
        with inbox.ledger.change(inbox.clock.now(), actor=actor) as changes:
            for id, delivery in chosen.items():
                note = ": ".join(filter(None, ["accepted" if id in accept else "replayed", why]))
                values = {"accepted": delivery.accepted or id in accept, "dismissed": False}
                if delivery.state == State.FINISHED:
                    changes.update(delivery, note, **values)
                    continue
                changes.update(
                    delivery,
                    note,
                    **values,
                    **_renamed(feed, delivery),
                    state=State.PENDING,
                    result=None,
                    attempts=0,
                    next_try_at=inbox.clock.now(),
                    watch_at=None,
                )
    return list(chosen.values())


def dismiss(inbox: Inbox, id: int, *, actor: str, why: str = "") -> Delivery:
    with inbox.lock(find(inbox, id).feed, "load"):
        delivery = find(inbox, id)
        if not delivery.attention and delivery.state != State.QUARANTINED:
            raise ConfigError(f"Delivery {id} is {delivery.state}, and needs no dismissal.")
        with inbox.ledger.change(inbox.clock.now(), actor=actor) as changes:
            changes.announce(delivery.feed, [(day, "checks") for day in delivery.days])
            note = ": ".join(filter(None, ["dismissed", why]))
            return changes.update(delivery, note, attention=False, dismissed=True)


def excuse(workspace: Workspace, day: date) -> None:
    """Stop waiting for what a day lacks, and publish its summary from the parts that came."""
    inbox, name = workspace.inbox, workspace.feed.name
    known = inbox.ledger.days(name, day, day).get(day) or Day(name, day)
    with inbox.ledger.change(inbox.clock.now()) as changes:
        changes.put_days([replace(known, excused=True)])
    publication = Publication(workspace)
    publication.summarise.add(day)
    publication.commit()


def _acceptable(inbox: Inbox, delivery: Delivery) -> Delivery:
    held = delivery.state in (State.QUARANTINED, State.SKIPPED)
    if not held and not (
        delivery.state == State.FINISHED and delivery.reason and delivery.is_current
    ):
        raise ConfigError(f"Delivery {delivery.id} is {delivery.state}; nothing holds it back.")
    if not delivery.acceptable:
        raise ConfigError(
            f"Delivery {delivery.id} fails `schema`, which cannot be accepted. {delivery.reason}"
        )
    if held and not _is_kept(inbox, delivery):
        raise ConfigError(f"The file of delivery {delivery.id} is no longer kept. Send it again.")
    return delivery


def _is_kept(inbox: Inbox, delivery: Delivery) -> bool:
    return all(is_here(inbox, file) for file in delivery.files)


def _renamed(feed: Feed, delivery: Delivery) -> dict[str, object]:
    """Its part under today's feed file, which may answer the question that held it back."""
    try:
        now = naming.identify(feed, delivery.files[0].path, delivery.arrived_at, delivery.day)
    except naming.NotClaimable:
        return {}
    return {"part": now.part, "naming": now.naming, "named_by": feed.naming}
