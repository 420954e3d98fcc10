"""Each rule's verdict. Whether its rejected rows stop the file is for the `rejected` gate."""

from inbox_assets.config.expressions import Rule
from inbox_assets.findings import Severity, Verdict
from inbox_assets.reading.findings import LINES
from inbox_assets.reading.table_pass import TablePass
from inbox_assets.words import counted


def rule_verdict(rule: Rule, rows: TablePass, rejected: Verdict) -> Verdict:
    own, fault, severity = rows.breaches[rule.name], "", rule.severity
    if own.count:
        lines = ", ".join(str(line) for _, line in own.places[:LINES])
        lines += f" and {own.count - LINES:,} more" * (own.count > LINES)
        fault = f"Broken by {counted(own.count, 'row')}, on line{'s' * (own.count > 1)} {lines}. "
        fault += rule.demand
    said: Severity = "warn" if own.count and not rejected.blocks else severity
    return Verdict(rule.name, not fault, fault, said, rows.name, "", own.count, None, 0)
