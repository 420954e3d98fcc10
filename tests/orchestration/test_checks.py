"""Red shows on the lineage for as long as a person is needed, and says what to do."""

import dagster as dg
import pytest

from inbox_assets import build_definitions
from inbox_assets.orchestration.names import TASK_TAG
from tests.support import dagster_view as ui
from tests.support.home import IZMIR, day

GELEN = ("orders", "gelen")


def test_a_held_file_stays_red_while_good_ones_load_and_one_check_lists_them_all(loaded):
    loaded.drop(day(7), amounts=["7.00"])
    loaded.cli("run")
    held = ui.last_check(loaded, "nothing_held", GELEN)
    assert not held.passed
    for number, cause in (3, "not a number"), (5, "order_id"):
        (text,) = [t for t in held.description.split("**A delivery") if day(number) in t]
        assert f"2026-03-0{number}" in text and cause in text and "[Dismiss…](" in text
    latest = ui.last_check(loaded, "rejected")
    assert (latest.passed, latest.partition) == (False, "2026-03-03")
    for id in loaded.column("select delivery from inbox.files where state = 'quarantined'"):
        loaded.cli("dismiss", id)
    assert ui.last_check(loaded, "nothing_held", GELEN).passed
    assert ui.last_check(loaded, "rejected").passed


def test_the_red_does_not_wait_for_the_health_sensor_after_another_file_loads(loaded):
    loaded.drop(day(7), amounts=["7.00"])
    loaded.scan()
    ui.press(loaded, ["orders/temiz"], "2026-03-07", "2026-03-07", tags={TASK_TAG: "load"})
    assert "7.00" in loaded.amounts()
    assert ui.last_check(loaded, "nothing_held", GELEN).passed is False
    assert ui.last_check(loaded, "on_time", GELEN).passed


def test_a_quarantined_part_that_is_past_its_deadline_is_one_problem(home, set_clock):
    home.feed(start="2026-03-20", expect={"by": "08:00", "parts": ["izmir", "ankara"]})
    home.drop(day(20, "ankara"), first_id=10)
    home.drop(day(20), amounts=["x"])
    home.cli("run", code=1)
    assert [(p.kind, p.file) for p in home.problems()] == [("quarantined", day(20))]
    assert ui.last_check(home, "on_time", GELEN).passed


def test_many_bad_lines_are_counted_by_kind_and_all_in_view(home):
    rows = "".join(f"{n},c,x\n" for n in range(11)) + ",c,1\n" * 3
    home.drop(IZMIR, "order_id,customer,amount\n" + rows)
    home.cli("run", code=1)
    for check in ui.last_check(home, "rejected"), ui.last_check(home, "nothing_held", GELEN):
        shown = [line for line in check.description.splitlines() if line.startswith("    ")]
        text = " ".join(" ".join(shown).split())
        assert "14 of 14 rows" in text and "11 rows, lines 2, 3, 4" in text
        assert "3 rows, lines 13, 14, 15" in text and text.count("not a number") == 1
        assert max(map(len, shown)) <= 72


@pytest.mark.parametrize("partition", [None, "2026-03-02", "2026-03-04"])
def test_execute_all_on_the_checks_tab_gives_their_true_results(home, partition):
    home.drop()
    home.cli("run")
    definitions = build_definitions(home.root)
    job = definitions.resolve_implicit_global_asset_job_def().get_subset(
        asset_selection=set(),
        asset_check_selection=set(definitions.resolve_asset_graph().asset_check_keys),
    )
    with ui.instance_of(home) as instance:
        result = job.execute_in_process(instance=instance, partition_key=partition)
    assert {check.passed for check in result.get_asset_check_evaluations()} == {True}
    ui.tick(home)
    assert ui.check_days(home, "rejected") == {2: "SUCCEEDED"}
    assert ui.last_check(home, "on_time", GELEN).passed


def test_a_typo_in_a_feed_file_turns_the_model_that_reads_it_red(home):
    home.write("models/total.sql", "select count(*) as n from orders.temiz where _day = $day")
    home.drop()
    home.cli("run")
    assert ui.last_check(home, "on_time", ("models", "total")).passed
    home.feed(colums=[])
    ui.tick(home)
    dg.Definitions.validate_loadable(build_definitions(home.root))
    assert "colums" in ui.last_check(home, "on_time", GELEN).description
    model = ui.last_check(home, "on_time", ("models", "total"))
    assert not model.passed and "orders" in model.description
