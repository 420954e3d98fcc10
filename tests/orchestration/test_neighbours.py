"""Our definitions in a project of the user's own."""

import runpy
from pathlib import Path

import dagster as dg
import pytest
from ruamel.yaml import YAML

from inbox_assets import build_definitions
from inbox_assets.errors import ConfigError
from inbox_assets.orchestration import runs
from inbox_assets.orchestration.names import FEED_TAG, daily
from tests.support import dagster_view as ui
from tests.support.home import SampleHome, day
from tests.support.receivers import mail_server


def with_mine(home, act=lambda context: None):
    @dg.asset(
        deps=[dg.AssetKey(["orders", "ozet"])],
        partitions_def=daily("2026-03-01", "UTC"),
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def mine(context) -> None:
        act(context)

    return dg.Definitions.merge(build_definitions(home.root), dg.Definitions([mine]))


@pytest.mark.parametrize("ours", [["ozet"], ["ham", "temiz", "ozet"]], ids="+".join)
def test_a_users_asset_below_ours_runs_in_the_same_job(home, ours):
    home.deliver()
    keys = [*(f"orders/{layer}" for layer in ours), "mine"]
    result = ui.press(home, keys, "2026-03-02", "2026-03-03", definitions=with_mine(home))
    assert (result.success, ui.materialized(home, "mine")) == (True, ["2026-03-02", "2026-03-03"])
    assert ui.metadata(home, "orders", "ozet", day="2026-03-02")["revenue"] == 15


def test_a_users_asset_is_not_skipped_in_a_green_run_where_a_day_is_held_back(loaded):
    keys, definitions = ["orders/ozet", "mine"], with_mine(loaded)
    result = ui.press(loaded, keys, "2026-03-03", "2026-03-03", definitions=definitions)
    assert (result.success, ui.materialized(loaded, "mine")) == (False, [])


def test_a_run_that_holds_a_users_step_is_neither_failed_nor_pruned(home):
    def three_minutes_later(context):
        runs.end_orphans(context.instance, home.home, 4e9, patience=0)

    home.settings(keep={"runs": "0s"})
    home.drop()
    home.cli("run")
    definitions = with_mine(home, three_minutes_later)
    # An earlier release tagged such a run as ours.
    for tags in {}, {FEED_TAG: "orders"}:
        keys = ["orders/ozet", "mine"]
        ui.press(home, keys, "2026-03-02", "2026-03-02", definitions=definitions, tags=tags)
    theirs = ui.runs(home)[1:]
    home.cli("prune")
    assert (ui.runs(home), [run.is_success for run in theirs]) == (theirs, [True, True])
    assert ui.days(home, "orders", "temiz") == {2: "MATERIALIZED"}


def test_two_homes_with_the_same_feed_share_a_project_and_an_instance(home, tmp_path, monkeypatch):
    (tmp_path / "instance").mkdir()
    (tmp_path / "instance/dagster.yaml").write_text("telemetry: {enabled: false}")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "instance"))
    other = SampleHome(tmp_path / "other")
    both = dg.Definitions.merge(build_definitions(home.root), build_definitions(other.root, "eu"))
    dg.Definitions.validate_loadable(both)
    with ui.instance_of(home) as instance:
        context = dg.build_sensor_context(instance=instance, definitions=both)
        both.resolve_sensor_def("eu_inbox_assets_health").evaluate_tick(context)
    home.drop(day(2))
    other.drop(day(3))
    other.drop(day(4), amounts=["x"])
    other.cli("run", code=1)
    home.cli("run")
    assert ui.materialized(home, "orders", "ozet") == ["2026-03-02"]
    assert ui.materialized(home, "eu", "orders", "ozet") == ["2026-03-03"]
    assert ui.last_check(home, "nothing_held", ("orders", "gelen")).passed
    held = ui.last_check(home, "nothing_held", ("eu", "orders", "gelen"))
    assert "/eu_inbox_assets_accept/" in held.description
    with pytest.raises(ConfigError, match="must start with a letter"):
        build_definitions(home.root, "e u")


def test_owners_and_tags_are_on_every_asset_and_a_bad_one_is_named(home):
    labels = {"owners": ["team:sales", "data@example.com"], "tags": {"tier": "1"}}
    home.feed(**labels)
    home.write("models/total.sql", "select count(*) as n from orders.temiz where _day = $day")
    home.write("models/total.yaml", "owners: [team:sales, data@example.com]\ntags: {tier: 1}")
    specs = build_definitions(home.root).resolve_all_asset_specs()
    assert [([*s.owners], s.tags["tier"]) for s in specs] == [(labels["owners"], "1")] * 5
    home.feed(owners="sales")
    assert "team:finance" in home.cli("status", code=2).stdout
    dg.Definitions.validate_loadable(build_definitions(home.root))


def test_the_sources_for_dbt_have_our_asset_keys(home):
    home.write("models/total.sql", "select count(*) as n from orders.temiz where _day = $day")
    text = home.cli("schema", "--dbt", "--prefix", "eu").stdout
    tables = [t for source in YAML(typ="safe").load(text)["sources"] for t in source["tables"]]
    keys = [table["meta"]["dagster"]["asset_key"] for table in tables]
    assert keys == [["eu", "orders", "temiz"], ["eu", "orders", "ozet"], ["eu", "models", "total"]]
    graph = build_definitions(home.root, "eu").resolve_asset_graph()
    assert all(graph.has(dg.AssetKey(key)) for key in keys)


def test_the_manuals_asset_mails_a_day_again_only_where_it_has_changed(home, monkeypatch):
    with mail_server() as mail, ui.instance_of(home) as instance:
        monkeypatch.setenv("INBOX_HOME", str(home.root))
        monkeypatch.setenv("SUMMARY_MAIL_URL", mail.url)
        example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "mail_summary.py"))
        asset, cursor = example["summary_mail"], None

        def mails():
            nonlocal cursor
            tick = dg.evaluate_automation_conditions(example["defs"], instance, cursor=cursor)
            cursor = tick.cursor
            for name in sorted(tick.get_requested_partitions(asset.key)):
                dg.materialize([asset], instance=instance, partition_key=name)
            return [(title, body.splitlines()[-1]) for title, body in mail.take()]

        assert mails() == []
        for name, amounts, wanted in [
            (day(5), ["5.00"], ("Orders of 2026-03-05", "2026-03-05, 1, 5.00")),
            (day(2), ["2.00"], ("Orders of 2026-03-02", "2026-03-02, 1, 2.00")),
            (day(2), ["3.00"], ("Orders of 2026-03-02, corrected", "2026-03-02, 1, 3.00")),
        ]:
            home.drop(name, amounts=amounts)
            home.cli("run")
            assert mails() == [wanted]
        home.cli("backfill", "orders", "--from", "2026-03-02", "--to", "2026-03-05")
        assert mails() == []
