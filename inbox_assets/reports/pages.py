"""Self-contained HTML pages, from the files in `templates`. Every value is escaped."""

from functools import cache

import jinja2


def page(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.html").render(values)


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("inbox_assets.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
