"""What the Dagster UI would show of a home, asked of its real instance."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import dagster as dg
from dagster._core.loader import LoadingContextForTest

from inbox_assets import build_definitions
from inbox_assets.orchestration.names import daily
from inbox_assets.orchestration.private import RANGE_END, RANGE_START
from inbox_assets.serving.instance import open_instance
from tests.support.shortcuts import give_instance


@contextmanager
def instance_of(home):
    give_instance(home.home)
    with open_instance(home.home, home.home.settings()) as instance:
        yield instance


def materialized(home, *key):
    with instance_of(home) as instance:
        return sorted(instance.get_materialized_partitions(dg.AssetKey(key)))


def days(home, *key, start="2026-03-01"):
    """The partitions' colours, by day of the month: MATERIALIZED, FAILED or IN_PROGRESS."""
    calendar = daily(start, "UTC")
    with instance_of(home) as instance:
        names = calendar.get_partition_keys()
        found = instance.get_status_by_partition(dg.AssetKey(key), names, calendar)
    return {int(day[-2:]): status.name for day, status in found.items() if status}


def metadata(home, *key, day=None):
    latest = dg.AssetRecordsFilter(dg.AssetKey(key), asset_partitions=day and [str(day)])
    with instance_of(home) as instance:
        (record,) = instance.fetch_materializations(latest, limit=1).records
    return {name: entry.value for name, entry in record.asset_materialization.metadata.items()}


def check_days(home, gate, key=("orders", "ham"), start="2026-03-01"):
    """By day of the month: SUCCEEDED, FAILED, SKIPPED and so on."""
    check = dg.AssetCheckKey(dg.AssetKey(key), gate)
    with instance_of(home) as instance:
        state = instance.event_log_storage.get_asset_check_state([(check, daily(start, "UTC"))])
    return {
        int(day[-2:]): status.name
        for status, subset in state[check].subsets.items()
        for day in subset.subset_value.get_partition_keys()
    }


def last_check(home, gate, key=("orders", "ham")):
    """As the lineage shows it: None if a later materialization has outdated it."""
    check = dg.AssetCheckKey(dg.AssetKey(key), gate)
    with instance_of(home) as instance, ThreadPoolExecutor(1) as beside_a_browser:
        record = instance.get_latest_asset_check_evaluation_record(check)
        fresh = record.targets_latest_materialization(LoadingContextForTest(instance))
        return record.evaluation if beside_a_browser.submit(asyncio.run, fresh).result() else None


def runs(home):
    with instance_of(home) as instance:
        return list(reversed(instance.get_runs()))


def press(home, keys, first, last, *, definitions=None, tags=None):
    """What the Materialize button does: Dagster's own job over a selection, with no tag of ours."""
    job = (definitions or build_definitions(home.root)).resolve_implicit_global_asset_job_def()
    with instance_of(home) as instance:
        return job.execute_in_process(
            instance=instance,
            asset_selection=[dg.AssetKey(key.split("/")) for key in keys],
            tags={RANGE_START: str(first), RANGE_END: str(last), **(tags or {})},
            raise_on_error=False,
        )


def launch(home, job, **config):
    """One of the operator's jobs, from its Launchpad."""
    definition = build_definitions(home.root).resolve_job_def(f"inbox_assets_{job}")
    with instance_of(home) as instance:
        return definition.execute_in_process(config, instance, raise_on_error=False)


def failure(result):
    """The words at the top of a failed run's page."""
    (event,) = result.get_step_failure_events()
    return event.step_failure_data.user_failure_data.description


def tick(home, sensor="health", definitions=None):
    definitions = definitions or build_definitions(home.root)
    with instance_of(home) as instance:
        context = dg.build_sensor_context(instance=instance, definitions=definitions)
        sensor = definitions.resolve_sensor_def(f"inbox_assets_{sensor}")
        return sensor.evaluate_tick(context).run_requests
