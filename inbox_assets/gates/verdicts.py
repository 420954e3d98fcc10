"""A gate's word, with the figures that it went by."""

from decimal import Decimal

from inbox_assets.config.gates import Gate
from inbox_assets.findings import Verdict

Figure = int | float | Decimal | None


def verdict(name: str, table: str, gate: Gate, fault: str, *figures: Figure) -> Verdict:
    """The figures are what was observed, then the least and the most that pass."""
    observed, least, most, *_ = (f if f is None else float(f) for f in (*figures, None, None, None))
    return Verdict(name, not fault, fault, gate.severity, table, "", observed, least, most)
