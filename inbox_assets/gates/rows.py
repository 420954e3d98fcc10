"""The `rows` gate: a size that the feed declares."""

from inbox_assets.config.gates import RowsGate
from inbox_assets.findings import Verdict
from inbox_assets.gates.verdicts import verdict
from inbox_assets.words import counted


def row_count(rows: int, gate: RowsGate, table: str = "") -> Verdict:
    fault = ""
    if gate.min is not None and rows < gate.min:
        fault = f"It has {counted(rows, 'row')}, and `gates.rows` asks for {gate.min:,} or more."
    elif gate.max is not None and rows > gate.max:
        fault = f"It has {counted(rows, 'row')}, and `gates.rows` allows {gate.max:,} at most."
    return verdict("rows", table, gate, fault, rows, gate.min, gate.max)
