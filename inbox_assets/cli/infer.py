"""`infer` drafts a feed file, and `schema` exports one as a Frictionless Table Schema."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from inbox_assets.cli.bars import Bars
from inbox_assets.cli.output import PATH
from inbox_assets.errors import BadFile, ConfigError
from inbox_assets.home.paths import Home
from inbox_assets.words import printable


@click.command()
@click.argument("samples", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option("--feed", metavar="NAME", help="Write the draft as feeds/NAME.yaml.")
@click.option("--locale", help="The sender's locale, such as tr_TR.")
@click.pass_obj
def infer(home: Home, samples: tuple[Path, ...], feed: str | None, locale: str | None) -> None:
    """Draft a feed file from samples, or from a Table Schema."""
    from zoneinfo import ZoneInfo

    from inbox_assets.clock import Clock
    from inbox_assets.drafting import table_schema

    target = None if feed is None else _new_feed_file(home, feed)
    settings, locale, paths = home.settings(), locale and _locale(locale), _files(samples)
    today = Clock().now().astimezone(ZoneInfo(settings.timezone)).date()
    if any(map(table_schema.is_table_schema, paths)):
        if len(paths) > 1:
            raise ConfigError("Give one Table Schema alone, or only samples.")
        draft = table_schema.draft_from(paths[0], today)
        draft.locale = locale
    else:
        from inbox_assets.drafting.infer import infer as from_samples

        try:
            with closing(Bars()) as bars:
                draft = from_samples(
                    paths, settings=settings, locale=locale, today=today, progress=bars
                )
        except BadFile as error:
            click.echo(str(error), err=True)
            sys.exit(1)
    if target is None:
        click.echo(draft.text.encode(), nl=False)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.write(draft.text)
    inbox = home.folder(target.stem, "gelen")
    inbox.mkdir(parents=True, exist_ok=True)
    click.echo(f"Wrote {target}")
    for note in draft.all_notes:
        click.echo(f"Check: {printable(note)}", err=True)
    click.echo(f"Next, put files in {inbox} and run: inbox-assets run {feed}", err=True)


@click.command()
@click.argument("feed", required=False)
@click.option("--table", default="", metavar="NAME", help="Which one, in a feed of several tables.")
@click.option("--dbt", is_flag=True, help="A dbt sources.yml instead. With no FEED, of all.")
@click.option("--prefix", help="With --dbt: the home's prefix in your Dagster project.")
@click.pass_obj
def schema(home: Home, feed: str | None, table: str, dbt: bool, prefix: str | None) -> None:
    """Print a feed's columns as a Frictionless Table Schema, or for dbt."""
    from inbox_assets.drafting.table_schema import schema_of

    if dbt:
        click.echo(_for_dbt(home, feed, prefix or home.prefix).encode(), nl=False)
        return
    if not feed:
        raise click.UsageError("Name a feed, or add --dbt.")
    found = home.feed(feed)
    if not table and len(found.tables) == 1:
        table = next(iter(found.tables))
    if table not in found.tables:
        names = ", ".join(found.tables)
        advice = f"Name one with --table: {names}." if names else "Leave out --table."
        raise ConfigError(f'The feed "{feed}" has {"several tables" if names else "one"}. {advice}')
    click.echo(json.dumps(schema_of(found, table), indent=2, ensure_ascii=False).encode())


def _for_dbt(home: Home, name: str | None, prefix: str) -> str:
    from inbox_assets.drafting.dbt_sources import sources
    from inbox_assets.home.project import Project

    if name:
        return sources([home.feed(name)], [], prefix)
    project = Project.read(home)
    models = list(project.models.values())
    if project.errors or not project.feeds:
        raise ConfigError("\n".join(project.errors.values()) or home.how_to_start())
    return sources(project.feeds.values(), models, prefix)


def _new_feed_file(home: Home, name: str) -> Path:
    from inbox_assets.config.feed import check_name

    try:
        check_name(name, "--feed")
    except ConfigError as error:
        raise ConfigError(str(error).replace("Rename the file", "Choose another")) from None
    for known, paths in home.feed_files().items():
        if known.lower() == name.lower():
            raise ConfigError(
                f"feeds/{paths[0].name} exists, and is left as it is. Choose another name, or "
                "leave out --feed to print the draft."
            )
    return home.root / "feeds" / f"{name}.yaml"


def _locale(text: str) -> str | None:
    from pydantic import ValidationError

    from inbox_assets.config.settings import Settings

    try:
        return Settings(locale=text).locale
    except ValidationError:
        raise ConfigError(f'--locale: "{text}" is not a locale; write it like tr_TR.') from None


def _files(samples: Sequence[Path]) -> list[Path]:
    """A folder stands for the files in it."""
    paths = []
    for sample in samples:
        inside = sorted(sample.glob("[!.~]*")) if sample.is_dir() else [sample]
        paths += [path for path in inside if path.is_file()]
    if not paths:
        raise ConfigError(f"{samples[0]} holds no files. Name one or more sample files.")
    return list(dict.fromkeys(paths))
