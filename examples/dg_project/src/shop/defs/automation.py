"""Dagster's own sensor for conditions is stopped until someone starts it. This one runs."""

import dagster as dg

automation = dg.AutomationConditionSensorDefinition(
    "automation",
    target="*",
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=5,
)
