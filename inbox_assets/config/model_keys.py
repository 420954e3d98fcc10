"""Feeds and models share one space of names."""


def model_key(name: str) -> str:
    """A model's name wherever a feed's would stand: in locks, the journal, events and alerts."""
    return f"models.{name}"


def model_name(key: str) -> str | None:
    """None for a feed."""
    return key.removeprefix("models.") if key.startswith("models.") else None
