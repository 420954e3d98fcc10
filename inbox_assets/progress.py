"""How long work says how far it is."""


class Progress:
    """This one tells nobody."""

    def update(self, task: str, done: float, total: float) -> None:
        pass
