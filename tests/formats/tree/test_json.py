import json

import pytest

from inbox_assets.config.limits import Limits
from inbox_assets.errors import ConfigError

ONE, TWO = '{"id": 1, "city": "Muğla"}', '{"City": "Van", "ID": 2}'
BOTH = [("1", "Muğla"), ("2", "Van")]


@pytest.mark.parametrize(
    "content",
    [
        f"[{ONE},{TWO}]",
        f'{{"meta": {{"n": 2}}, "data": {{"orders": [{ONE}, {TWO}]}}}}',
        f"{ONE}\n{TWO}",
        f"\ufeff\r\n{ONE}\r\n\r\n{TWO}\r\n",
        f"[{ONE}]\n[{TWO}]\n",
        f"{ONE}\n{TWO}".replace(", ", ",\n "),
        f"[{ONE},{TWO}]".encode("utf-16"),
    ],
)
def test_the_records_are_found(read, content):
    reading = read(content)
    assert (reading.cells, reading.faults) == (BOTH, [])


@pytest.mark.parametrize("layout", ["[{},{},{}]", "{}\n{}\n{}\n"])
def test_numbers_are_exact_and_a_late_key_is_kept(read, layout):
    records = '{"id": 0.1}', '{"id": 9007199254740993}', '{"id": 1.10E+2, "new": {"a": [true]}}'
    reading = read(layout.format(*records), ["id"])
    assert reading.cells == [("0.1",), ("9007199254740993",), ("1.10E+2",)]
    assert reading.extra[-1] == {"new/a[0]": "true"}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_row_has_the_line_of_its_opening_brace(read, end):
    lines = ["", '{"data": [', "{", '"id": 1, "city": "a\\nb"', "},", "", TWO, "]}"]
    assert read(end.join(lines)).rows == [(3, "1", "a\nb"), (7, "2", "Van")]


@pytest.mark.parametrize("record", [None, "orders", "branches/orders", "$.branches[*].orders[*]"])
def test_an_ancestors_field_may_stand_before_or_after_the_records(read, record):
    content = f"""{{"branches": [{{"orders": [{ONE}, {TWO}, {ONE}], "code": "35"}},
        {{"orders": [{TWO}]}}], "meta": {{"day": "2"}}}}"""
    assert read(content, ["id", "code=../code", "day=$.meta.day"], record=record).cells == [
        *[(id, "35", "2") for id in "121"],
        ("2", None, "2"),
    ]


def test_each_line_may_hold_several_records(read):
    content = f'{{"no": 7, "items": [{ONE}, {TWO}]}}\n{{"items": [{ONE}], "no": 8}}\n'
    rows = read(content, ["id", "no=../no"], record="items").rows
    assert rows == [(1, "1", "7"), (1, "2", "7"), (2, "1", "8")]


def test_paths_reach_nested_values_and_numbered_items(read):
    content = '[{"to": {"zip": "01", "a b": 2}, "tel": ["a", "b"]}]'
    reading = read(content, ["zip=to.zip", "ab=to['a b']", "second=tel[1]"])
    assert (reading.cells, reading.extra) == ([("01", "2", "b")], [{"tel[0]": "a"}])


def test_rows_may_be_lists(read):
    assert read('[[1, "Muğla"], [2, "Van"]]', ["id=[0]", "city=[1]"], record="$").cells == BOTH


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ('{"id": 2, "id": 3}', "repeated_value"),
        ('{"id": 2, "city": ["a", "b"]}', "repeated_value"),
        ('{"id": 2, "city": {"name": "a"}}', "nested_value"),
        ('{"id": 2, "city": "\\ud83d"}', "encoding"),
        ("null", "foreign_record"),
    ],
)
def test_a_record_that_fits_no_row_is_rejected_alone(read, record, code):
    reading = read(f"[{ONE},\n{record}]")
    assert (reading.cells, reading.faults) == (BOTH[:1], [(2, code, None)])


def test_a_broken_line_costs_only_its_row(read):
    reading = read(f'{{"id": 0, "ci\n{ONE}\noops\n{TWO}\n')
    assert reading.cells == BOTH
    assert reading.faults == [(1, "bad_json", '{"id": 0, "ci'), (3, "bad_json", "oops")]


def test_fields_beside_the_list_and_in_a_trailer_line(read):
    content = f'{{"data": [{ONE}],\n"meta": {{"count": 1, "sum": 2.50}}}}'
    found = read(content, fields=["count", "total=meta/sum"]).fields
    assert found == {"count": [(2, "1")], "total": [(2, "2.50")]}
    reading = read(f'{ONE}\n{TWO}\n{{"count": 2}}\n', fields=["count"])
    assert (reading.cells, reading.faults, reading.fields) == (BOTH, [], {"count": [(3, "2")]})


def test_lines_may_be_skipped_and_end_with_a_marker(read, refusal):
    options = {"type": "jsonl", "skip": ["^#"], "ends_with": "END"}
    reading = read(f"# orders\n{ONE}\n{TWO}\nEND\n", **options)
    assert (reading.cells, reading.faults) == (BOTH, [])
    assert "ends_with" in refusal(f"{ONE}\n{TWO}\n", **options).message


def test_two_lists_with_the_columns_must_be_told_apart(read, refusal):
    content = f'{{"sold": [{ONE}], "returned": [{TWO}]}}'
    assert refusal(content).code == "ambiguous_record"
    assert read(content, record="returned").cells == BOTH[1:]


@pytest.mark.parametrize("content", ["[]", '{"data": []}', '{"data": null, "error": false}'])
def test_a_day_without_records(read, content):
    assert read(content, record="data").rows == []


def test_an_empty_list_beside_other_values_needs_record(refusal):
    assert '"/data" is their empty list' in refusal('{"data": [], "count": 0}').message


@pytest.mark.parametrize(
    "content",
    ['{"data": null, "error": "Denied"}', '{"data": [], "errors": [{"message": "Denied"}]}'],
)
def test_an_error_reply_is_no_empty_day(refusal, content):
    finding = refusal(content, record="data")
    assert "reports an error" in finding.message
    assert "Denied" not in finding.message


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('{"id": 2, "ci', "cut off"),
        (TWO, "cut off"),
        (f"{TWO},]", "a comma or colon with nothing after it"),
        ("// none\n]", "a comment"),
        ("{'id': 2}]", "single quotes"),
        ('{"city": "a\tb"}]', "a bare tab"),
    ],
)
def test_broken_json_names_its_line_and_cause(refusal, rest, cause):
    finding = refusal(f"[{ONE},\n{rest}")
    assert (finding.code, finding.line) == ("bad_json", 2)
    assert cause in finding.message


@pytest.mark.parametrize("layout", ["[{},\n{}]", "{}\n{}\n"])
@pytest.mark.parametrize("record", [None, "$"])
@pytest.mark.parametrize(
    ("limit", "value"),
    [
        ({"nesting": 8}, "[" * 9 + "1" + "]" * 9),
        ({"nesting": 64}, "[" * 20_000 + "]" * 20_000),
        ({"record_size": 200}, json.dumps("x" * 300)),
        ({"cell_size": 100}, json.dumps("x" * 101)),
        ({"columns": 10}, json.dumps([1] * 11)),
    ],
    ids=["nesting", "past the stack", "record_size", "cell_size", "columns"],
)
def test_limits(refusal, layout, record, limit, value):
    content = layout.format(ONE, f'{{"id": 2, "a": {value}}}')
    finding = refusal(content, record=record, limits=Limits(**limit))
    assert (finding.code, finding.line) == ("limit", 2)
    assert f"`limits.{next(iter(limit))}`" in finding.message


RECORD = {"type": "object", "properties": {"id": {"maximum": 1}}, "required": ["id"]}
LIST = {"type": "array", "items": RECORD}
DOCUMENT = {"type": "object", "properties": {"data": LIST}, "required": ["sender"]}
TOO_HIGH = '{"id": 2, "city": "Van"}'


@pytest.fixture
def held_to(tmp_path):
    def held_to(schema):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        return {"json_schema": "schema.json", "root": tmp_path}

    return held_to


@pytest.mark.parametrize(
    ("schema", "content"),
    [
        (RECORD, f"[{ONE},\n{TOO_HIGH}]"),
        (RECORD, f"{ONE}\n{TOO_HIGH}"),
        (RECORD, f'{{"data": [{ONE},\n{TOO_HIGH}]}}'),
        (LIST, f"[{ONE},\n{TOO_HIGH}]"),
        (LIST | {"minItems": 2}, f"[{ONE},\n{TOO_HIGH}]"),
        (DOCUMENT, f'{{"sender": 1, "data": [{ONE},\n{TOO_HIGH}]}}'),
        (DOCUMENT, f'{{"sender": 1, "data": [{ONE}]}}\n{{"sender": 1, "data": [{TOO_HIGH}]}}'),
    ],
)
def test_a_breach_of_the_schema_inside_a_record_rejects_it(read, held_to, schema, content):
    reading = read(content, **held_to(schema))
    assert (reading.cells, reading.faults) == (BOTH[:1], [(2, "json_schema", None)])


def test_a_breach_outside_the_records_refuses_the_file(refusal, held_to):
    assert "`required: sender`" in refusal(f'{{"data": [{ONE}]}}', **held_to(DOCUMENT)).message


def test_documents_in_a_row_do_not_slip_past_the_schema(refusal, held_to):
    content = f'{{"data":\n[{ONE}]}}\n{{"data":\n[{ONE}]}}'
    assert refusal(content, **held_to(DOCUMENT)).code == "json_schema"


def test_the_schema_sees_exact_numbers(read, held_to):
    schema = {"properties": {"id": {"multipleOf": 0.01}}}
    reading = read('[{"id": 0.07}, {"id": 0.075}]', ["id"], **held_to(schema))
    assert (reading.cells, len(reading.faults)) == ([("0.07",)], 1)


def test_a_reference_is_read_from_beside_the_schema(read, held_to):
    options = held_to({"type": "object", "properties": {"id": {"$ref": "id.json"}}})
    (options["root"] / "id.json").write_text('{"maximum": 5}')
    reading = read('[{"id": 5}, {"id": 6}]', ["id"], **options)
    assert (reading.cells, len(reading.faults)) == ([("5",)], 1)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [({"type": "thing"}, "not a valid JSON Schema"), ({"$ref": "b.json"}, "fetched")],
)
def test_a_faulty_schema_is_not_the_files_fault(read, held_to, schema, cause):
    with pytest.raises(ConfigError, match=cause):
        read(f"[{ONE}]", **held_to(schema))
