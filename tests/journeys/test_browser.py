"""`serve`, and a real browser."""

import signal
import urllib.request
from datetime import UTC, datetime, timedelta

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from inbox_assets.orchestration.names import FEED_TAG
from tests.support import dagster_view as ui
from tests.support.served import eventually, served

OFFLINE = ["--disable-background-networking", "--disable-component-update"]
BACKFILLS = "{partitionBackfillsOrError {... on PartitionBackfills {results {id}}}}"


@pytest.fixture
def browser(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)
        context = browser.new_context(viewport={"width": 1280, "height": 900})
        context.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        yield context
        browser.close()


def days_ago(back):
    return datetime.now(UTC).date() - timedelta(days=back)


def name(day):
    return f"orders_izmir_{day:%Y%m%d}.csv"


def seen(page, text):
    return page.get_by_text(text).locator("visible=true").first


@pytest.mark.timeout(600)
def test_each_outcome_of_a_backfill_is_the_same_on_the_open_page_and_after_a_reload(home, browser):
    """Of the three past days, the middle one has no file. Today's has not come."""
    outcomes = {"orders": "Succeeded", "held": "Failed", "late": "Failed", "edited": "Failed"}
    for feed in outcomes:
        home.feed(
            feed, start=str(days_ago(3)), expect={"days_after": 1} if feed == "late" else None
        )
        home.drop(name(days_ago(3)), feed=feed)
        home.drop(name(days_ago(1)), feed=feed, amounts=["x" if feed == "held" else "1.00"])
    home.cli("run", code=1)
    home.feed("edited", start=str(days_ago(3)), gates={"rows": {"min": 2}})
    home.feed("late", start=str(days_ago(3)), expect={"by": "00:01", "days_after": 1})

    def shows(page, outcome):
        status = page.get_by_text("Status", exact=True).first.locator("..")
        expect(status).to_contain_text(outcome, timeout=200_000)
        expect(seen(page, "/ ozet")).to_be_visible()
        return page.inner_text("body").partition("Asset name")[2].split()

    with served(home) as server:
        pages = {}
        for feed in outcomes:
            pages[feed] = page = browser.new_page()
            page.goto(f"{server.url}/locations/inbox_assets/asset-groups/{feed}")
            page.get_by_role("button", name="Materialize all").click()
            page.get_by_role("button", name="All", exact=True).click()
            page.get_by_role("button", name="Launch backfill").click()
            expect(seen(page, "Created backfill")).to_be_visible()
            latest = server.graphql(BACKFILLS)["partitionBackfillsOrError"]["results"][0]
            page.goto(f"{server.url}/runs/b/{latest['id']}")
        left_open = {feed: shows(page, outcomes[feed]) for feed, page in pages.items()}
        eventually(lambda: str(days_ago(0)) not in ui.materialized(home, "orders", "ozet"))
        for feed, page in pages.items():
            page.reload()
            assert shows(page, outcomes[feed]) == left_open[feed] != []
        assert ui.materialized(home, "orders", "ozet") == [str(days_ago(n)) for n in (3, 2, 1)]
        (run,) = [r for r in ui.runs(home) if r.is_failure and r.tags[FEED_TAG] == "late"]
        page.goto(f"{server.url}/runs/{run.run_id}")
        expect(seen(page, f"late, {days_ago(2)} stays unfilled. Not loaded")).to_be_visible()


@pytest.mark.timeout(420)
def test_a_quarantined_file_is_found_from_the_lineage_and_settled_with_no_terminal(home, browser):
    good, bad, page = days_ago(3), days_ago(1), browser.new_page()
    home.feed(start=str(good))
    with served(home) as server:
        home.drop(name(bad), amounts=["1.00", "x"])
        eventually(lambda: home.states() == ["quarantined"])
        home.drop(name(good))
        eventually(lambda: home.states() == ["quarantined", "finished"])
        eventually(lambda: all(run.is_success for run in ui.runs(home)))
        eventually(lambda: (last := ui.last_check(home, "rejected")) and not last.passed)

        page.goto(f"{server.url}/assets/orders/temiz?view=partitions&partition={good}")
        expect(seen(page, "Materialized (1)")).to_be_visible()
        expect(seen(page, name(good))).to_be_visible()

        with urllib.request.urlopen(f"http://127.0.0.1:{server.metrics_port}/metrics") as reply:
            assert 'inbox_quarantined{feed="orders"} 1.0' in reply.read().decode()

        page.goto(f"{server.url}/locations/inbox_assets/asset-groups/orders")
        expect(seen(page, "3 / 4 Passed")).to_be_visible()
        seen(page, "1 / 2 Passed").click()
        seen(page, "nothing_held").click()
        expect(seen(page, "1 of 2 rows was rejected")).to_be_visible()
        page.goto(server.url + seen(page, "Accept…").get_attribute("href").removeprefix(server.url))
        page.locator(".CodeMirror-line", has_text="reason").click()
        page.keyboard.press("End")
        page.keyboard.press("ArrowLeft")
        page.keyboard.insert_text("Agreed by phone")
        page.get_by_role("button", name="Launch Run").click()
        expect(seen(page, "(delivery 1) is finished.")).to_be_visible()
        eventually(lambda: all(run.is_success for run in ui.runs(home)))
        page.goto(f"{server.url}/locations/inbox_assets/asset-groups/orders")
        expect(seen(page, "2 / 2 Passed")).to_be_visible()
        assert home.amounts() == ["10.00", "5.00", "1.00"]
        query = "select distinct actor from inbox.events where note like '%Agreed by phone%'"
        assert home.column(query) == ["dagster"]

        family = server.family()
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert [p for p in psutil.wait_procs(family, 10)[1] if p.status() != "zombie"] == []
