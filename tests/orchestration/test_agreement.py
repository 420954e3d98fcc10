"""The UI comes to agree with the ledger by itself, whatever was pressed or wiped."""

import dagster as dg
import pytest

from inbox_assets.orchestration import private, step
from tests.support import dagster_view as ui
from tests.support.home import ANKARA, IZMIR, day

KEYS = [dg.AssetKey(["orders", layer]) for layer in ("gelen", "ham", "temiz", "ozet")]


def shown(home):
    return (
        [ui.days(home, *key.path) for key in KEYS[1:]],
        [ui.check_days(home, gate) for gate in ("schema", "rejected")],
        ui.metadata(home, "orders", "ozet", day="2026-03-06"),
        ui.last_check(home, "nothing_held", ("orders", "gelen")).description,
    )


def wipe(instance):
    instance.wipe_assets(KEYS)


def delete_the_runs(instance):
    for run in instance.get_runs():
        instance.delete_run(run.run_id)


def report_by_hand(instance):
    instance.report_runless_asset_event(dg.AssetMaterialization(KEYS[3], partition="2026-03-03"))
    instance.report_runless_asset_event(dg.AssetCheckEvaluation(KEYS[0], "nothing_held", True))


def let_an_older_result_win(instance):
    for name, passed in ("2026-03-02", False), ("2026-03-03", True):
        private.report(
            instance, dg.AssetCheckEvaluation(KEYS[1], "rejected", passed, partition=name)
        )


@pytest.mark.parametrize("harm", [wipe, delete_the_runs, report_by_hand, let_an_older_result_win])
def test_the_health_sensor_puts_it_right(loaded, harm):
    for _ in range(2):
        ui.tick(loaded)
    before = shown(loaded)
    with ui.instance_of(loaded) as instance:
        harm(instance)
    ui.tick(loaded)
    assert shown(loaded) == before


def test_where_the_two_agree_it_writes_nothing(loaded):
    ui.tick(loaded)
    with ui.instance_of(loaded) as instance:
        last = instance.event_log_storage.get_maximum_record_id()
        loaded.cli("run")
        ui.tick(loaded)
        assert instance.event_log_storage.get_maximum_record_id() == last


def test_two_files_of_a_day_are_dismissed_one_after_the_other(home):
    for name in (IZMIR, ANKARA):
        home.drop(name, amounts=["x"], first_id=len(name))
    home.cli("run", code=1)
    home.dismiss(1)
    (queued,) = ui.tick(home, "sensor_orders")
    home.cli("dismiss", 2)
    ui.press(home, ["orders/ham"], "2026-03-02", "2026-03-02", tags=queued.tags)
    ui.tick(home)
    assert ui.check_days(home, "rejected") == {2: "SUCCEEDED"}


def test_a_day_that_a_rollback_leaves_incomplete_does_not_look_complete(home):
    home.feed(expect={"parts": ["izmir", "ankara"]})
    home.write("models/total.sql", "select count(*) as n from orders.temiz where _day = $day")
    home.drop(IZMIR)
    home.drop(ANKARA, first_id=10)
    home.cli("run")
    keys = ("orders", "ozet"), ("models", "total")
    assert [ui.days(home, *key) for key in keys] == [{2: "MATERIALIZED"}] * 2
    home.cli("rollback", "orders", "2026-03-02", "--part", "ankara")
    assert [ui.days(home, *key) for key in keys] == [{}, {}]
    assert ui.metadata(home, "orders", "temiz")["waits_for"] == "ankara"


def test_a_load_that_is_stopped_while_it_records_says_so_and_goes_on(home, monkeypatch):
    for number in range(1, 7):
        home.drop(day(number), amounts=[number])
    (request,) = ui.tick(home, "sensor_orders")
    events = step.day_events

    def until_the_sixth(shown, instance, day, *others, **more):
        if day.day == 6:
            raise dg.DagsterExecutionInterruptedError
        return events(shown, instance, day, *others, **more)

    with monkeypatch.context() as patch:
        patch.setattr(step, "_DAYS_AT_A_TIME", 2)
        patch.setattr(step, "day_events", until_the_sixth)
        stopped = ui.press(home, ["orders/ham"], "2026-03-01", "2026-03-06", tags=request.tags)
    with ui.instance_of(home) as instance:
        log = repr(instance.all_logs(stopped.run_id))
    assert "The run was stopped" in log and "has a bug" not in log
    (again,) = ui.tick(home, "sensor_orders")
    assert again.tags[private.RANGE_START] == "2026-03-05"
    home.cli("run")
    assert ui.days(home, "orders", "ozet") == dict.fromkeys(range(1, 7), "MATERIALIZED")
