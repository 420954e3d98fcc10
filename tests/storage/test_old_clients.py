"""A BI tool may hold a much older DuckDB than ours."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.home import ANKARA, IZMIR

OLDEST = Path(__file__).parents[2] / ".venv/tools/duckdb-1.0"
CLIENT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import duckdb
assert duckdb.__version__.startswith("1.0.")
warehouse = duckdb.connect(sys.argv[2], read_only=True)
print(json.dumps([warehouse.execute(query).fetchall() for query in sys.argv[3:]]))
"""
QUERIES = [
    f"select count(*) from {table} where {condition}"
    for table in ("orders.ham", "orders.temiz", "orders.ozet", "orders.latest", "orders.rejects")
    for condition in ("true", "_day = '2026-03-02'", "_day > '2026-03-02'", "_day < '2030-01-01'")
]


def test_duckdb_1_0_gets_the_same_answers(home):
    if not OLDEST.exists():
        pytest.skip("DuckDB 1.0 is not installed")
    home.deliver(IZMIR)
    home.deliver(ANKARA, "order_id,customer,amount\n7,Ada,1.00\n")
    home.deliver(ANKARA, "order_id,customer,amount\n7,Ada,2.00\n8,Can,3.00\n")
    command = [sys.executable, "-c", CLIENT, OLDEST, home.home.warehouse, *QUERIES]
    answers = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert [rows[0][0] for rows in answers] == [home.sql(query)[0][0] for query in QUERIES]
    assert answers[5][0][0] > 2
