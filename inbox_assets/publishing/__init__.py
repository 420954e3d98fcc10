"""Applies decisions to the tables, the files and the ledger: all of each, or none."""
