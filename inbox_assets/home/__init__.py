"""A home: its paths, what its files describe, and its ledger, tables and locks when open."""
