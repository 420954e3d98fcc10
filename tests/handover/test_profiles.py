"""A profile that is wrong is explained, and moves nothing."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inbox_assets.config.java_regex import compile_java


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 4}, "`version` must be 1, 2 or 3"),
        ({"version": 2}, "`companionPattern` needs `version` 3"),
        ({"host": None}, "`host` is missing"),
        ({"archiveDirectory": "x"}, "the nearest is `archiveRemoteDirectory`"),
        ({"password": "hunter2"}, "INBOX_SFTP_PASSPHRASE"),
        ({"privateKey": "../key"}, "`privateKey` must stay inside"),
        ({"knownHosts": "link"}, "`knownHosts` must stay inside"),
        ({"filePattern": "("}, "`filePattern` is not a valid regular expression"),
        ({"deliveryIdPattern": "(.*)"}, "(?<deliveryId>...)"),
        ({"sha256": "abc"}, "`sha256`"),
        ({"maxAttempts": 0}, "`maxAttempts`"),
        ({"contentFormat": None}, "`contentFormat` is missing"),
        ({"contentProfile": "absent.json"}, "absent.json cannot be read"),
        ({"contentProfile": "known_hosts"}, "not valid JSON"),
        ({"remoteDirectory": "absent"}, "does not exist"),
    ],
)
def test_a_wrong_profile_names_its_key(partner, deliver, changes, cause):
    (partner.directory / "link").symlink_to(partner.directory.parent / "outside")
    partner.send()
    code, report = deliver(**changes)
    assert (code, report["status"]) == (2, "ERROR")
    assert cause in report["findings"][0]["message"]
    assert "hunter2" not in str(report)
    assert partner.places() == ["inbox", "inbox"]


@pytest.mark.parametrize(
    ("pattern", "matches", "differs"),
    [
        (r"(?<a>\d)-\k<a>\z", "1-1", "1-2"),
        (r"\w+(?<!x)(?<=b)", "ab", "ax"),
        (r"\p{Upper}[\p{Digit}_]+", "A1_", "a1"),
        (r"\(?<a>[(?<]", "(<a><", "<a>P"),
        (r"\d", "3", "٣"),
    ],
)
def test_patterns_mean_what_they_mean_in_java(pattern, matches, differs):
    assert compile_java(pattern).fullmatch(matches)
    assert not compile_java(pattern).fullmatch(differs)


def test_what_python_would_read_otherwise_is_refused():
    with pytest.raises(ValueError, match="class inside a class"):
        compile_java("[a-z&&[^x]]")


@given(st.text().filter(lambda text: "\\E" not in text))
def test_quoted_text_is_literal(text):
    assert compile_java(rf"\Q{text}\E").pattern == re.escape(text)
