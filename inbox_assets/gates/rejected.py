"""The `rejected` gate: how many bad rows a delivery may have."""

from inbox_assets.config.gates import RejectedGate
from inbox_assets.findings import Verdict
from inbox_assets.gates.verdicts import verdict
from inbox_assets.words import counted


def rejected_count(rejected: int, rows: int, gate: RejectedGate, table: str) -> Verdict:
    most, fault = gate.max.of(rows), ""
    if rejected > most:
        verb = "was" if rejected == 1 else "were"
        fault = (
            f"{rejected:,} of {counted(rows, 'row')} {verb} rejected, and `gates.rejected` allows "
            f"{gate.max}."
        )
    return verdict("rejected", table, gate, fault, rejected, None, most)
