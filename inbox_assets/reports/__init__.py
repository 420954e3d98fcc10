"""Pages for people who do not use Dagster."""
