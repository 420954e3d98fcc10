"""Exact typing: a text cell becomes the value that it spells, or a problem. Never a guess."""
