"""A Dagster project of your own: the home's feeds, and an asset that mails each day's summary once.

Run it with INBOX_HOME and SUMMARY_MAIL_URL (an apprise mailto:// URL) set:
    dagster dev -f examples/mail_summary.py
"""

import os

import apprise
import dagster as dg
import duckdb

from inbox_assets import build_definitions

HOME = os.environ["INBOX_HOME"]
OZET = dg.AssetKey(["orders", "ozet"])
feeds = build_definitions(HOME)


@dg.asset(
    deps=[OZET],
    partitions_def=feeds.resolve_asset_graph().get(OZET).partitions_def,
    group_name="orders",
)
def summary_mail(context: dg.AssetExecutionContext) -> None:
    day = context.partition_key
    # A correction or a backfill builds `ozet` again. The mail of that day has gone already.
    if day in context.instance.get_materialized_partitions(context.asset_key):
        return
    with duckdb.connect(f"{HOME}/warehouse.duckdb", read_only=True) as warehouse:
        summary = warehouse.sql("from orders.ozet where _day = ?", params=[day])
        body = "\n".join(", ".join(map(str, row)) for row in [summary.columns, *summary.fetchall()])
    if not apprise.Apprise(os.environ["SUMMARY_MAIL_URL"]).notify(body, f"Orders of {day}"):
        raise dg.Failure("The mail server did not take the message.")


@dg.sensor(target=summary_mail, default_status=dg.DefaultSensorStatus.RUNNING)
def summary_is_ready(context: dg.SensorEvaluationContext) -> list[dg.RunRequest]:
    """Dagster starts one run for a run key, however often it is asked."""
    ready = context.instance.get_materialized_partitions(OZET)
    mailed = context.instance.get_materialized_partitions(summary_mail.key)
    return [dg.RunRequest(run_key=day, partition_key=day) for day in sorted(ready - mailed)]


defs = dg.Definitions.merge(feeds, dg.Definitions([summary_mail], sensors=[summary_is_ready]))
