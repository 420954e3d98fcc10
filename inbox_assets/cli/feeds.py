"""The commands for a feed as a whole: `rename` and `retire`."""

import click

from inbox_assets.cli.output import say
from inbox_assets.cli.session import one_pass, session
from inbox_assets.home.paths import Home


@click.command()
@click.argument("old")
@click.argument("new")
@click.pass_obj
def rename(home: Home, old: str, new: str) -> None:
    """Give a feed another name, with its history and its erasures."""
    from inbox_assets.corrections import renaming

    with session(home) as (inbox, project):
        own = project.feeds.get(old)
        by_default = {home.folder(old, "gelen")} if own and not own.source.path else set()
        renaming.rename(inbox, old, new, project.folders - by_default)
    with one_pass(home) as work:
        work.tell_dagster(feed := work.project.feed(new))
    say(f"{old} is {new} now, and its tables are {new}.temiz and so on.")
    if feed.source.type == "folder" and not feed.source.path:
        say(
            f"Its inbox is data/{new}/gelen. If senders stay with the old one, set `source.path: "
            f"data/{old}/gelen` in {feed.file.label}."
        )


@click.command()
@click.argument("feed")
@click.pass_obj
def retire(home: Home, feed: str) -> None:
    """End a feed, and keep its tables, its history and its erasures."""
    from inbox_assets.corrections import renaming

    with session(home) as (inbox, _):
        renaming.retire(inbox, feed)
        kept = inbox.relative(home.retired(feed))
    say(f"{feed} is retired. To bring it back, rename {kept} to feeds/{feed}.yaml.")
