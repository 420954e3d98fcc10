"""Write the demo's feed files and models, and deliver its files."""

from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from inbox_assets.demo.partner import supplier
from inbox_assets.demo.samples import DAYS, samples
from inbox_assets.home.inbox import Inbox
from inbox_assets.home.paths import Home

_FILES = Path(__file__).with_name("files")


def describe(home: Home, now: datetime) -> date:
    """Returns the demo's today."""
    today = now.astimezone(ZoneInfo("Europe/Istanbul")).date()
    with supplier(home) as port:
        words = {"{start}": str(today - timedelta(days=DAYS)), "{port}": str(port)}
    for path in filter(Path.is_file, _FILES.rglob("*")):
        text, target = path.read_text("utf-8"), home.root / path.relative_to(_FILES)
        for word, value in words.items():
            text = text.replace(word, value)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text, "utf-8")
    with Inbox(home) as inbox, inbox.ledger.change(now) as changes:
        # As if the feed had been watched all along, so that the missing branch is late.
        changes.count("orders", set={"expected_since": (now - timedelta(days=DAYS)).timestamp()})
    return today


def deliver(home: Home, today: date, *, later: bool) -> None:
    for sample in samples(today):
        if sample.later == later:
            remote = sample.feed == "stock"
            folder = home.demo / "files" / "out" if remote else home.folder(sample.feed, "gelen")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / sample.name).write_bytes(sample.content)
