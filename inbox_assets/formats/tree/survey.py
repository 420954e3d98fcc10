"""Where the records are, when the feed does not say, or says a place that has none."""

import re
from collections import Counter
from functools import lru_cache

from inbox_assets.config.base import fold
from inbox_assets.errors import BadFile
from inbox_assets.findings import Finding
from inbox_assets.formats.contract import Request
from inbox_assets.formats.header import is_value
from inbox_assets.formats.tree.events import OWN_TEXT, Event, Leaf, Open, Place
from inbox_assets.formats.tree.paths import Matcher, Route, parse, spelled, steps_of
from inbox_assets.words import listed, printable

_MOST_PLACES = 20_000
_LONG_LIST = 10
_FAILURE = re.compile("error|(?<!de)fault|exception|hata|fehler")
_ALL_WELL = re.compile(r"(?i)\s*(?:0*|false|none|no|ok|success)\s*")


class Survey:
    """A count of the places that it is shown."""

    def __init__(self, request: Request, xml: bool) -> None:
        self._request = request
        self._xml = xml
        routes = [(c, parse(c.path, xml) if c.path else None) for c in request.columns]
        inside = [(c, route) for c, route in routes if not (route and (route.up or route.anchored))]
        self._matcher = Matcher(inside, xml)
        self._wanted = len(inside)
        self._needed = sum(not column.may_be_absent for column, _ in inside)
        self._opens: Counter[Place] = Counter()
        self._leaves: Counter[Place] = Counter()
        self._empty: set[Place] = set()
        self._has_values = False
        self._failure: Place | None = None
        self.repeated: set[Place] = set()

    def add(self, event: Event, is_field: bool = False) -> None:
        if not isinstance(event, Open | Leaf):
            return
        place = event.place
        counts = self._opens if isinstance(event, Open) else self._leaves
        # An object whose keys are data has no end of places.
        if place in counts or len(counts) < _MOST_PLACES:
            counts[place] += 1
            if event.ordinals[-1] >= self._xml:
                self.repeated.add(place)
            if isinstance(event, Leaf) and not event.text:
                self._empty.add(place)
        if isinstance(event, Leaf) and event.text and not is_field:
            self._has_values |= not (self._xml and place[-1].startswith("@") and len(place) == 2)
            if not self._failure and _names_a_failure(place):
                self._failure = None if _ALL_WELL.fullmatch(event.text) else place

    def scores(self) -> dict[Place, int]:
        """How many of the declared columns each place has."""
        found: dict[Place, set[str]] = {}
        for leaf in self._leaves:
            for depth in range(1, len(leaf)):
                if owners := self._matcher.owners("/".join(leaf[depth:])):
                    found.setdefault(leaf[:depth], set()).update(owners)
                found.setdefault(leaf[:depth], set()).update(self._numbered(leaf[depth:]))
            if leaf in self.repeated and leaf[:-1] not in self.repeated:
                found.setdefault(leaf, set()).update(self._matcher.owners(OWN_TEXT))
        return {place: len(names) for place, names in found.items() if names}

    def _numbered(self, below: Place) -> list[str]:
        steps = steps_of(below)
        return [name for name, route in self._matcher.numbered.items() if route.leads_to(steps)]

    def has_enough(self) -> bool:
        if not self._request.columns:
            return bool(self.repeated)
        scores = self.scores().items()
        return any(score >= self._needed or place in self.repeated for place, score in scores)

    def choose(self) -> Place | None:
        if not self._request.columns:
            return self._likely()
        scores = self.scores()
        top = max(scores.values(), default=0)
        best = [place for place, score in scores.items() if score == top]
        if len(best) > 1:
            raise self.ambiguous(best)
        return best[0] if best else None

    def rivals(self, record: Place, score: int) -> list[Finding]:
        """Judges what lay outside the records, once the whole file has been seen."""
        scores = {place: its for place, its in self.scores().items() if place != record}
        if equals := [place for place, its in scores.items() if its >= score]:
            raise self.ambiguous([record, *equals])
        lists = self._lists()
        others = [
            place
            for place, count in self._opens.items()
            if record[: len(place)] != place
            and (scores.get(place, 0) * 2 > score or (count > 1 and place in lists))
        ]
        if not others:
            return []
        message = (
            f"The records at {_listed([record])} were read, and those at {_listed(others)} not. "
            f"If that is right, set `format.record` in {self._request.feed_file}."
        )
        return [Finding("other_records", message, "warn")]

    def ambiguous(self, places: list[Place]) -> BadFile:
        return BadFile(
            "ambiguous_record",
            f"The records could be at {_listed(places)}. Set `format.record` in "
            f"{self._request.feed_file} to the whole path of one, or to `//NAME` for all of one "
            "name.",
        )

    def require_empty(self, route: Route | None) -> None:
        """A file with no record is a day without rows only if it looks like one."""
        scores = self.scores()
        elsewhere = [place for place, score in scores.items() if score * 2 > self._wanted]
        if self._failure and not elsewhere:
            raise BadFile(
                "no_records",
                f"The file has no records, and reports an error at {_listed([self._failure])}. "
                "Ask the sender to send it again.",
            )
        if not elsewhere and self._looks_empty(route):
            return
        where = f"`format.record` in {self._request.feed_file}"
        if route is None:
            found = "No records with the declared columns were found."
        else:
            found = f'The file has no record "{self._request.format.record}".'
        if elsewhere:
            advice = f"The columns are at {_listed(elsewhere)}: correct {where}."
        elif not self._xml and len(self._empty) == 1 and not self._lists():
            advice = f"If {_listed(list(self._empty))} is their empty list, name it in {where}."
        elif likely := self._likely():
            advice = f"If they are at {_listed([likely])}, set {where}, and each column's `path`."
        else:
            advice = f"Set {where}."
        if self._xml and not elsewhere:
            advice += " Give `record` as a whole path for a file without records to count as empty."
        raise BadFile("no_records", f"{found} {advice}")

    def _looks_empty(self, route: Route | None) -> bool:
        if not self._xml:
            if route:
                return not self._opens or any(route.ends(steps_of(at)) for at in self._empty)
            return not self._has_values and (bool(self._empty) or not self._opens)
        if any(_names_a_failure(place) for place in self._opens if len(place) == 1):
            return False
        if route and route.steps:
            parent = Route(route.steps[:-1], anchored=route.anchored)
            for place in self._opens:
                holder = fold(place[-1]).startswith(route.steps[-1].name)
                if holder or (parent.steps and parent.ends(steps_of(place))):
                    return not any(at[: len(place)] == place for at in self._lists())
        return not self._has_values

    def ancestors_values(self, record: Place) -> list[str]:
        """The paths, from a record, of the single values in the lists that enclose it."""
        lists = [depth for depth in range(1, len(record)) if record[:depth] in self.repeated]
        paths = []
        for leaf in self._leaves if lists else ():
            shared = max(
                depth for depth in range(len(record) + 1) if leaf[:depth] == record[:depth]
            )
            own = (leaf[:depth] for depth in range(shared + 1, len(leaf) + 1))
            if lists[0] <= shared < min(len(record), len(leaf)) and self.repeated.isdisjoint(own):
                paths.append("../" * (len(record) - shared) + "/".join(leaf[shared:]))
        return paths

    def shortest(self, record: Place) -> str:
        """The simplest value of `record` that names this place alone."""
        name = record[-1]
        route = parse(name, self._xml)
        places = {*self._opens, *self._leaves}
        alone = [place for place in places if route.steps and route.ends(steps_of(place))]
        return name if alone == [record] else spelled(record)

    def _lists(self) -> dict[Place, int]:
        sizes = self._sizes()
        return {place: size for place, size in sizes.items() if place in self.repeated}

    def _sizes(self) -> Counter[Place]:
        """How many values lie below each place."""
        sizes: Counter[Place] = Counter()
        for leaf, count in self._leaves.items():
            for depth in range(1, len(leaf)):
                sizes[leaf[:depth]] += count
        return sizes

    def _likely(self) -> Place | None:
        """With no names to go by: the list that holds most, or else the one record."""
        sizes, lists = self._sizes(), self._lists()
        best = max(lists, key=lists.__getitem__, default=None)
        if best and (lists[best] * 3 >= self._leaves.total() or not self._xml):
            for place in sorted(lists, key=len):
                ratio = _LONG_LIST if self._opens[best] > 1 else 1
                inner = place[: len(best)] == best and lists[place] * 2 > lists[best]
                if inner and self._opens[place] > ratio * self._opens[best]:
                    best = place
            return best
        best = next(iter(sizes), None)
        for place in sorted(sizes, key=len):
            if best and place[:-1] == best and sizes[place] * 2 > sizes[best]:
                direct = (leaf for leaf in self._leaves if leaf[:-1] == best)
                bare = all(leaf[-1].startswith("@") for leaf in direct)
                lists_one = any(inner[:-1] == place and _is_plural(inner) for inner in sizes)
                best = place if bare or lists_one or _is_plural(place) else best
        bare_lists = [leaf for leaf in self._leaves if leaf in self.repeated]
        if bare_lists and self._leaves[bare_lists[0]] * 2 > self._leaves.total():
            return bare_lists[0]
        return best


def _is_plural(place: Place) -> bool:
    """Whether its parent is named after it, as in `orders/order`."""
    return fold(place[-2]).startswith(fold(place[-1]))


@lru_cache(maxsize=4096)
def _names_a_failure(place: Place) -> bool:
    return any(_FAILURE.search(fold(name)) for name in place)


def _listed(places: list[Place]) -> str:
    """A key that looks like data is not quoted."""
    masked = (tuple("*" if is_value(name) else name[:60] for name in place) for place in places)
    shown = list(dict.fromkeys(f'"{printable(spelled(place))}"' for place in masked))
    return listed(shown, 4)
