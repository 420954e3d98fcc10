"""dlt on its fastest CSV path, into DuckDB, with no rules."""

import os
import sys

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import dlt
from dlt.sources.filesystem import filesystem, read_csv_duckdb

output, files = sys.argv[1:]
directory, pattern = os.path.split(files)
rows = filesystem(directory, file_glob=pattern) | read_csv_duckdb(
    use_pyarrow=True, chunk_size=500_000
)
destination = dlt.destinations.duckdb(f"{output}/orders.duckdb")
dlt.pipeline("bench", output, destination=destination).run(rows.with_name("orders"))
