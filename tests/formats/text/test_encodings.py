"""Text is decoded by evidence from the whole file, and is never garbled."""

import re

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


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("city", ["Van", "Muş 😀", "Москва", "北京市朝阳区", "±²§"])
def test_every_spelling_of_unicode_reads_alike(read, mark, encoding, city):
    reading = read((mark + table(*[city] * 40)).encode(encoding), locale="tr_TR")
    assert {row[2] for row in reading.rows} == {city}
    assert reading.notes.detected["encoding"] == encoding


@pytest.mark.parametrize("city", ["Muş", "Ağrı"])
def test_a_stray_zero_byte_does_not_make_a_code_page_utf16(read, city):
    content = table(city, "V\0n").encode("cp1254")
    finding = refusal(read, content, locale="tr_TR")
    assert (finding.code, finding.line) == ("not_text", 3)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1254"])
def test_control_bytes_as_delimiters_do_not_hide_the_encoding(read, encoding):
    content = table("Muş").replace(",", "\x01").encode(encoding)
    assert read(content, locale="tr_TR", delimiter="\x01").rows[0][2] == "Muş"


@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_the_sample_of_a_large_file_cuts_no_character(read, encoding, shift):
    cities = ["x" * (shift + 1), *["北京市朝阳区" * 20] * 400]
    reading = read(table(*cities).encode(encoding), locale="zh_CN")
    assert [row[2] for row in reading.rows] == cities


@pytest.mark.parametrize(
    ("encoding", "city"),
    [
        ("cp1250", "Województwo łódzkie, Świętokrzyskie"),
        ("cp1255", "תל אביב יפו וירושלים"),
        ("cp932", "東京都の渋谷区とさいたま市"),
        ("cp949", "서울특별시 강남구 테헤란로"),
    ],
)
def test_the_suggested_encoding_reads_the_file(read, encoding, city):
    content = table(f'"{city}"').encode(encoding)
    suggested = re.search(r"`format.encoding: (\w+)`", refusal(read, content).message)[1]
    assert read(content, encoding=suggested).rows[0][2] == city
