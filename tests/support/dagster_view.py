"""What the Dagster UI would show of a home, asked of its real instance."""

from contextlib import contextmanager

import dagster as dg

from inbox_assets.orchestration.names import daily
from inbox_assets.serving.instance import open_instance


@contextmanager
def instance_of(home):
    with open_instance(home.home, home.home.settings()) as instance:
        yield instance


def materialized(home, *key):
    with instance_of(home) as instance:
        return sorted(instance.get_materialized_partitions(dg.AssetKey(key)))


def metadata(home, *key):
    with instance_of(home) as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey(key))
    return {name: entry.value for name, entry in event.asset_materialization.metadata.items()}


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
    check = dg.AssetCheckKey(dg.AssetKey(key), gate)
    with instance_of(home) as instance:
        return instance.get_latest_asset_check_evaluation_record(check).evaluation


def runs(home):
    with instance_of(home) as instance:
        return list(reversed(instance.get_runs()))
