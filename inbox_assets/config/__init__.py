"""What the user wrote: the home, `inbox.yaml` and the feed files, checked and typed."""
