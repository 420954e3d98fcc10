import gzip
import json


def order(id, more=""):
    return f'<order id="{id}"><amount currency="TRY">{id}.50</amount>{more}</order>'


def test_xml_attributes_nested_values_and_the_fields_of_a_branch(user):
    branches = "".join(
        f'<branch code="0{code}">'
        + "".join(order(id, "<buyer><zip>01234</zip></buyer>") for id in range(1, 13))
        + "</branch>"
        for code in (6, 7)
    )
    user.adopt({"o_20260302.xml": f'<export xmlns="urn:x">{branches}</export>'})
    assert list(user.types) == ["code", "id", "amount_currency", "amount", "buyer_zip"]
    assert user.rows()[::23] == [
        ("06", "1", "TRY", "1.50", "01234"),
        ("07", "12", "TRY", "12.50", "01234"),
    ]


def test_xml_days_with_no_record_one_and_many(user):
    user.adopt(
        {
            "o_20260301.xml": "<orders/>",
            "o_20260302.xml": f"<export><sent>x</sent><body>{order(1)}</body></export>",
            "o_20260303.xml": f"<export><sent>x</sent><body>{order(2)}{order(3)}</body></export>",
        }
    )
    assert user.rows("id") == [(1,), (2,), (3,)]


def test_a_single_record_in_its_list_is_drafted_as_the_record(user):
    user.adopt({"o_20260302.xml": f"<export><sent>x</sent><orders>{order(1)}</orders></export>"})
    assert user.drafted.format.record == "order"


def test_json_with_a_list_and_values_that_only_some_records_have(user):
    first = {"id": 2**53 + 1, "price": 0.1, "tags": ["a"], "to": {"city": "x"}}
    second = {"id": 2, "price": 12, "tags": [], "to": None, "note": "n"}
    user.adopt({"api-2026-03-02T1015Z.json": json.dumps({"n": 2, "data": [first, second]})})
    assert user.rows() == [
        ("9007199254740993", "0.10", "a", "x", None),
        ("2", "12.00", None, None, "n"),
    ]
    assert 'A record holds a list, "tags"' in user.said

    user.deliver("api-2026-03-03T0900Z.json", '{"data": [{"id": 3, "price": 1}]}')
    assert user.rows()[-1] == ("3", "1.00", None, None, None)


def test_an_empty_json_day_adds_no_column(user):
    user.adopt({"a_20260302.json": '{"data": []}', "a_20260303.json": '{"data": [{"id": 1}]}'})
    assert user.types == {"id": "integer"}


def test_a_second_list_is_named(user):
    lists = {"orders": [{"id": 1, "qty": 2}, {"id": 2, "qty": 3}], "returns": [{"x": 1}, {"x": 2}]}
    user.adopt({"a_20260302.json": json.dumps(lists)})
    assert '"/returns" not' in user.said


def test_keys_that_look_alike_stay_apart(user):
    record = {"id": 1, "ID": 2, "a.b": 3, "a": {"b": 4}, "$ref": 5, "w [kg]": 6}
    user.adopt({"a_20260302.json": json.dumps([record])})
    assert user.rows() == [("1", "2", "3", "4", "5", "6")]


def test_packed_json_lines_with_a_renamed_key(user):
    user.adopt(
        {
            "e_20260302.jsonl.gz": gzip.compress(b'{"id":1,"amt":1.5}\n{"id":2,"amt":2}\n'),
            "e_20260303.jsonl.gz": gzip.compress(b'{"id":3,"amount":3}\n'),
        }
    )
    assert user.rows() == [("1", "1.50"), ("2", "2.00"), ("3", "3.00")]
