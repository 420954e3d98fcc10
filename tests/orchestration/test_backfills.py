"""What the backfill button fills, and what fails it. `journeys` has the real daemon's verdicts."""

import dagster as dg
import pytest
from dagster._core.execution.backfill import BulkActionStatus, PartitionBackfill

from inbox_assets.orchestration.private import BACKFILL
from tests.support import dagster_view as ui
from tests.support.home import day

LAYERS = ["orders/ham", "orders/temiz", "orders/ozet"]
TOTAL = "select sum(amount) as total from orders.temiz where _day = $day"


def filled(result, key="orders/ozet"):
    """The days of the month that the run itself has materialized, which a backfill counts."""
    told = (event.materialization for event in result.get_asset_materialization_events())
    return [int(m.partition[-2:]) for m in told if m.asset_key.to_user_string() == key]


@pytest.mark.parametrize("keys", [LAYERS, LAYERS[1:2], LAYERS[2:]], ids="+".join)
def test_days_without_files_are_filled_and_quarantined_ones_fail_the_run(loaded, keys):
    before = ui.check_days(loaded, "rejected"), loaded.amounts()
    result = ui.press(loaded, keys, "2026-03-01", "2026-03-08")
    assert filled(result, keys[-1]) == [1, 2, 4, 6, 7, 8]
    third, fifth = ui.failure(result).splitlines()[1:]
    assert third.startswith(f'2026-03-03: "{day(3)}"') and "1 of 1 row" in third
    assert fifth.startswith(f'2026-03-05: "{day(5)}"') and "order_id" in fifth
    ui.tick(loaded)
    assert (ui.check_days(loaded, "rejected"), loaded.amounts()) == before
    assert ui.last_check(loaded, "on_time", ("orders", "gelen")).passed


def test_a_weekend_says_that_nothing_was_due(home, set_clock):
    home.feed(expect={"days": "mon-fri"})
    result = ui.press(home, LAYERS, "2026-03-07", "2026-03-08")
    ui.tick(home)
    assert (result.success, filled(result)) == (True, [7, 8])
    assert ui.days(home, "orders", "temiz") == {7: "MATERIALIZED", 8: "MATERIALIZED"}
    said = ui.metadata(home, "orders", "temiz")
    assert said == {"rows": 0, "complete": False, "note": "No file was due."}


def test_a_late_day_stays_unfilled_and_its_other_part_is_shown(home, set_clock):
    home.feed(expect={"by": "08:00", "parts": ["izmir", "ankara"]})
    home.drop(day(19))
    home.cli("run")
    result = ui.press(home, LAYERS, "2026-03-19", "2026-03-19")
    assert "2026-03-19: Not loaded: ankara, due by 2026-03-19 08:00" in ui.failure(result)
    assert [filled(result, key) for key in LAYERS] == [[], [], []]
    ui.tick(home)
    assert ui.days(home, "orders", "temiz") == {19: "MATERIALIZED"}
    assert ui.days(home, "orders", "ozet") == {19: "FAILED"}
    home.cli("dismiss", "orders", "--day", "2026-03-19")
    assert ui.days(home, "orders", "ozet") == {19: "MATERIALIZED"}


def test_a_part_that_fails_its_rebuild_fails_the_run_for_good(home):
    home.drop()
    home.cli("run")
    home.feed(gates={"rows": {"min": 3}})
    failed = ui.press(home, LAYERS, "2026-03-02", "2026-03-02")
    assert ("3 or more" in ui.failure(failed), filled(failed)) == (True, [])
    home.feed()
    assert ui.press(home, LAYERS, "2026-03-02", "2026-03-02").success
    ui.tick(home)
    assert [run.is_success for run in ui.runs(home)] == [True, False, True]
    assert ui.check_days(home, "rows") == {2: "SUCCEEDED"}


def test_today_before_its_deadline_neither_fails_a_backfill_nor_looks_complete(home, set_clock):
    home.feed(expect={"by": "18:00"})
    backfill = PartitionBackfill("pressed", BulkActionStatus.REQUESTED, False, {}, 0.0)
    with ui.instance_of(home) as instance:
        instance.add_backfill(backfill)
        result = ui.press(home, LAYERS, "2026-03-20", "2026-03-20", tags={BACKFILL: "pressed"})
        ui.tick(home)
        assert (result.success, ui.days(home, "orders", "ozet")) == (True, {20: "MATERIALIZED"})
        ended = backfill.with_status(BulkActionStatus.COMPLETED_SUCCESS).with_end_timestamp(1.0)
        instance.update_backfill(ended)
    ui.tick(home)
    assert [ui.days(home, *key.split("/")) for key in LAYERS] == [{}, {}, {}]
    assert ui.press(home, LAYERS, "2026-03-20", "2026-03-20").success
    assert ui.days(home, "orders", "ozet") == {}


def test_materialize_all_builds_the_models_and_an_empty_day_is_no_more_complete(home):
    home.write("models/total.sql", TOTAL)
    for number in (2, 4):
        home.drop(day(number), amounts=[number])
    home.scan()
    result = ui.press(home, [*LAYERS, "models/total"], "2026-03-02", "2026-03-04")
    assert (result.success, filled(result, "models/total")) == (True, [2, 3, 4])
    assert home.column("select day(_day) from models.total order by all") == [2, 4]
    assert ui.metadata(home, "models", "total", day="2026-03-03")["complete"] is False
    assert ui.tick(home, "sensor_models_total") == []


def test_a_model_fails_for_the_days_that_its_feed_leaves_unfilled_and_builds_the_others(loaded):
    loaded.write("models/total.sql", TOTAL)
    result = ui.press(loaded, [*LAYERS, "models/total"], "2026-03-02", "2026-03-03")
    assert f'2026-03-03: orders: "{day(3)}"' in ui.failure(result)
    assert filled(result, "models/total") == [2, 6]


def test_a_day_that_was_filled_empty_is_taken_back_when_its_file_is_quarantined(home):
    assert ui.press(home, LAYERS, "2026-03-02", "2026-03-02").success
    home.drop(amounts=["x"])
    home.cli("run", code=1)
    assert [ui.materialized(home, "orders", layer) for layer in ("temiz", "ozet")] == [[], []]


def test_the_command_keeps_its_exit_codes(loaded):
    loaded.cli("backfill", "orders", "--from", "2026-03-01", "--to", "2026-03-02")
    assert ui.runs(loaded)[-1].status == dg.DagsterRunStatus.SUCCESS
    assert ui.materialized(loaded, "orders", "ozet") == ["2026-03-01", "2026-03-02", "2026-03-06"]
