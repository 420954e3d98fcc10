"""The manual's project, made with `dg`: two homes as components, and a dbt model below one."""

import os
import shutil
import subprocess
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from tests.support.home import SampleHome, day
from tests.support.served import eventually, family, free_port, kill

CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / ".venv/tools/neighbour"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    if not (TOOLS / "bin/dbt").exists():
        pytest.skip("dg and dbt are not installed")
    (tmp_path / "instance").mkdir()
    (tmp_path / "instance/dagster.yaml").write_text("telemetry: {enabled: false}")
    (tmp_path / "settings.toml").write_text("[cli.telemetry]\nenabled = false")
    for name, value in {
        "PATH": f"{TOOLS / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "VIRTUAL_ENV": TOOLS,
        "DAGSTER_HOME": tmp_path / "instance",
        "DG_CLI_CONFIG": tmp_path / "settings.toml",
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": 0,
        "PYTHONPATH": tmp_path / "shop/src",
        "SHOP": tmp_path / "shop",
    }.items():
        monkeypatch.setenv(name, str(value))
    subprocess.run(["create-dagster", "project", "shop", "--no-uv-sync"], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path / "shop")
    return tmp_path / "shop"


@pytest.mark.timeout(600)
def test_it_loads_and_a_correction_rebuilds_the_dbt_models_day(shop):
    eu, us = (SampleHome(shop / "homes" / name) for name in ("eu", "us"))
    for name in ("eu", "us"):
        words = f"dg scaffold defs inbox_assets.InboxComponent {name} --home homes/{name}"
        subprocess.run([*words.split(), "--prefix", name], check=True)
    shutil.copytree(CHECKOUT / "examples/dg_project", shop, dirs_exist_ok=True)
    (shop / "dbt/models/sources.yml").write_text(eu.cli("schema", "--dbt", "--prefix", "eu").stdout)
    subprocess.run(["dg", "list", "defs"], check=True)
    process = subprocess.Popen(["dg", "dev", "--port", str(free_port())])
    try:
        eventually(lambda: (shop.parent / "instance/schedules").exists())
        with dg.DagsterInstance.get() as instance:

            def built(times):
                assert not any(run.is_failure for run in instance.get_runs())
                return (
                    len(instance.fetch_materializations(dg.AssetKey("revenue"), 9).records) >= times
                )

            def has_looked():
                states = instance.all_instigator_state()
                return any(
                    s.instigator_name == "automation" and s.instigator_data.cursor for s in states
                )

            eventually(has_looked, 200)
            us.drop(day(3))
            for times, amount in enumerate(["10.00", "12.00"], 1):
                eu.drop(day(2), amounts=[amount])
                eventually(lambda times=times: built(times), 200)
                eventually(lambda: all(run.is_finished for run in instance.get_runs()))
                with duckdb.connect(shop / "shop.duckdb", read_only=True) as tables:
                    rows = tables.sql("select day::text, revenue::text from revenue").fetchall()
                assert rows == [("2026-03-02", amount)]
            assert all(run.is_success for run in instance.get_runs())
            for name, days in ("eu", {"2026-03-02"}), ("us", {"2026-03-03"}):
                key = dg.AssetKey([name, "orders", "ozet"])
                assert instance.get_materialized_partitions(key) == days
    finally:
        kill(family(process))
        process.wait()
