import json

import pytest

COLUMNS = [
    {"name": "order_id", "type": "integer", "required": True, "min": 1, "max": 999},
    {"name": "customer", "personal": True, "description": "Who's: #1", "pattern": r"\w+"},
    {"name": "kind", "allowed": ["007", "1", "no", "null"], "may_be_absent": True},
    {"name": "amount", "type": "decimal", "scale": 3, "min": "0.5", "decimal": ","},
    {"name": "price", "type": "decimal", "unit": ["TL"], "aliases": ["Fiyat (TL)"]},
    {"name": "weight", "type": "float", "missing": ["-"]},
    {"name": "paid", "type": "boolean", "true_values": ["E"], "false_values": ["H"]},
    {"name": "due", "type": "date", "formats": ["%d.%m.%Y"], "min": "2026-01-31"},
    {"name": "opens", "type": "time", "max": "18:00:00"},
    {"name": "Sent at", "type": "timestamp", "formats": ["%d.%m.%Y %H:%M", "%Y%m%d%H%M"]},
]
THEIRS = {
    "fields": [
        {"name": "_id", "type": "integer", "constraints": {"required": True}},
        {"name": "code", "constraints": {"minLength": 2, "maxLength": 3, "unique": True}},
        {"name": "amount", "type": "number", "decimalChar": ",", "groupChar": "."},
        {"name": "due", "type": "date", "format": "%d/%m/%Y"},
        {"name": "place", "type": "geopoint"},
    ],
    "primaryKey": "_id",
    "missingValues": ["", "NA"],
    "foreignKeys": [{"fields": "code", "reference": {"resource": "codes", "fields": "code"}}],
}


def test_an_export_imports_unchanged(home):
    home.feed(columns=COLUMNS, summary=None)
    exported = home.cli("schema", "orders").stdout
    home.cli("infer", home.write("schema.json", exported), "--feed", "copy")
    ours, copy = (home.home.feed(name).tables[""] for name in ("orders", "copy"))
    assert [c.model_dump() for c in copy.columns] == [c.model_dump() for c in ours.columns]
    assert copy.key == ("order_id",)
    assert home.cli("schema", "copy").stdout == exported


def test_an_export_speaks_the_standards_words(home):
    home.feed(columns=COLUMNS, summary=None)
    schema = json.loads(home.cli("schema", "orders").stdout)
    assert schema["primaryKey"] == ["order_id"]
    assert schema["fields"][0] == {
        "name": "order_id",
        "type": "integer",
        "constraints": {"required": True, "minimum": 1, "maximum": 999},
    }
    assert schema["fields"][7] == {
        "name": "due",
        "type": "date",
        "format": "%d.%m.%Y",
        "constraints": {"minimum": "31.01.2026"},
    }


def test_a_partners_schema_judges_their_files(user):
    user.infer({"schema.json": json.dumps(THEIRS)})
    for note in ("no scale", "foreignKeys are not checked", "geopoint is kept", "code may repeat"):
        assert note in user.said
    rows = ["1;ab;1.234,5;01/02/2026;NA", "1;cd;1;01/02/2026;", "2;long;1;01/02/2026;"]
    file = user.write("a.csv", "\n".join(["_id;code;amount;due;place", *rows]))
    printed = user.cli("check", "orders", file, "--rows", code=1).stdout
    assert json.loads(printed) == {
        "id": 1,
        "code": "ab",
        "amount": "1234.500000000",
        "due": "2026-02-01",
        "place": None,
    }


@pytest.mark.parametrize(
    "schema",
    [
        {"fields": [{"name": "a", "constraints": 3}]},
        {"fields": [{"name": "a"}], "primaryKey": ["b"]},
        {"fields": [{"name": "a", "type": "integer", "constraints": {"minimum": "x"}}]},
    ],
)
def test_a_faulty_schema_writes_no_feed(user, schema):
    user.infer({"schema.json": json.dumps(schema)}, code=2)
    assert "schema.json" in user.said
    assert not (user.root / "feeds").exists()


def test_data_that_has_fields_beside_its_records_is_a_sample(user):
    data = {"fields": [{"name": "id"}], "rows": [{"id": 1, "qty": 2}, {"id": 2, "qty": 3}]}
    user.adopt({"a_20260302.json": json.dumps(data)})
    assert user.rows() == [("1", "2"), ("2", "3")]


def test_a_feed_of_several_tables_needs_one_named(home):
    tables = {name: {"columns": [{"name": f"{name}_id"}]} for name in ("heads", "items")}
    home.feed(columns=None, key=None, summary=None, tables=tables)
    assert "heads, items" in home.cli("schema", "orders", code=2).stderr
    schema = json.loads(home.cli("schema", "orders", "--table", "items").stdout)
    assert schema["fields"] == [{"name": "items_id", "type": "string"}]
