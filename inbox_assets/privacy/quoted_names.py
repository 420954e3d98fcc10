"""Take a person out of the column names that the ledger quotes: a name can have been a cell."""

import re
from collections.abc import Callable
from dataclasses import replace

from inbox_assets.ledger.changes import Changes
from inbox_assets.ledger.delivery import Delivery
from inbox_assets.reading.erased import canonical

_QUOTING = ("undeclared_column", "missing_column", "other_records", "ambiguous_record")
_GONE = '"…"'


def mentions(value: str) -> Callable[[str], bool]:
    """Whether a text holds it as a word."""
    word = re.compile(rf"(?<![^\W_]){re.escape(canonical(value))}(?![^\W_])")
    return lambda text: bool(word.search(canonical(text)))


def unquote(changes: Changes, deliveries: list[Delivery], value: str) -> bool:
    """True if any did quote it."""
    has, found = mentions(value), False
    for delivery in deliveries:
        outcome = delivery.outcome
        messages = (finding.message for finding in outcome.findings if finding.code in _QUOTING)
        quotes = {
            quote for text in messages for quote in re.findall(r'"[^"]*"', text) if has(quote)
        }
        tables = {
            table: {
                member: known | {"extra": [n for n in known["extra"] if not has(n)], "untold": True}
                if isinstance(known, dict) and any(map(has, known["extra"]))
                else known
                for member, known in members.items()
            }
            for table, members in outcome.tables.items()
        }
        if not quotes and tables == outcome.tables:
            continue
        reason, outcome, found = delivery.reason, replace(outcome, tables=tables), True
        for quote in quotes:
            changes.reword(delivery.feed, quote, _GONE)
            reason = reason and reason.replace(quote, _GONE)
            outcome = replace(
                outcome,
                findings=tuple(
                    replace(f, message=f.message.replace(quote, _GONE)) for f in outcome.findings
                ),
                verdicts=tuple(
                    replace(v, message=v.message.replace(quote, _GONE)) for v in outcome.verdicts
                ),
            )
        changes.update(delivery, reason=reason, outcome=outcome)
    return found
