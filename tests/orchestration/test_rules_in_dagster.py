"""Rules are checks, and lookups and derived columns are in the lineage."""

import dagster as dg
import pytest

from inbox_assets import build_definitions
from tests.gates.test_lookups import KNOWN, describe, loaded, products
from tests.support import dagster_view as ui
from tests.support.home import day


def test_each_rule_is_a_check_by_day(home):
    rules = [{"name": "small", "sql": "amount < 10", "message": "Under ten"}]
    home.feed(rules=rules)
    home.drop(day(2), amounts=[1])
    home.drop(day(3), amounts=[1, 10])
    home.cli("run", code=1)
    assert ui.check_days(home, "small") == {2: "SUCCEEDED", 3: "FAILED"}
    assert "on line 3. Under ten." in " ".join(ui.last_check(home, "small").description.split())


@pytest.mark.parametrize("keys", [{"start": "2026-03-02"}, {"timezone": "Asia/Tokyo"}])
def test_the_lineage_shows_the_lookup_and_both_feeds_backfill_in_one_run(home, keys):
    describe(home, **keys)
    worth = {"name": "worth", "type": "decimal", "sql": "amount * order_id"}
    home.feed(rules=[KNOWN], derived=[worth])
    temiz = build_definitions(home.root).resolve_asset_graph().get(dg.AssetKey(["orders", "temiz"]))
    assert dg.AssetKey(["products", "temiz"]) in temiz.parent_keys
    sources = temiz.metadata["dagster/column_lineage"].deps_by_column["worth"]
    assert {each.column_name for each in sources} == {"amount", "order_id"}
    home.drop()
    assert ui.tick(home, "sensor_orders") == []
    products(home, 2, 1, 2)
    home.scan()
    layers = [f"{feed}/{x}" for feed in ("products", "orders") for x in ("ham", "temiz", "ozet")]
    assert ui.press(home, layers, "2026-03-02", "2026-03-02").success
    assert loaded(home) == [(2, [1, 2])]
