"""Dagster's own processes and storage: `serve`, the workers and the instance."""
