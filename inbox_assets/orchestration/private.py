"""The only place that reaches into Dagster's private modules."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData,
)
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager

RANGE_START = "dagster/asset_partition_range_start"
RANGE_END = "dagster/asset_partition_range_end"


def target(
    record: dg.EventLogRecord | None,
) -> AssetCheckEvaluationTargetMaterializationData | None:
    """Ties a check's result to a materialization; without it, the result counts as outdated."""
    if record is None:
        return None
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=record.storage_id, run_id=record.run_id, timestamp=record.timestamp
    )


def unplan_checks(instance: dg.DagsterInstance, run_id: str) -> None:
    """Forget the checks that a run planned and did not evaluate.

    Dagster plans each check for every day of a range. On a day with no file it would then count
    as skipped, over the day's earlier result, and spoil the headline of the whole check.
    """
    table = AssetCheckExecutionsTable
    if connect := getattr(instance.event_log_storage, "index_connection", None):
        with connect() as connection:
            planned = table.c.execution_status == "PLANNED"
            connection.execute(table.delete().where(table.c.run_id == run_id, planned))


@contextmanager
def uncaptured(instance: dg.DagsterInstance) -> Iterator[None]:
    """Dagster would send a step's output to a file, and copy it back by processes of its own."""
    own, instance._compute_log_manager = instance.compute_log_manager, NoOpComputeLogManager()
    try:
        yield
    finally:
        instance._compute_log_manager = own


def failed_backfills(instance: dg.DagsterInstance) -> Sequence[PartitionBackfill]:
    failed = BulkActionsFilter(statuses=[BulkActionStatus.COMPLETED_FAILED])
    return instance.get_backfills(failed, limit=10)


def complete_backfill(instance: dg.DagsterInstance, backfill: PartitionBackfill) -> None:
    """As if it had been asked only for the days that it filled."""
    if data := backfill.asset_backfill_data:
        filled = data.materialized_subset
        data = data._replace(
            target_subset=filled,
            requested_subset=filled,
            failed_and_downstream_subset=filled - filled,
        )
    instance.update_backfill(
        backfill._replace(asset_backfill_data=data, status=BulkActionStatus.COMPLETED_SUCCESS)
    )
