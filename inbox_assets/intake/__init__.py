"""A file's way through the four folders: wait, claim, fetch, and archive or quarantine."""
