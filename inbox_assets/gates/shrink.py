"""The `shrink` gate: a correction that has lost too many of the rows that it replaces."""

from collections.abc import Mapping
from datetime import date

from inbox_assets.config.gates import ShrinkGate
from inbox_assets.findings import Verdict
from inbox_assets.gates.verdicts import verdict
from inbox_assets.words import counted, rows_of_days


def shrinkage(
    goes: Mapping[date, int], own: Mapping[date, int], gate: ShrinkGate, table: str
) -> Verdict:
    """Both are rows by day. Its own count from the first day of `goes` to the last."""
    if not any(goes.values()):
        return verdict("shrink", table, gate, "")
    first, last = min(goes), max(goes)
    before, after = sum(goes.values()), sum(n for day, n in own.items() if first <= day <= last)
    least, fault = before - gate.max.of(before), ""
    if after < least:
        fault = (
            f"It would replace {rows_of_days(goes)} with {counted(after, 'row')}, while "
            f"`gates.shrink` allows a loss of {gate.max}. If it holds only the changed rows, ask "
            "for the whole file."
        )
    return verdict("shrink", table, gate, fault, after, least if least > 0 else 0)
