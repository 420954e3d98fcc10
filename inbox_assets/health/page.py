"""Self-contained HTML pages, for people who do not use Dagster."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from html import escape
from typing import Any

from inbox_assets.health.problem import TITLES
from inbox_assets.health.survey import Survey
from inbox_assets.pages import html_page

MARKS = {
    "loaded": ("■", "loaded"),
    "partial": ("◧", "parts missing"),
    "late": ("L", "late"),
    "quarantined": ("Q", "quarantined"),
    "due": ("○", "expected"),
    "not_due": ("–", "not due"),
    "none": ("·", "no file"),
}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 70rem; margin: 2rem auto;
  padding: 0 1rem }
h1 { font-size: 1.4rem; margin-bottom: 0 } h2 { font-size: 1.1rem; margin: 1.8rem 0 .4rem }
small, thead { color: #5a6575 } div { overflow-x: auto } table { border-collapse: collapse }
th { text-align: left } th, td { padding: .3rem .7rem .3rem 0; vertical-align: top }
.list { width: 100% } .list td { border-top: 1px solid #d8dde5; overflow-wrap: anywhere }
.list td:not(:last-child) { min-width: 7rem }
.calendar { border-collapse: separate; border-spacing: 2px }
.calendar td, .calendar thead th { padding: 0; min-width: 1.5rem;
  text-align: center; font-size: .8rem }
.calendar td, .key { border-radius: 3px; line-height: 1.6rem } .key { padding: .15rem .45rem }
.loaded { background: #cdeccf; color: #1d6b2b }
.partial { background: #fdf0c2; color: #7a5a00 }
.late { background: #f59e0b; color: #1c2430 }
.quarantined { background: #c62828; color: #fff }
.due { background: #e1ecfb } .not_due, .none { background: #f1f3f6; color: #5a6575 }
"""


def status_page(survey: Survey, days: Sequence[date], now: datetime) -> str:
    grave = sum(problem.severity == "error" for problem in survey.problems)
    headline = f"Problems that need a person: {grave}" if grave else "All is well"
    head = "".join(f'<th title="{day}">{day.day}</th>' for day in days)
    body = [
        f"<h1>{headline}</h1><small>As of {now:%Y-%m-%d %H:%M %Z}</small>",
        f"<h2>{days[0]} to {days[-1]}</h2>",
        f'<div><table class="calendar"><thead><tr><th></th>{head}</tr></thead>',
    ]
    for name, health in survey.feeds.items():
        cells = "".join(
            f'<td class="{state}" title="{day}: {MARKS[state][1]}">{MARKS[state][0]}</td>'
            for day, state in health.calendar(days[0], days[-1], now).items()
        )
        body.append(f"<tr><th>{escape(name)}</th>{cells}</tr>")
    key = " ".join(
        f'<span class="key {state}">{mark}</span> {word} &nbsp;'
        for state, (mark, word) in MARKS.items()
    )
    body.append(f"</table></div><p><small>{key}</small></p>")
    for title, severity in (("Needs a person", "error"), ("Good to know", "warn")):
        if own := [problem for problem in survey.problems if problem.severity == severity]:
            rows = [
                (
                    p.feed,
                    p.day or "",
                    TITLES[p.kind],
                    f"{p.file}: {p.message}" if p.file else p.message,
                )
                for p in own
            ]
            body += [f"<h2>{title}</h2>", *_table(("Feed", "Day", "What", "Why"), rows)]
    return html_page("Feeds", _STYLE, body)


def inventory_page(feeds: Sequence[dict[str, Any]], now: datetime) -> str:
    body = [f"<h1>Inventory of processed data</h1><small>As of {now:%Y-%m-%d %H:%M %Z}</small>"]
    for feed in feeds:
        facts = {
            "Purpose": feed["description"] or "not described",
            "Source": feed["source"],
            "Personal columns": ", ".join(feed["personal_columns"]) or "none declared",
            "Erasures": ", ".join(f"{e['at'][:10]} by {e['by']}" for e in feed["erasures"])
            or "none",
        }
        lines = "<br>".join(f"<b>{name}:</b> {escape(text)}" for name, text in facts.items())
        body += [f"<h2>{escape(feed['feed'])}</h2><p>{lines}</p>"]
        body += _table(
            ("Place", "Holds", "Retention"), (place.values() for place in feed["storage"])
        )
    return html_page("Inventory", _STYLE, body)


def _table(names: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    head = "".join(f"<th>{name}</th>" for name in names)
    yield f'<table class="list"><thead><tr>{head}</tr></thead>'
    for row in rows:
        yield f"<tr>{''.join(f'<td>{escape(str(value))}</td>' for value in row)}</tr>"
    yield "</table>"
