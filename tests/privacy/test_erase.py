"""A person's value is only ever in tables and files, and `erase` takes it out of those."""

import gzip
import io
import shutil
import zipfile

import pyarrow.parquet as pq
import pytest

from inbox_assets.errors import ConfigError
from tests.support.home import ANKARA, IZMIR, ORDERS
from tests.support.receivers import web_hook

PERSON = "Zq7person"
HEAD = "order_id,customer,amount\n"


def content(path):
    raw = path.read_bytes()
    if raw.startswith(b"PAR1"):
        return repr(pq.ParquetFile(path).read().to_pylist()).encode() + raw
    if raw.startswith(b"\x1f\x8b"):
        return gzip.decompress(raw)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return raw


def places(home, value=PERSON):
    files = (path for path in home.root.rglob("*") if path.is_file())
    found = (path for path in files if value.lower().encode() in content(path).lower())
    return sorted(path.relative_to(home.root).as_posix() for path in found)


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    return buffer.getvalue()


def test_the_value_is_in_no_log_alert_ledger_or_event_and_after_erase_nowhere(home):
    summary = {"by": "customer", "measures": {"revenue": "sum(amount)", "last": "max(customer)"}}
    home.feed(gates={"rejected": {"max": 3}}, summary=summary)
    home.write(
        "models/people.sql", "select upper(customer) as who from orders.temiz where _day = $day"
    )
    home.drop("orders_izmir_20260301.csv", f"{HEAD}1,{PERSON},1\n2,other,2\n")
    home.drop("orders_izmir_20260301_b.csv", f"{HEAD}2,other,2\n")
    mixed = f"{HEAD}1, {PERSON.upper()} ,1\n2,{PERSON},x\n3,{PERSON}\n4,other,4\n5,other,y\n"
    home.drop(IZMIR, gzip.compress(mixed.encode()))
    home.drop("orders_izmir_20260302_b.csv", HEAD + f"1,{PERSON},x\n" * 4 + "9,other,9\n")
    home.drop(ANKARA, zipped(f"1,{PERSON},1\n2,other,2\n"))
    with web_hook() as hook:
        home.settings(alerts=[hook.url])
        told = home.cli("run", "--json", code=1).output + home.cli("status", code=1).output
        alerts = hook.take()
        assert alerts and PERSON.lower() not in (told + repr(alerts)).lower()
        before = places(home)
        assert all(
            p.startswith(("data/", ".inbox/tables/orders", ".inbox/tables/models")) for p in before
        )
        assert not any(".report." in path for path in before)

        assert "Nothing was changed" in home.cli("erase", "orders", "customer", PERSON).stdout
        assert places(home) == before
        home.cli("erase", "orders", "customer", "-", "--yes", code=1, input=f"{PERSON}\n")
        assert places(home) == [
            f"data/orders/hatali/{ANKARA}",
            "data/orders/hatali/orders_izmir_20260302_b.csv",
        ]
        home.cli("erase", "orders", "customer", PERSON, "--yes", "--unloaded")
    assert places(home) == home.problems() == home.disagreements() == []
    assert (home.amounts(), home.column("select who from models.people")) == (
        ["2.00", "4.00"],
        ["OTHER"] * 2,
    )
    counts = "select rows_read, rows_loaded, rows_rejected, rows_erased from inbox.files "
    counts += f"where name = '{IZMIR}'"
    assert home.sql(counts) == [(5, 1, 1, 3)]
    home.backfill()
    assert (home.sql(counts), home.disagreements()) == ([(5, 1, 1, 3)], [])


def test_no_resent_file_brings_them_back_and_control_totals_still_hold(home):
    fields = {"total": {"pattern": "^TOTAL,(.+)", "type": "decimal"}}
    home.feed(fields=fields, gates={"totals": "sum(amount) = total"})
    first = f"{HEAD}1,{PERSON},1\n2,other,2\nTOTAL,3\n"
    home.deliver(IZMIR, first)
    home.drop("orders_izmir_20260303.csv", f"{HEAD}1,{PERSON},5\n2,other,2\nTOTAL,7\n")
    home.scan()
    home.cli("erase", "orders", "customer", PERSON, "--yes")
    home.deliver(IZMIR, first)
    home.backfill()
    assert home.sql("select state, rows_erased from inbox.files order by delivery") == [
        ("finished", 1),
        ("finished", 1),
        ("skipped", None),
    ]
    assert (home.amounts(), places(home), home.problems()) == (["2.00", "2.00"], [], [])


def test_a_number_is_erased_in_any_spelling_and_no_other_with_it(home):
    home.deliver(IZMIR, f"{HEAD}0042,a,1\n1420,b,42\n")
    home.deliver(ANKARA, f"{HEAD}142,c,42\n")
    home.cli("erase", "orders", "order_id", "42", "--yes")
    assert (home.amounts("ham"), home.files("tamam")) == (["42", "42"], [f"2026-03-02/{ANKARA}"])


def test_records_that_share_a_line_are_told_apart(home):
    home.feed(gates={"rejected": {"max": 2}})
    people = [(PERSON, "1"), (PERSON, '"x"'), ("other", "3"), ("other", '"y"')]
    records = (
        f'{{"order_id": {n}, "customer": "{who}", "amount": {amount}}}'
        for n, (who, amount) in enumerate(people)
    )
    home.deliver(IZMIR, f"[{', '.join(records)}]")
    home.cli("erase", "orders", "customer", PERSON, "--yes")
    assert (home.amounts(), home.column("select value from orders.rejects")) == (["3.00"], ["y"])


@pytest.mark.parametrize("harm", ["key", "column"])
def test_a_lost_key_or_a_dropped_column_stops_the_feed(home, harm):
    home.cli("erase", "orders", "customer", PERSON, "--yes")
    if harm == "key":
        shutil.move(home.home.private / "erasure.key", home.root.parent)
    else:
        home.feed(columns=ORDERS["columns"][::2])
    home.drop(customer=PERSON)
    assert "erase" in home.cli("run", code=2).stderr
    assert (home.amounts("ham"), home.files("hatali")) == ([], [])


def test_a_file_that_an_erasure_on_record_will_delete_cannot_be_accepted(home):
    home.deliver(content=f"{HEAD}1,{PERSON},1\n2,other,x\n")
    home.erase("customer", PERSON, unloaded=True)
    with pytest.raises(ConfigError, match="no longer kept"):
        home.requeue(1)
    home.run()
    assert home.problems() == [] and PERSON not in home.stored_text()
