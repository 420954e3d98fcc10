"""Many days share one run, and each shows its own true status."""

import json

import dagster as dg
import pytest

from inbox_assets import build_definitions
from tests.support import dagster_view as ui
from tests.support.home import IZMIR, ORDERS, day


def test_one_run_gives_each_day_its_own_status(loaded):
    (run,) = ui.runs(loaded)
    assert run.is_success
    assert ui.materialized(loaded, "orders", "ham") == ["2026-03-02", "2026-03-03", "2026-03-06"]
    for layer in ("temiz", "ozet"):
        assert ui.materialized(loaded, "orders", layer) == ["2026-03-02", "2026-03-06"]
    assert ui.check_days(loaded, "rejected") == {2: "SUCCEEDED", 3: "FAILED", 6: "SUCCEEDED"}
    assert ui.check_days(loaded, "schema")[5] == "FAILED"
    assert ui.metadata(loaded, "orders", "ozet") == {"orders": 1, "revenue": 6, "complete": True}
    assert loaded.column("select distinct run_id from inbox.files") == [run.run_id]
    (line,) = [json.loads(x) for x in loaded.result.stderr.splitlines() if x.startswith("{")]
    assert (line["task"], line["run_id"], line["rows"], line["result"]) == (
        "load",
        run.run_id,
        3,
        "quarantined",
    )


def test_dismiss_clears_a_red_day(loaded):
    for id in loaded.column("select delivery from inbox.files where state = 'quarantined'"):
        loaded.cli("dismiss", id)
    for gate in ("schema", "rejected"):
        assert set(ui.check_days(loaded, gate).values()) == {"SUCCEEDED"}
    loaded.cli("status")


def test_a_failed_correction_turns_its_day_red_and_says_which_file_why_and_what_to_do(home):
    home.drop()
    home.cli("run")
    home.drop("orders_izmir_20260302 ![x](y) ```.csv", amounts=["1.00", "x"])
    home.cli("run", code=1)
    check = ui.last_check(home, "rejected")
    assert (check.passed, check.partition, check.severity.name) == (False, "2026-03-02", "ERROR")
    assert check.description.startswith("Why:\n\n    orders_izmir_20260302 ![x](y) ```.csv")
    assert "line 3" in check.description
    assert "replay orders --failed" in check.metadata["After a fix to the feed file"].value
    assert ui.metadata(home, "orders", "temiz")["files"] == IZMIR
    home.drop(amounts=["10.00", "6.00", "7.00"])
    home.cli("run")
    assert ui.check_days(home, "rejected") == {2: "SUCCEEDED"}
    counts = ui.metadata(home, "orders", "temiz")
    assert [counts[f"rows_{kind}"] for kind in ("added", "removed", "changed")] == [1, 0, 1]


def test_a_backfill_that_fails_a_part_turns_its_check_red(home):
    home.deliver()
    home.feed(gates={"rows": {"min": 3}})
    home.cli("backfill", "orders", "--from", "2020-01-01", "--to", "2099-01-01", code=1)
    assert (ui.check_days(home, "rows"), len(home.amounts())) == ({2: "FAILED"}, 2)


def test_a_failed_run_leaves_its_other_days_green_and_is_made_good_by_the_next(home):
    home.feed(summary={"measures": {"odd": "sum(customer::integer)"}})
    home.drop(day(2), customer="7")
    home.drop(day(3), customer="seven")
    assert "try_cast" in home.cli("run", code=2).stderr
    assert ui.materialized(home, "orders", "temiz") == ["2026-03-02"]
    home.feed()
    home.cli("run")
    assert ui.check_days(home, "schema") == {2: "SUCCEEDED", 3: "SUCCEEDED"}
    assert [run.is_success for run in ui.runs(home)] == [False, True]


def test_the_lineage_has_descriptions_columns_and_column_lineage(home):
    specs = {
        s.key.to_user_string(): s for s in build_definitions(home.root).resolve_all_asset_specs()
    }
    assert sorted(specs) == ["orders/gelen", "orders/ham", "orders/ozet", "orders/temiz"]
    assert all(spec.description and spec.group_name == "orders" for spec in specs.values())
    columns = specs["orders/temiz"].metadata["dagster/column_schema"].columns
    assert [c.name for c in columns][:3] == [c["name"] for c in ORDERS["columns"]]
    (source,) = specs["orders/ozet"].metadata["dagster/column_lineage"].deps_by_column["revenue"]
    assert (source.asset_key.path, source.column_name) == (["orders", "temiz"], "amount")


def test_a_broken_feed_file_shows_and_the_definitions_merge_with_a_users_own(home):
    home.write("feeds/my bank.yaml", "start: 2026-03-01\ncolums: []\n")
    own = dg.Definitions(
        assets=[dg.AssetSpec("mine")],
        resources={"duckdb": object()},
        executor=dg.multiprocess_executor,
    )
    merged = dg.Definitions.merge(build_definitions(home.root), own)
    dg.Definitions.validate_loadable(merged)
    assert (
        "Rename the file"
        in merged.resolve_asset_graph().get(dg.AssetKey(["my_bank", "gelen"])).description
    )
    assert all(each.name.startswith("inbox_assets_") for each in (*merged.sensors, *merged.jobs))


def test_one_day_and_checks_alone_can_be_run_from_the_ui(loaded):
    job = build_definitions(loaded.root).resolve_implicit_global_asset_job_def()
    ham, ozet = dg.AssetKey(["orders", "ham"]), dg.AssetKey(["orders", "ozet"])
    checks = job.get_subset(
        asset_selection=set(), asset_check_selection={dg.AssetCheckKey(ham, "rejected")}
    )
    with ui.instance_of(loaded) as instance:
        one = job.execute_in_process(
            instance=instance, asset_selection=[ozet], partition_key="2026-03-02"
        )
        alone = checks.execute_in_process(instance=instance, partition_key="2026-03-03")
    assert [len(result.get_asset_materialization_events()) for result in (one, alone)] == [1, 0]
    assert [
        check.check_name for check in alone.get_asset_check_evaluations() if not check.passed
    ] == ["rejected"]


@pytest.mark.parametrize("name", ["class", "input", "Bank2"])
def test_a_feed_may_have_a_name_that_dagster_keeps_for_itself(home, name):
    home.feed(name)
    dg.Definitions.validate_loadable(build_definitions(home.root))
