"""Random tables, written in each format, then read whole, cut short and damaged."""

import json
import random
import re
from xml.etree import ElementTree
from xml.sax.saxutils import escape, quoteattr

import pytest

from inbox_assets.errors import BadFile

COLUMNS = ["id", "city", "note"]
PIECES = [*"aZ09 ,:{}[]<>&\"'\\/\n\tğİ北😀\u2028\x85", "]]>", "null", "&amp;", "</o>"]


def table(rng):
    def text():
        return "".join(rng.choices(PIECES, k=rng.randrange(6)))

    return [(str(id), text(), text()) for id in range(rng.randint(1, 7))]


def xml_record(rng, row):
    attributes = elements = ""
    for name, text in rng.sample(list(zip(COLUMNS, row, strict=True)), 3):
        if rng.random() < 0.3:
            attributes += rng.choice(" \n") + f"{name}={quoteattr(text)}"
        else:
            plain = "]]>" in text or rng.random() < 0.7
            body = escape(text) if plain else f"<![CDATA[{text}]]>"
            elements += rng.choice(["", "\n  "]) + f"<{name}>{body}</{name}>"
    return f"<o{attributes}>{elements}</o>"


def write(rng, kind, rows):
    """The file, and each row with its line."""
    text = rng.choice(["", "\n"]) + {"xml": "<r>", "json": '{"o": [', "jsonl": ""}[kind]
    lined = []
    for row in rows:
        text += "," * (kind == "json" and bool(lined)) + rng.choice(["", "\n", "\n\n"])
        lined.append((text.count("\n") + 1, *row))
        record = dict(rng.sample(list(zip(COLUMNS, row, strict=True)), 3))
        indent = rng.choice([None, 2]) if kind == "json" else None
        spelled = json.dumps(record, indent=indent, ensure_ascii=rng.random() < 0.5)
        text += xml_record(rng, row) if kind == "xml" else spelled + "\n" * (kind == "jsonl")
    text += {"xml": "</r>", "json": "]}", "jsonl": ""}[kind]
    return text.replace("\n", rng.choice(["\n", "\r\n", "\r"])), lined


def options(rng, kind):
    return {"type": kind, "record": rng.choice([None, "$" if kind == "jsonl" else "o"])}


def independently(kind, content):
    """The records by the standard library's own readers, which raise on a broken file."""
    if kind == "xml":
        root = ElementTree.fromstring(content.lstrip())
        return [o.attrib | {child.tag: child.text or "" for child in o} for o in root]
    if kind == "json":
        return next(iter(json.loads(content).values()))
    return [json.loads(line) for line in re.split(rb"[\r\n]", content) if line.strip()]


@pytest.fixture(params=["xml", "json", "jsonl"])
def kind(request):
    return request.param


def test_values_and_lines_come_back(read, kind):
    for seed in range(100):
        rng = random.Random(seed)
        text, rows = write(rng, kind, table(rng))
        content = text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
        reading = read(content, COLUMNS, **rng.choice([{}, options(rng, kind)]))
        assert (reading.rows, reading.faults) == (rows, []), seed


def test_a_file_cut_short_never_passes_for_whole(read, kind):
    for seed in range(100):
        rng = random.Random(seed)
        text, rows = write(rng, kind, table(rng))
        content = text.encode()[: rng.randrange(len(text.encode()))]
        try:
            reading = read(content, COLUMNS, **options(rng, kind))
        except BadFile:
            continue
        assert kind == "jsonl", seed
        assert reading.rows == rows[: len(reading.rows)], seed
        lines = [line for line in content.splitlines() if line.strip()]
        assert len(reading.rows) + len(reading.faults) == len(lines), seed


def test_a_damaged_file_gives_a_finding_or_what_is_there(read, kind):
    passed = 0
    for seed in range(300):
        rng = random.Random(seed)
        content = bytearray(write(rng, kind, table(rng))[0].encode())
        at = rng.randrange(len(content))
        content[at : at + rng.randrange(4)] = rng.choices(b'<>/"{}[],:\\&\n x1\xff\0', k=seed % 3)
        try:
            reading = read(bytes(content), COLUMNS, **options(rng, kind))
        except BadFile:
            continue
        if reading.faults or reading.warnings or any(reading.extra):
            continue
        records = independently(kind, bytes(content))
        folded = [{re.sub(r"\W", "", k): v for k, v in record.items()} for record in records]
        assert reading.cells == [tuple(map(record.get, COLUMNS)) for record in folded], seed
        passed += 1
    assert passed > 10
