"""Feeds and models share one space of names."""

from typing import Self


class ModelKey(str):
    """A model's name wherever a feed's would stand: in locks, the journal, events and alerts."""

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(f"models.{name}")

    @property
    def name(self) -> str:
        return self.removeprefix("models.")


def read_key(stored: str) -> str:
    """A feed's name or a model's key, from its text in a file or the ledger."""
    return ModelKey(stored) if stored.startswith("models.") else stored
