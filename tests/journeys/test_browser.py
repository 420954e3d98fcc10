"""`serve`, and a real browser."""

import re
import signal
import urllib.request
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import dagster_view as ui
from tests.support.served import eventually, served

OFFLINE = ["--disable-background-networking", "--disable-component-update"]
BACKFILLS = "{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}"


@pytest.fixture
def page(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1700, "height": 950})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page
        browser.close()


@pytest.mark.timeout(420)
def test_a_good_and_a_bad_file_then_the_backfill_button(home, page):
    good, bad = (datetime.now(UTC).date() - timedelta(days=back) for back in (3, 1))
    home.feed(start=str(good))
    with served(home) as server:
        home.drop(f"orders_izmir_{good:%Y%m%d}.csv")
        home.drop(f"orders_izmir_{bad:%Y%m%d}.csv", amounts=["1.00", "x"])
        eventually(lambda: home.states() == ["finished", "quarantined"])
        eventually(lambda: all(run.is_success for run in ui.runs(home)))

        page.goto(f"{server.url}/assets/orders/temiz?view=partitions&partition={good}")
        expect(page.get_by_text("Materialized (1)")).to_be_visible()
        expect(page.get_by_text(f"orders_izmir_{good:%Y%m%d}.csv")).to_be_visible()

        page.goto(f"{server.url}/assets/orders/ham?view=checks&checkDetail=rejected")
        page.get_by_text("Execution history").wait_for()
        page.get_by_role("tab", name="Partitions").last.click()
        expect(page.get_by_text("Failed (1)", exact=True)).to_be_visible()
        page.get_by_text(str(bad), exact=True).locator("visible=true").last.click()
        expect(page.get_by_text(re.compile(r"1 of 2 rows was rejected"))).to_be_visible()
        expect(page.get_by_text(re.compile("replay orders --failed"))).to_be_visible()

        page.goto(f"{server.url}/locations/inbox_assets/asset-groups/orders")
        for layer in ("gelen", "ham", "temiz", "ozet"):
            expect(
                page.get_by_text(layer, exact=True).locator("visible=true").first
            ).to_be_visible()
        expect(page.get_by_text("3 / 4 Passed")).to_be_visible()
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="All", exact=True).click()
        page.get_by_role("button", name="Launch backfill").click()
        done = {"partitionBackfillsOrError": {"results": [{"status": "COMPLETED_SUCCESS"}]}}
        eventually(lambda: server.graphql(BACKFILLS) == done, 240)
        page.goto(f"{server.url}/runs?view=backfills")
        expect(page.get_by_text("Success")).to_be_visible()
        assert home.amounts() == ["10.00", "5.00"]
        assert home.column("select count(*) from inbox.events where note = 'rebuilt'") == [1]
        assert ui.check_days(home, "rejected", start=str(good)) == {
            good.day: "SUCCEEDED",
            bad.day: "FAILED",
        }

        with urllib.request.urlopen(f"http://127.0.0.1:{server.metrics_port}/metrics") as reply:
            assert 'inbox_quarantined{feed="orders"} 1.0' in reply.read().decode()

        family = server.family()
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert [p for p in psutil.wait_procs(family, 10)[1] if p.status() != "zombie"] == []
