"""Text is decoded by evidence from the whole file, and is never garbled."""

import pytest

from inbox_assets.errors import BadFile

LEGACY = [
    ("cp1254", "tr_TR", "Çağrı Şişli", "cp1254"),
    ("cp1252", "de_DE", "Müller Straße €", "cp1252"),
    ("cp1251", "ru_RU", "Москва и Нижний Новгород", "cp1251"),
    ("gbk", "zh_CN", "北京市朝阳区", "gb18030"),
    ("gb18030", "zh_CN", "上海市浦东新区𠮷", "gb18030"),
]


def table(*cities):
    return "id,city,amount\n" + "".join(f"1,{city},3\n" for city in cities)


def refusal(read, *arguments, **options):
    with pytest.raises(BadFile) as caught:
        read(*arguments, **options)
    return caught.value.finding


@pytest.mark.parametrize(("encoding", "locale", "city", "page"), LEGACY)
def test_a_code_page_is_read_by_locale_or_by_name(read, encoding, locale, city, page):
    content = table("Van", city).encode(encoding)
    assert read(content, encoding=encoding).rows[1][2] == city
    by_locale = read(content, locale=locale)
    assert (by_locale.rows[1][2], by_locale.notes.detected["encoding"]) == (city, page)


@pytest.mark.parametrize(("encoding", "locale", "city", "page"), LEGACY)
def test_with_neither_the_finding_names_the_likely_one(read, encoding, locale, city, page):
    finding = refusal(read, table("Van", city).encode(encoding))
    assert (finding.code, finding.line) == ("encoding", 3)
    assert f"`format.encoding: {page}`" in finding.message


@pytest.mark.parametrize("last", ["Iğdır", "5 €"])
def test_a_large_file_in_a_code_page_is_read_exactly(read, last):
    cities = ["Van"] * 9000 + ["Çağrı Şişli Mahallesi no 12"] * 9000 + [last]
    reading = read(table(*cities).encode("cp1254"), locale="tr_TR", chunk=200_000)
    assert [row[2] for row in reading.rows] == cities


def test_valid_utf8_wins_over_the_locale(read):
    assert read(table("Muş"), locale="tr_TR").rows[0][2] == "Muş"


def test_a_code_page_that_starts_like_utf8_is_read_again(read):
    cities = ["Ü’", *["Van"] * 5, "Muş", "Ağrı", "Iğdır"]
    reading = read(table(*cities).encode("cp1254"), locale="tr_TR")
    assert [row[2] for row in reading.rows] == cities


def test_another_script_is_not_forced_into_the_locale(read):
    assert "gb18030" in refusal(read, table("北京市朝阳区").encode("gbk"), locale="tr_TR").message


@pytest.mark.parametrize("locale", [None, "tr_TR", "zh_CN"])
@pytest.mark.parametrize("before", [0, 70_000])
def test_one_bad_byte_in_utf8_is_a_finding_with_its_line(read, locale, before):
    content = table(*["Muş"] * before, "V?n", "Ağrı").encode().replace(b"?", b"\xfe")
    finding = refusal(read, content.replace(b"\n", b"\r\n"), locale=locale)
    assert (finding.code, finding.line) == ("encoding", before + 2)


@pytest.mark.parametrize(
    ("content", "options", "line"),
    [
        (table("Muş", "?").encode("cp1254").replace(b"?", b"\x81"), {"locale": "tr_TR"}, 3),
        (table("Van", "Muş").encode("cp1254"), {"encoding": "utf-8", "locale": "tr_TR"}, 3),
        (table("Muş").encode("utf-8-sig"), {"encoding": "cp1254"}, 1),
        (table("Muş").encode() + b"2,Mu\xc5", {"locale": "tr_TR"}, 3),
        (table("Van").encode("utf-16") + b"2", {}, 3),
    ],
)
def test_bytes_that_contradict_the_encoding_are_a_finding(read, content, options, line):
    finding = refusal(read, content, **options)
    assert (finding.code, finding.line) == ("encoding", line)


def test_nul_bytes_are_a_finding(read):
    finding = refusal(read, table("Van", "V\0n"))
    assert (finding.code, finding.line) == ("not_text", 3)


def test_utf8_joined_to_a_code_page_is_not_garbled(read):
    content = table(*["Muş"] * 3000).encode("cp1254") + "2,Ağrı,3\n".encode()
    assert refusal(read, content, locale="tr_TR").line == 3002


def test_a_sender_who_moves_to_utf8_is_noticed_under_a_stated_code_page(read):
    assert "is UTF-8" in refusal(read, table("Van", "Muş"), encoding="cp1254").message
