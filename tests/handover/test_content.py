"""The contract for a delivery's content, in each format."""

import json

import pytest

from inbox_assets.errors import ConfigError
from inbox_assets.handover.json_content import json_contract
from tests.support.servers.profile import SCHEMA

FEED = "start: 2026-01-01\ncolumns:\n- {name: id, type: integer%s}\n- {name: city%s}\n"
TABLE_SCHEMA = '{"fields": [{"name": "id", "type": "integer"}, {"name": "city", "type": "string"}]}'


@pytest.fixture
def judge(tmp_path):
    def findings(content, schema=SCHEMA):
        (tmp_path / "schema.json").write_text(json.dumps(schema))
        (tmp_path / "file").write_bytes(content)
        return [str(found) for found in json_contract(tmp_path / "schema.json")(tmp_path / "file")]

    return findings


@pytest.mark.parametrize(
    "content",
    [b'{"id": 1.0, "amount": 0.07}', b'\xef\xbb\xbf{"id": 1}', '{"id": 1}'.encode("utf-16")],
)
def test_ordinary_json_is_valid(judge, content):
    assert judge(content) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"{}", '$ lacks "id"'),
        (b'{"id": 1, "amount": 0.075}', "$.amount breaks the schema's rule `multipleOf: 0.01`"),
        (b'{\n"id": 1', "line 2: This is not valid JSON"),
        (b"", "not valid JSON"),
        (b'{"id": 1, "id": 2}', "one key twice"),
        (b'{"id": NaN}', "NaN"),
        (b'{"id": "\xfe"}', "not UTF-8"),
        (b'{"id": 1, "amount": 1e999999}', "absurd size"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_invalid_json_names_its_cause(judge, content, cause):
    [finding] = judge(content)
    assert cause in finding


def test_a_finding_quotes_neither_values_nor_unnamed_keys(judge):
    schema = {"properties": {"a": {"enum": [1]}}, "additionalProperties": {"type": "integer"}}
    findings = judge(b'{"a": "private", "private@example.com": "private"}', schema)
    assert len(findings) == 2
    assert "private" not in str(findings)


def test_a_reference_is_read_from_beside_the_schema(judge, tmp_path):
    with pytest.raises(ConfigError, match="Nothing is fetched"):
        judge(b"{}", {"$ref": "order.json"})
    (tmp_path / "order.json").write_text(json.dumps(SCHEMA))
    assert judge(b"{}", {"$ref": "order.json"}) == ['$ lacks "id".']


@pytest.mark.parametrize(
    ("kind", "contract", "good"),
    [
        ("csv", FEED % ("", ""), b"id,city\n1,Izmir\n"),
        ("csv", TABLE_SCHEMA, b"id,city\n1,Izmir\n"),
        ("fixed-width", FEED % (", width: 3", ", width: 5"), b"002Bursa\n001Izmir\n"),
    ],
    ids=["feed", "table-schema", "fixed-width"],
)
def test_tables_are_checked_as_a_feed_checks_them(partner, deliver, kind, contract, good):
    name = "contract.json" if contract is TABLE_SCHEMA else "contract.yaml"
    (partner.directory / name).write_text(contract)
    partner.send(primary=good, companion=good)
    assert deliver(contentFormat=kind, contentProfile=name)[0] == 0
    partner.send(primary=good.replace(b"1", b"x"), companion=good)
    code, report = deliver(contentFormat=kind, contentProfile=name)
    assert code == 1
    places = [(found["file"], found["line"], found["column"]) for found in report["findings"]]
    assert ("delivery-A-17.json", 2, "id") in places
    assert partner.places() == ["archive", "archive", "quarantine", "quarantine"]


def test_a_tables_companion_is_held_to_the_contract_too(partner, deliver):
    (partner.directory / "contract.yaml").write_text(FEED % ("", ""))
    partner.send(primary=b"id;city\r\n1;Izmir\r\n", companion=b"id,town\n1,Private\n")
    code, report = deliver(contentFormat="csv", contentProfile="contract.yaml")
    assert (code, {found["file"] for found in report["findings"]}) == (
        1,
        {"delivery-A-17.meta.json"},
    )
    assert "Private" not in str(report)


def test_fixed_width_without_widths_moves_nothing(partner, deliver):
    (partner.directory / "contract.yaml").write_text(FEED % ("", ""))
    partner.send()
    code, report = deliver(contentFormat="fixed-width", contentProfile="contract.yaml")
    assert (code, partner.places()) == (2, ["inbox", "inbox"])
    assert "`width`" in report["findings"][0]["message"]


def test_a_number_of_absurd_size_is_refused_and_not_taken_for_infinity(tmp_path):
    (schema := tmp_path / "schema.json").write_text('{"items": {"type": "number"}}')
    (file := tmp_path / "a.json").write_text("[1e9999999999999999999999]")
    assert [finding.code for finding in json_contract(schema)(file)] == ["limit"]
