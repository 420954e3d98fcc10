"""A backfill: bring days to what today's feed file makes of the deliveries that have passed."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from inbox_assets.config.feed import Feed
from inbox_assets.corrections.rebuilding import Rebuilder
from inbox_assets.ledger.delivery import Delivery, in_order
from inbox_assets.loading.load import batches
from inbox_assets.publishing.locked_feed import LockedFeed
from inbox_assets.publishing.publication import Publication


def rebuild(locked: LockedFeed, first: date, last: date) -> None:
    """Those that stand, and any whose rows are gone though nothing has replaced them."""
    ledger, feed = locked.ledger, locked.feed
    passed = [d for d in ledger.passed(feed.name, first, last) if d.dated_by == feed.dating]
    done = 0
    for batch in _batches(passed, feed):
        with Publication(locked) as publication:
            rebuilder, changes = Rebuilder(publication), publication.changes
            changes.learn(ledger.by_id(delivery.id for delivery in batch).values())
            changes.passed((delivery.part for delivery in batch), *batch[0].span)
            for delivery in (changes.delivery(each.id) for each in batch):
                stands = bool(changes.slots_of(delivery))
                due = stands or rebuilder.lacks_rows(delivery)
                if due and (found := rebuilder.decide(delivery, looks_back=stands)):
                    note = "rebuilt" if found[0].passed else found[0].delivery.reason
                    publication.apply(delivery, *found, note)
            if publication.pending_events:
                publication.commit()
        done += len(batch)
        locked.inbox.progress.update(f"Rebuilding {feed.name}", done, len(passed))
    locked.settle(narrow=True)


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
