"""Fields in a tree: a value that is found by its `path`, or else by its name."""

from collections.abc import Sequence
from functools import lru_cache

from inbox_assets.formats.contract import FieldText, Request
from inbox_assets.formats.tree.events import Leaf, Native, Place
from inbox_assets.formats.tree.paths import Route, Step, parse, steps_of

_KEPT = 1000


class Fields:
    """A match from the root wins over one further down, such as `count` in `meta/count`."""

    def __init__(self, request: Request, xml: bool) -> None:
        self._routes = [
            (name, parse(text, xml))
            for name, spec in request.fields.items()
            if spec.path or not spec.pattern
            for text in ([spec.path] if spec.path else [name, f"@{name}", *spec.aliases])
        ]
        self._found: dict[tuple[str, bool], list[FieldText]] = {}
        self._at = lru_cache(maxsize=4096)(self._candidates)

    def from_root(self, steps: Sequence[Step]) -> list[str]:
        return list({name: None for name, route in self._routes if _from_root(route, steps)})

    def offer(self, leaf: Leaf) -> bool:
        """Whether a field takes the value."""
        taken = {}
        for name, route in self._at(leaf.place):
            steps = steps_of(leaf.place, leaf.ordinals)
            if route.ends(steps):
                taken[name] = _from_root(route, steps)
        for name, from_root in taken.items():
            self.add(name, leaf.text, leaf.line, from_root)
        return bool(taken)

    def add(self, name: str, text: str | None, line: int, from_root: bool = True) -> None:
        if text is None:
            return
        found = self._found.setdefault((name, from_root), [])
        # A path into every record must not fill the memory; a differing value still shows.
        if len(found) < _KEPT or (len(found) == _KEPT and text != found[0].text):
            found.append(FieldText(str(text), line, isinstance(text, Native)))

    def found(self) -> dict[str, list[FieldText]]:
        ranked = sorted(self._found.items(), key=lambda item: item[0][1])
        return {name: texts for (name, _), texts in ranked}

    def _candidates(self, place: Place) -> list[tuple[str, Route]]:
        steps = steps_of(place)
        return [(name, route) for name, route in self._routes if route.unnumbered().ends(steps)]


def _from_root(route: Route, steps: Sequence[Step]) -> bool:
    return not route.anywhere and (route.leads_to(steps) or route.leads_to(steps[1:]))
