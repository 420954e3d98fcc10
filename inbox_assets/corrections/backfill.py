"""A backfill: bring days to what today's feed file makes of the deliveries that have passed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from inbox_assets.config.feed import Feed
from inbox_assets.config.layers import Layer
from inbox_assets.corrections.rebuilding import Rebuilder
from inbox_assets.errors import Damaged
from inbox_assets.intake.archive import archived
from inbox_assets.intake.naming import rollback_command
from inbox_assets.ledger.delivery import Delivery, in_order
from inbox_assets.loading.load import batches
from inbox_assets.publishing.locked_feed import LockedFeed
from inbox_assets.publishing.publication import Publication


def rebuild(locked: LockedFeed, first: date, last: date) -> None:
    """Those that stand, and any whose rows are gone though nothing has replaced them."""
    ledger, feed = locked.ledger, locked.feed
    passed = [d for d in ledger.passed(feed.name, first, last) if d.dated_by == feed.dating]
    done = 0
    _require_sources(locked, passed)
    for batch in _batches(passed, feed):
        with Publication(locked) as publication:
            rebuilder, changes = Rebuilder(publication), publication.changes
            changes.learn(ledger.by_id(delivery.id for delivery in batch).values())
            changes.passed((delivery.part for delivery in batch), *batch[0].span)
            for delivery in (changes.delivery(each.id) for each in batch):
                stands = bool(changes.slots_of(delivery))
                due = stands or rebuilder.surroundings.gaps(delivery)
                if due and (found := rebuilder.decide(delivery, looks_back=stands)):
                    note = "rebuilt" if found[0].passed else found[0].delivery.reason
                    publication.apply(delivery, *found, note)
            if publication.pending_events:
                publication.commit()
        done += len(batch)
        locked.inbox.progress.update(f"Rebuilding {feed.name}", done, len(passed))
    _drop_lost_failures(locked, first, last)
    locked.settle(narrow=True)


def _require_sources(locked: LockedFeed, passed: list[Delivery]) -> None:
    """Before any is rebuilt, so that a lost file can still be put back as it was."""
    ids, lost = {d.id for d in passed}, locked.lost(Layer.HAM, Layer.HELD, Layer.TEXTS)
    sharing = {id for file in lost if ids.intersection(file.deliveries) for id in file.deliveries}
    for delivery in locked.ledger.by_id(sharing).values():
        if delivery.is_current and not archived(locked.inbox, delivery):
            raise Damaged(
                f"The raw rows of {delivery.label} are lost, and its file is no longer kept, so "
                "nothing was rebuilt. Put either back from a backup. Or ask for the file again, "
                "and accept it when it is skipped as a duplicate. To give up its rows: "
                + rollback_command(delivery, delivery.day)
            )


def _drop_lost_failures(locked: LockedFeed, first: date, last: date) -> None:
    """A failed reading is only shown in `ham`. Its file is in `hatali`, for a replay."""
    with Publication(locked) as publication:
        for file in locked.lost(Layer.HAM, Layer.REJECTS):
            for slot in publication.changes.slots(file.day) if first <= file.day <= last else ():
                if not slot.current and (slot.delivery in file.deliveries or not file.deliveries):
                    publication.changes.lift(slot)
        if publication.changes.touched:
            publication.commit()


def summarise(locked: LockedFeed, first: date, last: date) -> None:
    """Compute `ozet` again, from `temiz` as it is."""
    for day, known in locked.ledger.days(locked.feed.name, first, last).items():
        if known.loaded:
            publication = Publication(locked)
            publication.summarise.add(day)
            publication.commit()
    locked.settle(narrow=True)


def _batches(passed: list[Delivery], feed: Feed) -> Iterator[list[Delivery]]:
    """By day, since gates look back. But the later ones go first where the instants that they
    cover are not on record, since that decides what is left of the earlier.
    """
    unknown = any(delivery.rows_read and delivery.cover.first is None for delivery in passed)
    if feed.by_instants and unknown:
        return ([delivery] for delivery in reversed(in_order(passed)))
    steady = [replace(delivery, attempts=0) for delivery in reversed(passed)]
    return batches(steady, singly=bool(feed.files.day_from))
