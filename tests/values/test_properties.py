import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.values import Bad, read

MARKS = st.sampled_from([(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u00a0")])
NEGATIVES = st.sampled_from(["-{}", "{}-", "({})", "−{}"])
BATCH_SIZES = st.sampled_from([1, 3, 100])


@given(st.data(), MARKS, NEGATIVES, st.integers(0, 9), st.booleans(), BATCH_SIZES)
def test_decimals_read_back_exactly(data, marks, negative, scale, declared, batch_size):
    limit = 10 ** (18 if scale <= 4 else 38) - 1
    sizes = st.integers(-limit, limit) | st.integers(-(10**6), 10**6)
    values = [Decimal(f"{size}e-{scale}") for size in data.draw(st.lists(sizes, min_size=1))]
    spelled = [f"{v.copy_abs():,f}".translate({46: marks[0], 44: marks[1]}) for v in values]
    cells = [negative.format(s) if v < 0 else s for v, s in zip(values, spelled, strict=True)]
    keys = {"decimal": marks[0]} if declared else {"locale": "tr" if marks[0] == "," else "en"}
    assert read(cells, "decimal", scale=scale, batch_size=batch_size, **keys) == values
    unaided = read(cells, "decimal", scale=scale, batch_size=batch_size)
    assert all(got in (v, Bad("ambiguous_number")) for got, v in zip(unaided, values, strict=True))


@given(st.lists(st.integers(-(2**65), 2**65), min_size=1), BATCH_SIZES)
def test_integers_read_back_or_are_out_of_range(values, batch_size):
    expected = [v if -(2**63) <= v < 2**63 else Bad("out_of_range") for v in values]
    assert read([str(v) for v in values], "integer", batch_size=batch_size) == expected


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(["{!r}", "{:.6f}", "{:.17E}"]),
    st.sampled_from(".,"),
)
def test_floats_are_the_nearest_to_what_is_written(values, form, mark):
    cells = [form.format(value) for value in values]
    got = read([cell.replace(".", mark) for cell in cells], "float", decimal=mark)
    assert got == [float(cell) for cell in cells]


FORMS = [
    "%Y-%m-%dT%H:%M:%S.%f",
    "%d.%m.%Y %H:%M:%S,%f",
    "%m/%d/%Y %I:%M:%S.%f %p",
    "%a, %d %b %Y %H:%M:%S.%f",
    "%B %d, %Y %H:%M:%S.%f",
]
NEAR_CHANGES = st.builds(
    lambda day, seconds: day + timedelta(seconds=seconds),
    st.sampled_from([datetime(2026, 3, 29), datetime(2026, 10, 25), datetime(2026, 10, 4)]),
    st.integers(0, 4 * 3600),
)


@given(
    st.lists(st.datetimes(datetime(1000, 1, 2), datetime(9999, 12, 30)) | NEAR_CHANGES, min_size=1),
    st.sampled_from(FORMS),
    st.sampled_from(["UTC", "Europe/Berlin", "Europe/Istanbul", "Australia/Lord_Howe"]),
    st.booleans(),
    st.booleans(),
)
def test_timestamps_read_back_as_the_zone_database_says(moments, form, zone, declared, padded):
    cells = [moment.strftime(form) for moment in moments]
    if not padded:
        cells = [re.sub(r"(^|[/ ])0(\d\D)", r"\1\2", cell) for cell in cells]
    keys = {"formats": [form]} if declared else {"locale": "en_US" if "/" in form else "en_GB"}
    values = read(cells, "timestamp", timezone=zone, batch_size=5, **keys)
    for moment, value in zip(moments, values, strict=True):
        first, second = (moment.replace(tzinfo=ZoneInfo(zone), fold=fold) for fold in (0, 1))
        if first.utcoffset() == second.utcoffset():
            assert value == first.astimezone(UTC)
        else:
            assert value in (Bad("skipped_time"), Bad("repeated_time"))


JUNK = st.lists(
    st.none()
    | st.text("0019.,-+eE() '", max_size=8)
    | st.text("0123/.-: TZ", max_size=20)
    | st.text(),
    min_size=1,
)


@settings(max_examples=200)
@given(JUNK, st.sampled_from(["integer", "decimal", "float"]))
def test_junk_that_is_accepted_as_a_number_is_that_number(cells, type):
    values = read(cells, type, decimal=".", thousands="")
    for cell, value in zip(cells, values, strict=True):
        if value is not None and not isinstance(value, Bad):
            size = Decimal(cell.strip().strip("()+-− "))
            negative = cell.strip()[0] in "(-−" or cell.strip()[-1] in "-−"
            expected = -size if negative else size
            assert value == (float(expected) if type == "float" else expected)


@given(JUNK, st.sampled_from(["text", "decimal", "float", "boolean", "date", "time", "timestamp"]))
def test_junk_never_crashes_and_batches_never_change_the_result(cells, type):
    keys = {"locale": "tr_TR", "timezone": "Europe/Istanbul"}
    assert read(cells, type, **keys) == read(cells, type, batch_size=1, **keys)


@given(
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 14), st.integers(0, 33)), min_size=1)
)
def test_only_days_of_the_calendar_are_dates(triples):
    def expected(year, month, day):
        try:
            return datetime(year, month, day).date()
        except ValueError:
            return Bad("no_such_date")

    cells = [f"{year:04}-{month:02}-{day:02}" for year, month, day in triples]
    assert read(cells, "date", batch_size=2) == [expected(*triple) for triple in triples]
