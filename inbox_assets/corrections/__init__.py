"""What a person asks of stored days: backfill, rollback, replay, and a dry run."""
