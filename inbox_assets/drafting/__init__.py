"""Drafts of feed files, from samples or from a Table Schema."""
