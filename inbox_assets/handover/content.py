"""A profile's contract for the content of its files."""

import json
from collections.abc import Callable
from pathlib import Path

from inbox_assets.config.feed import Feed, parse_feed
from inbox_assets.config.profile import Profile
from inbox_assets.config.yaml_file import read_text
from inbox_assets.errors import ConfigError
from inbox_assets.findings import Finding

Contract = Callable[[Path], list[Finding]]
"""What is wrong with a file. Warnings alone leave it valid."""


def load_contract(profile: Profile) -> Contract:
    keys = profile.keys
    if not keys.content_format or not keys.content_profile:
        key = "contentProfile" if keys.content_format else "contentFormat"
        raise ConfigError(f"{profile.path.name}: `{key}` is missing.")
    path = profile.path.absolute().parent / keys.content_profile
    if keys.content_format == "json":
        from inbox_assets.handover.json_content import json_contract

        return json_contract(path)

    from inbox_assets.corrections.dry_run import check_file

    feed = _feed(path)
    kind = "csv" if keys.content_format == "csv" else "fixed"
    if feed.format.type not in (None, kind):
        raise ConfigError(
            f"{profile.path.name}: `contentFormat` is {keys.content_format}, but {path.name} "
            f"describes {feed.format.type} files. Correct one of the two."
        )
    columns = [column for table in feed.tables.values() for column in table.columns]
    if kind == "fixed" and not all(column.width for column in columns):
        raise ConfigError(f"{path.name}: for fixed-width content, give every column a `width`.")
    feed = feed.model_copy(update={"format": feed.format.model_copy(update={"type": kind})})

    def check(file: Path) -> list[Finding]:
        report = check_file(feed, file)
        if report.status == "ERROR":
            raise ConfigError("\n".join(str(finding) for finding in report.findings))
        return list(report.findings)

    return check


def _feed(path: Path) -> Feed:
    text = read_text(path, str(path))
    if _is_table_schema(text):
        from inbox_assets.drafting.table_schema import feed_text_from

        text = feed_text_from(path)
    return parse_feed(text, "delivery", path.parent, label=path.name)


def _is_table_schema(text: str) -> bool:
    try:
        data = json.loads(text)
    except ValueError:
        return False
    return not (isinstance(data, dict) and "start" in data)
