"""The manual agrees with the code."""

import re
import typing
from pathlib import Path

import pytest
from pydantic import BaseModel

from inbox_assets.cli import main
from inbox_assets.config.feed import _Head, parse_feed
from inbox_assets.config.settings import Settings
from inbox_assets.home.models import ModelKeys

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_every_whole_feed_file_in_it_is_valid(tmp_path):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", MANUAL)
    feeds = [
        parse_feed(text, "orders", tmp_path) for text in blocks if re.search("(?m)^start:", text)
    ]
    assert len(feeds) >= 3


def keys(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield from (field.alias or name, *keys(field.annotation))
    for inner in typing.get_args(annotation):
        yield from keys(inner)


def test_every_key_and_command_is_in_it():
    names = {*keys(_Head), *keys(Settings), *keys(ModelKeys), *main.commands}
    assert [name for name in names if not re.search(rf"\b{name}\b", MANUAL)] == []


def test_the_architecture_names_only_files_that_exist():
    root = Path(__file__).parents[2]
    text = (root / "docs/architecture.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`(\w+/[\w/.]*)`", text))
    assert len(named) > 40
    assert [
        n for n in named if not ((root / n).exists() or (root / "inbox_assets" / n).exists())
    ] == []
