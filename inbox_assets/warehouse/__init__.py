"""The tables: Parquet files, a file per feed, table and day, and the DuckDB views over them."""
