"""`signs`, `map` and `is`."""

from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.advice import told
from tests.support.home import ORDERS
from tests.support.values import Bad, read

SIGNS = {"minus": ["DR", "B", "Borç"], "plus": ["CR", "A"]}
ID, CUSTOMER, AMOUNT = ORDERS["columns"]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((cell, "-4.00") for cell in ("4.00 DR", "DR 4.00", "4.00dr", "4.00 (Dr)", "[DR] 4.00")),
        *((cell, "-4.00") for cell in ("4.00 Dr.", "Dr. 4.00", "4.00 TL B", "4.00 BORÇ", "-4.00")),
        *((cell, "4.00") for cell in ("4.00 CR", "+4.00 CR", "4.00", "A 4.00 TL", "4.00 BAM")),
        ("1.500,00 B", "-1500.00"),
        *((cell, Bad("two_signs")) for cell in ("-4.00 DR", "(4.00) CR", "+4.00 DR", "4.00- A")),
        *((cell, Bad("unknown_unit")) for cell in ("4.00 DR CR", "4.00 DRM", "Dr.40", "4.00 D")),
        ("DR", Bad("not_a_number")),
    ],
)
def test_a_word_gives_a_number_its_sign(cell, value):
    wanted = value if isinstance(value, Bad) else Decimal(value)
    assert read([cell], "decimal", signs=SIGNS, unit=["TL", "BAM"]) == [wanted]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 10**12),
            st.sampled_from([*SIGNS["minus"], *SIGNS["plus"]]),
            st.sampled_from(["{n} {w}", "{w} {n}", "{n}{w}", "{n} ({w})", "({w}){n}"]),
        ),
        min_size=1,
    ),
    st.sampled_from(["integer", "decimal", "float"]),
)
def test_any_signed_number_reads_as_itself(numbers, type):
    cells = [form.format(n=number, w=word) for number, word, form in numbers]
    wanted = [-number if word in SIGNS["minus"] else number for number, word, _ in numbers]
    assert read(cells, type, signs=SIGNS) == wanted


@pytest.mark.parametrize("cells", [("4.00 DR", "900.00 CR"), ("4.00 B", "900.00 A")])
def test_debit_and_credit_are_advised_to_be_signs_and_warn_as_units(home, cells):
    minus, plus = (cell.split()[1] for cell in cells)
    home.deliver(amounts=cells)
    assert "`signs`" in home.reason() and "`unit`" not in home.reason()
    home.feed(columns=[ID, CUSTOMER, AMOUNT | {"unit": [minus, plus]}])
    home.replay()
    assert home.amounts() == ["4.00", "900.00"]
    assert "Move it to `signs`" in told(home, "warn")
    home.feed(columns=[ID, CUSTOMER, AMOUNT | {"signs": {"minus": minus, "plus": plus}}])
    home.backfill()
    assert (home.amounts(), told(home, "warn")) == (["-4.00", "900.00"], "")


def test_a_map_knows_only_its_own_texts():
    pairs = {"A": "active", "-": "", "Ç": "gone"}
    cells = ["A", " A ", "-", "", "a", "active", "C\u0327"]
    unknown = Bad("not_mapped")
    assert read(cells, "text", map=pairs) == ["active"] * 2 + [None] * 2 + [unknown] * 2 + ["gone"]
    assert read(["-", "x"], "text", map=pairs, required=True) == [Bad("required"), unknown]


def test_a_mapped_value_is_written_plainly_whatever_the_locale():
    assert read(["K"], "decimal", map={"K": "1.500"}, scale=3, decimal=",") == [Decimal("1.5")]
    assert read(["Q1"], "date", map={"Q1": "2026-03-01"}, formats=["%d.%m.%y"]) == [
        date(2026, 3, 1)
    ]
    assert read(["E"], "boolean", map={"E": "true"}, true_values=["ja"]) == [True]


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("iban", "TR33 0006 1005 1978 6457 8413 26", "TR34 0006 1005 1978 6457 8413 26"),
        ("ean", "4006381333931", "4006381333932"),
        ("tr.tckimlik", "10000000146", "10000000147"),
        ("tr.vkn", "4540536920", "٤"),
    ],
)
def test_a_check_digit_is_checked(name, good, bad):
    assert read([good, bad, ""], "text", **{"is": name}) == [good, Bad("not_valid"), None]
