import re
from datetime import date, datetime

import pytest

from inbox_assets.drafting.file_names import draft_naming

TODAY = date(2026, 6, 1)


def numbered(*names):
    return {name: f"id,qty\n{id},5\n" for id, name in enumerate(names, 1)}


@pytest.mark.parametrize(
    ("names", "later", "day", "part"),
    [
        (["a_20260302.csv"], "A_20260415.CSV", "04-15", None),
        (["a 13-03-2026.csv"], "a 01-04-2026.csv", "04-01", None),
        (["03-13-2026.csv"], "04-01-2026.csv", "04-01", None),
        (["a_01.03.2026.csv", "a_01.04.2026.csv"], "a_01.05.2026.csv", "05-01", None),
        (["a_02Mar2026.csv"], "a_15Apr2026.csv", "04-15", None),
        (["a_20260302101500.csv"], "a_20260415090000.csv", "04-15", None),
        (["a (x)_2026-03.csv"], "a (x)_2026-04.csv", "04-01", None),
        (["izmir_20260302.csv", "bursa_20260303.csv"], "van_20260415.csv", "04-15", "van"),
        (["a_20260302_1.csv", "a_20260302_2.csv"], "a_20260415_3.csv", "04-15", "3"),
    ],
)
def test_the_pattern_takes_a_later_name(names, later, day, part):
    files = draft_naming(names, None, TODAY).files
    groups = re.fullmatch(files["pattern"], later, re.IGNORECASE).groupdict()
    assert f"{datetime.strptime(groups['day'], files['day_format']):%Y-%m-%d}" == f"2026-{day}"
    assert groups.get("part") == part


@pytest.mark.parametrize(("locale", "form"), [("en_US", "%m-%d-%Y"), ("tr_TR", "%d-%m-%Y")])
def test_the_locale_settles_day_and_month(locale, form):
    assert draft_naming(["a_02-03-2026.csv"], locale, TODAY).files["day_format"] == form


def test_numbered_files_of_several_branches_all_add_up(user):
    user.adopt(numbered("bursa_20260302_1.csv", "izmir_20260302_1.csv", "izmir_20260302_2.csv"))
    assert user.rows("id") == [(1,), (2,), (3,)]


@pytest.mark.parametrize("first", ["a_20260302.csv", "a_20260302_v1.csv"])
def test_a_version_replaces(user, first):
    user.adopt(numbered(first, "a_20260302_v2.csv"))
    assert user.rows("id") == [(2,)]


@pytest.mark.parametrize(
    ("names", "note"),
    [
        (["a_20260302.csv", "a_20260302 (1).csv"], "quarantined until `on_second_file`"),
        (["a_20260302.csv", "a_20260302 (1).csv", "b_20260302.csv"], "replaces the earlier one"),
    ],
)
def test_the_note_on_a_second_copy_says_what_will_happen(names, note):
    assert note in draft_naming(names, None, TODAY).notes[-1]


def test_names_without_a_day_suggest_a_date_column(user):
    user.infer({"export.csv": "id,sold_on\n1,2026-03-02\n"})
    assert "`day_from: sold_on`" in user.said
