"""A manager reads what is late or held back today, whose it is, and since when."""

from tests.support.home import day
from tests.support.pages import words_of


def test_it_says_what_whose_and_since_when_with_today_first(home, set_clock, tmp_path):
    expect = {"by": "08:00", "parts": ["izmir", "ankara"]}
    home.feed(start="2026-03-20", expect=expect, owners="team:sales")
    home.deliver(day(20), amounts=["SECRET"])
    set_clock.advance(hours=1)
    home.cli("status", "--html", tmp_path / "page.html", code=1)
    words = words_of(tmp_path / "page.html")
    assert "2 things need attention" in words
    assert (
        f"Held back: orders Too many of its rows have faults. For today From izmir File {day(20)} "
        "Since today, 12:00 (1 hour) Owner sales"
    ) in words
    assert "has not arrived. For today From ankara Since today, 08:00 (5 hours)" in words
    assert words.index("Today") < words.index(" 19 ")
    assert [ours for ours in ("`", "gates", "yaml", "SECRET") if ours in words] == []
