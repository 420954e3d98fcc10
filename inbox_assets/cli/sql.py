"""`sql`: one query on the warehouse."""

from collections import Counter
from typing import Any

import click

from inbox_assets.cli.output import show_table, to_json
from inbox_assets.cli.session import session
from inbox_assets.errors import ConfigError
from inbox_assets.home.paths import Home


@click.command()
@click.argument("query")
@click.option("--json", "as_json", is_flag=True, help="Print one array of objects.")
@click.pass_obj
def sql(home: Home, query: str, as_json: bool) -> None:
    """Query the warehouse. Times are shown in UTC."""
    import duckdb

    from inbox_assets.home.project import prepared_errors
    from inbox_assets.warehouse.sql import connect

    if prepared_errors(home, home.stamp()) is None:
        with session(home):
            pass
    try:
        with connect(home.warehouse) as warehouse:
            result = warehouse.execute("set TimeZone = 'UTC'").execute(query)
            names = _distinct([column[0] for column in result.description or ()])
            if as_json:
                _stream(names, result)
            elif names:
                show_table(names, result.fetchall())
    except duckdb.Error as error:
        raise ConfigError(str(error)) from None


def _distinct(names: list[str]) -> list[str]:
    """An object cannot hold two columns of one name, and neither may get lost."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name}:{seen[name]}")
    return distinct


def _stream(names: list[str], result: Any) -> None:
    opening = b"["
    while names and (rows := result.fetchmany(10_000)):
        click.echo(
            opening + to_json([dict(zip(names, row, strict=True)) for row in rows])[1:-1], nl=False
        )
        opening = b", "
    click.echo(b"[]" if opening == b"[" else b"]")
