"""Answers for a number: what changed it, where it came from, and whether all still agrees."""
