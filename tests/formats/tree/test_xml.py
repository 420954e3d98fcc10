import pytest

from inbox_assets.config.limits import Limits
from inbox_assets.errors import ConfigError

ONE = "<order><id>1</id><city>Muğla</city></order>"
TWO = "<order><id>2</id><city>Van</city></order>"


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?><orders>{ONE}</orders>'


@pytest.mark.parametrize("record", [None, "order"])
@pytest.mark.parametrize(
    "content",
    [
        ONE,
        f"<orders>{ONE}</orders>",
        f'<orders xmlns="urn:a"><!-- <order/> -->{ONE}</orders>',
        '<a:r xmlns:a="urn:a"><a:order><a:id>1</a:id><a:city>Muğla</a:city></a:order></a:r>',
        '<orders><order id="1" city="Mu&#287;la"/></orders>',
        "<orders><Order><CITY><![CDATA[Muğ]]>la</CITY><ID>1</ID></Order></orders>",
        f'<!DOCTYPE orders SYSTEM "orders.dtd"><orders>{ONE}</orders>',
        declared("ISO-8859-9").encode("iso8859-9"),
        declared("windows-1254").encode("cp1254"),
        declared("ISO-8859-9").encode(),
        declared("UTF-16").encode("utf-16"),
        declared("UTF-8").encode("utf-8-sig"),
    ],
)
def test_one_record_reads_as_many_do(read, content, record):
    reading = read(content, record=record)
    assert (reading.rows, reading.extra, reading.faults) == ([(1, "1", "Muğla")], [{}], [])


def test_a_double_byte_encoding_in_the_declaration(read):
    assert read(declared("GBK").replace("Muğla", "北京").encode("gbk")).cells == [("1", "北京")]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE r [<!ENTITY e "secret">]>',
        '<!DOCTYPE r [<!ENTITY e SYSTEM "{}">]>',
        '<!DOCTYPE r SYSTEM "{}">',
    ],
)
@pytest.mark.parametrize("order", ['<o id="1" city="a&e;"/>', '<o id="1"><city>&e;</city></o>'])
def test_entities_are_refused(refusal, tmp_path, doctype, order):
    (other := tmp_path / "other.dtd").write_text('<!ENTITY e "secret">')
    finding = refusal(f"{doctype.format(other.as_uri())}<r>{order}</r>")
    assert finding.code == "xml_entities"
    assert "secret" not in finding.message


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_row_has_the_line_of_its_start_tag(read, end):
    lines = ["", "", "<r>", "<!--", "-->", "<order", 'id="1"><city>a', "b</city></order>", TWO]
    assert read(end.join([*lines, "</r>"])).rows == [(6, "1", "a\nb"), (9, "2", "Van")]


BRANCHES = f"""<export day="2026-03-02">
<branch code="35"><name>Ege</name>{ONE}{TWO}{ONE}<boss>a</boss></branch>
<branch code="65">{TWO}<name>Doğu</name></branch>
</export>"""


@pytest.mark.parametrize("record", [None, "order", "branch/order", "/export/branch/order"])
def test_an_ancestors_field_may_stand_before_or_after_the_records(read, record):
    columns = ["id", "code=../@code", "name=../name", "boss=../boss", "day=/export/@day"]
    assert read(BRANCHES, columns, record=record).cells == [
        *[(id, "35", "Ege", "a", "2026-03-02") for id in "121"],
        ("2", "65", "Doğu", None, "2026-03-02"),
    ]


def test_paths_reach_attributes_and_numbered_items(read):
    content = '<r><o><sum unit="TL">5</sum><tel>a</tel><tel>b</tel><to><zip>01</zip></to></o></r>'
    reading = read(content, ["sum", "unit=sum/@unit", "second=tel[2]", "zip=to/zip"], record="o")
    assert (reading.cells, reading.extra) == ([("5", "TL", "b", "01")], [{"tel": "a"}])


def test_an_attribute_and_an_element_of_one_name_stay_apart(read):
    content = f'<r>{ONE}<order id="9"><id>2</id><city>Van</city></order></r>'
    reading = read(content)
    assert reading.cells == [("1", "Muğla"), ("2", "Van")]
    assert reading.extra[1] == {"@id": "9"}


@pytest.mark.parametrize(
    ("inside", "code"),
    [
        ("<id>2</id><city>a</city><city>b</city>", "repeated_value"),
        ("<id>2</id><city>a<b>c</b></city>", "nested_value"),
        ("<other>2</other>", "foreign_record"),
    ],
)
def test_a_record_that_fits_no_row_is_rejected_alone(read, inside, code):
    reading = read(f"<r>{ONE}\n<order>{inside}</order></r>")
    assert (reading.cells, reading.faults) == ([("1", "Muğla")], [(2, code, None)])


def test_nil_is_no_value(read):
    content = '<r xmlns:xsi="x"><o><id>1</id><city xsi:nil="true"/></o></r>'
    reading = read(content)
    assert (reading.cells, reading.extra) == ([("1", None)], [{}])


def test_fields_are_found_by_name_or_path(read):
    content = f'<r count="2">{ONE}{TWO}\n<end><sum>7.50</sum></end></r>'
    assert read(content, fields=["count", "total=end/sum"]).fields == {
        "count": [(1, "2")],
        "total": [(2, "7.50")],
    }


def test_records_in_two_places_must_be_told_apart(read, refusal):
    content = f"<r><new>{ONE}</new><old>{TWO}</old></r>"
    for record in (None, "order"):
        assert '"/r/new/order", "/r/old/order"' in refusal(content, record=record).message
    assert read(content, record="old/order").cells == [("2", "Van")]
    assert read(content, record="//order").cells == [("1", "Muğla"), ("2", "Van")]


def test_a_wrong_record_or_column_names_what_is_there(refusal):
    assert 'columns are at "/r/order"' in refusal(f"<r>{ONE}</r>", record="sale").message
    finding = refusal(f"<r>{ONE}</r>", ["id", "town"], record="order")
    assert (finding.code, finding.column) == ("missing_column", "town")
    assert '"city"' in finding.message


def test_a_numbered_record_is_a_fault_of_the_feed_file(read):
    with pytest.raises(ConfigError, match="no number"):
        read(ONE, record="order[2]")


@pytest.mark.parametrize(
    "content",
    ["<orders/>", "<r><errors>0</errors><default>x</default><orders></orders></r>"],
)
def test_a_day_without_records(read, content):
    assert read(content, record="order").rows == []


@pytest.mark.parametrize(
    "content", ["<Error><Code>Denied</Code></Error>", "<r><orders/><error>Denied</error></r>"]
)
def test_an_error_reply_is_no_empty_day(refusal, content):
    finding = refusal(content, record="order")
    assert "reports an error" in finding.message
    assert "Denied" not in finding.message


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("<order><id>2", "cut off"),
        ("<order><city>A & B</city></order></r>", "a bare &"),
        ("<order><city>A&nbsp;B</city></order></r>", "those of HTML"),
        ("<order></city></r>", "end tag"),
        ("</r><r/>", "more follows"),
    ],
)
def test_broken_xml_names_its_line_and_cause(refusal, rest, cause):
    finding = refusal(f"<r>{ONE}\n{rest}")
    assert (finding.code, finding.line) == ("bad_xml", 2)
    assert cause in finding.message


@pytest.mark.parametrize(
    ("limit", "inside"),
    [
        ({"nesting": 8}, "<a>" * 8 + "</a>" * 8),
        ({"record_size": 200}, f"<a>{'x' * 300}</a>"),
        ({"cell_size": 100}, f"<a>{'x' * 101}</a>"),
        ({"columns": 10}, "<a>1</a>" * 11),
    ],
)
def test_limits(read, refusal, limit, inside):
    content = f"<r>{ONE}\n<order><id>2</id>{inside}</order></r>"
    finding = refusal(content, record="order", limits=Limits(**limit))
    assert (finding.code, finding.line) == ("limit", 2)
    assert f"`limits.{next(iter(limit))}`" in finding.message
    assert len(read(content).rows) == 2
