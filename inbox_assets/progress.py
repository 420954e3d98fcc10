"""How long work says how far it is."""

from collections.abc import Collection, Iterator
from typing import TypeVar

T = TypeVar("T")


class Progress:
    """This one tells nobody."""

    def update(self, task: str, done: float, total: float) -> None:
        pass

    def over(self, task: str, items: Collection[T]) -> Iterator[T]:
        for done, item in enumerate(items, 1):
            yield item
            self.update(task, done, len(items))
