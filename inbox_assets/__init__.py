"""Partners' daily files as Dagster assets in DuckDB."""
