from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from inbox_assets.config.columns import Column
from inbox_assets.config.feed import parse_feed
from inbox_assets.errors import ConfigError
from inbox_assets.values.problems import Problem
from tests.support.values import Bad, batch_of, read, typer_for


def test_bounds_are_inclusive_and_a_missing_value_passes_them():
    values = read(["-0,01", "0", "9,5", "9,51", ""], "decimal", min="0", max="9.5")
    assert values == [Bad("below_min"), 0, Decimal("9.5"), Bad("above_max"), None]


def test_a_timestamps_bound_is_in_the_feeds_zone():
    cells = ["2025-12-31 20:59Z", "2025-12-31 21:00Z"]
    early, on_time = read(cells, "timestamp", min="2026-01-01", timezone="Europe/Istanbul")
    assert (early, on_time.hour) == (Bad("below_min"), 21)


def test_allowed_values_are_compared_as_values():
    no = Bad("not_allowed")
    assert read(["8,0", "9", ""], "decimal", allowed=["8", "18"]) == [8, no, None]
    assert read([" Muş", "muş"], "text", allowed=["Mus\u0327"]) == ["Muş", no]
    assert read(["31.12.2026"], "date", allowed=["2026-12-31"]) == [date(2026, 12, 31)]


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"\d{3}|x", "123", "1234"),
        (r"\w+", "Çağrı", "a b"),
        (r"(?!00)\d+", "10", "001"),
        (r"(?i)tr\d{,2}", "TR1", "TR123"),
        (r"^a$", "a", "a\nb"),
    ],
)
def test_a_pattern_must_match_the_whole_cell(pattern, good, bad):
    assert read([good, bad, ""], "text", pattern=pattern) == [good, Bad("pattern_mismatch"), None]


def test_each_bad_cell_is_reported_once_in_order_of_rows():
    typer = typer_for(
        {"name": "id", "type": "integer", "required": True, "min": "1"},
        {"name": "city", "required": True},
        {"name": "coupon", "required": True, "may_be_absent": True},
    )
    typed = typer.type(batch_of(id=["1", "secret", ""], city=[" ", "Muş", "Van"]))
    assert [(b["row"], b["column_name"], b["code"]) for b in typed.bad.to_pylist()] == [
        (0, "city", "required"),
        (1, "id", "not_a_number"),
        (2, "id", "required"),
    ]
    assert "secret" not in str(typed.bad.to_pylist())
    assert typed.columns["coupon"].to_pylist() == [None] * 3


def test_a_batch_without_rows_gives_empty_columns():
    typed = typer_for({"name": "id", "type": "integer", "required": True}).type(batch_of(id=[]))
    assert (len(typed.columns["id"]), typed.bad) == (0, None)


@pytest.mark.parametrize("problem", Problem)
def test_every_message_says_what_to_do(problem):
    text = problem.message(Column(name="amount"), "feeds/orders.yaml", "UTC")
    assert "feeds/orders.yaml" in text or "Ask the sender" in text


@pytest.mark.parametrize(
    ("type", "key", "says"),
    [
        ("integer", "min: 1.5", "write it like 1234"),
        ("decimal", "max: 0.005", "`scale`"),
        ("decimal", "max: NaN", "is no decimal"),
        ("date", "min: 31.12.2026", "2026-12-31"),
        ("integer", "allowed: [1, two]", '"two"'),
        ("integer", "min: 5\n    max: 4", "more than `max`"),
        ("text", "min: 0", "set `type`"),
        ("text", "scale: 2", "set `type` to decimal"),
        ("integer", "formats: '%Y'", "date or time or timestamp"),
        ("date", "formats: DD.MM.YYYY", "%d.%m.%Y"),
        ("date", "formats: '%d.%M.%Y'", "%m is the month"),
        ("date", "formats: '%d.%m.%Q'", "%Q"),
        ("timestamp", "formats: '%F %I:%M'", "without %p"),
        ("timestamp", "formats: '%F %H:%m'", "month twice"),
        ("decimal", "thousands: ','\n    decimal: ','", "must differ"),
        ("decimal", "unit: '-'", "part of the number"),
        ("boolean", "false_values: J\n    true_values: j", "`true_values` too"),
    ],
)
def test_a_key_that_cannot_work_is_an_error_with_its_line(type, key, says):
    text = f"start: 2026-03-01\ncolumns:\n  - name: a\n    type: {type}\n    {key}\n"
    with pytest.raises(ConfigError, match=r"feeds/orders\.yaml, line 5") as error:
        parse_feed(text, "orders", Path())
    assert says in str(error.value)
