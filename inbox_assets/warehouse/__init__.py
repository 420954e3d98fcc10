"""Parquet files and DuckDB: where a table's files lie, how they are written, and the views."""
