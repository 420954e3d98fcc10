"""Exact typing: a text cell becomes the value that it spells, or a problem. Never a guess."""

from inbox_assets.values.arrow_types import arrow_type
from inbox_assets.values.typer import Typed, Typer

__all__ = ["Typed", "Typer", "arrow_type"]
