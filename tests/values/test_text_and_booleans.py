import sys
import unicodedata

import pytest

from tests.support.values import Bad, read


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("00123", "00123"),
        ('="00123"', "00123"),
        ("=A1+1", "=A1+1"),
        ("NA", "NA"),
        ("null", "null"),
        ("None", "None"),
        ("", None),
        (" \t", None),
        ('=""', None),
        (None, None),
        ("\u00a0Muş\u3000", "Muş"),
        ("two\nlines ", "two\nlines"),
        ("I\u0307zmir", "İzmir"),
    ],
)
def test_text_is_trimmed_and_normalised_and_otherwise_left_alone(cell, value):
    assert read([cell], "text") == [value]
    assert read(["x"] * 5000 + [cell, "y"], "text")[-2:] == [value, "y"]


def test_no_character_escapes_normalisation():
    characters = [chr(code) for code in range(0x80, sys.maxunicode) if not 0xD800 <= code < 0xE000]
    changing = [c for c in characters if unicodedata.decomposition(c) or unicodedata.combining(c)]
    cells = [f"a{c}b" for c in changing] + ["\u1100\u1161", "\uac00\u11a8", "\u09c7\u09be"]
    assert read(cells, "text") == [unicodedata.normalize("NFC", cell) for cell in cells]


def test_the_format_names_more_missing_values_and_a_column_overrides_them():
    cells = ["NA", " - ", "5"]
    assert read(cells, "integer", format={"missing": ["NA", "-"]}) == [None, None, 5]
    assert read(cells, "text", format={"missing": ["NA", "-"]}, missing=["-"]) == ["NA", None, "5"]


def test_the_usual_words_for_true_and_false_need_no_key():
    cells = ["TRUE", "false", "Y", "no", "1", "0", "", "2", "evet"]
    bad = Bad("not_a_boolean")
    assert read(cells, "boolean") == [True, False, True, False, True, False, None, bad, bad]


def test_the_locale_adds_its_yes_and_no():
    cells = ["Evet", "HAYIR", "hayir", "DOĞRU", "YANLIŞ", "true"]
    assert read(cells, "boolean", locale="tr_TR") == [True, False, False, True, False, True]


def test_declared_words_replace_the_usual_ones_except_in_a_workbooks_own_booleans():
    words = {"true_values": ["+", "0"], "false_values": ["-"]}
    cells, native = ["+", "0", "-", "true", "true"], [False] * 4 + [True]
    assert read(cells, "boolean", native=native, **words) == [
        *(True, True, False),
        *(Bad("not_a_boolean"), True),
    ]
