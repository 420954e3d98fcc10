"""The days of the dbt model, and when one is built."""

import dagster as dg


@dg.template_var
def days() -> dg.DailyPartitionsDefinition:
    """As the feed's: its start, its time zone, and today included."""
    return dg.DailyPartitionsDefinition("2026-03-01", timezone="UTC", end_offset=1)


@dg.template_var
def changed() -> dg.AutomationCondition:
    """Any day of which an input has changed, as soon as all its inputs are there."""
    when = dg.AutomationCondition
    return (
        when.any_deps_match(when.newly_updated()).since(when.newly_requested())
        & ~when.any_deps_missing()
        & ~when.any_deps_in_progress()
        & ~when.in_progress()
    )
