"""A Dagster project of your own: the home's feeds, and an asset that mails each day's summary.

Run it with INBOX_HOME and SUMMARY_MAIL_URL (an apprise mailto:// URL) set:
    dagster dev -f examples/mail_summary.py
"""

import hashlib
import os

import apprise
import dagster as dg
import duckdb

from inbox_assets import build_definitions

HOME = os.environ["INBOX_HOME"]
OZET = dg.AssetKey(["orders", "ozet"])
feeds = build_definitions(HOME)

# `eager()` watches only today, and drops a correction that comes just after its last run.
when = dg.AutomationCondition
CHANGED = (
    when.any_deps_match(when.newly_updated()).since(when.newly_requested())
    & ~when.any_deps_missing()
    & ~when.any_deps_in_progress()
    & ~when.in_progress()
)


@dg.asset(
    deps=[OZET],
    partitions_def=feeds.resolve_asset_graph().get(OZET).partitions_def,
    automation_condition=CHANGED,
    group_name="orders",
)
def summary_mail(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
    day = context.partition_key
    with duckdb.connect(f"{HOME}/warehouse.duckdb", read_only=True) as warehouse:
        summary = warehouse.sql("from orders.ozet where _day = ? order by all", params=[day])
        rows = summary.fetchall()
        body = "\n".join(", ".join(map(str, row)) for row in [summary.columns, *rows])
    # A backfill builds `ozet` again, and fills a day that has no file. Neither is worth a mail.
    before, now = last_mailed(context), hashlib.sha256(body.encode()).hexdigest() if rows else ""
    if now and now != before:
        title = f"Orders of {day}" + (", corrected" if before else "")
        if not apprise.Apprise(os.environ["SUMMARY_MAIL_URL"]).notify(body, title):
            raise dg.Failure("The mail server did not take the message.")
    return dg.MaterializeResult(metadata={"mailed": now or before})


def last_mailed(context: dg.AssetExecutionContext) -> str:
    own_day = dg.AssetRecordsFilter(context.asset_key, asset_partitions=[context.partition_key])
    records = context.instance.fetch_materializations(own_day, limit=1).records
    return records[0].asset_materialization.metadata["mailed"].value if records else ""


# Dagster's own sensor for conditions is stopped until someone starts it.
automation = dg.AutomationConditionSensorDefinition(
    "automation", target=[summary_mail], default_status=dg.DefaultSensorStatus.RUNNING
)
defs = dg.Definitions.merge(feeds, dg.Definitions([summary_mail], sensors=[automation]))
