"""What a file shows of its conventions: the decimal mark, and the order of day and month."""

from collections.abc import Iterable, Mapping
from typing import Literal

from inbox_assets.errors import StartOver
from inbox_assets.values import locales

Topic = Literal["decimal", "order"]
_MIXED = "mixed"
_REJECTED = "_rejected"


class Evidence:
    """Cells that can be read only one way settle those that can be read two ways.

    A column's own cells come first. Without any, the delimiter and the locale decide, provided
    that they agree with each other and that no other column contradicts them.
    """

    def __init__(
        self, settled: Mapping[str, str], locale: str | None, detected: Mapping[str, str]
    ) -> None:
        self.locale = locale
        self._detected = detected
        self._shown: dict[Topic, dict[str, str]] = {"decimal": {}, "order": {}}
        self._used: dict[tuple[Topic, str], set[str | None]] = {}
        self._borrowing = False
        for topic, shown in self._shown.items():
            for key, value in settled.items():
                if key.startswith(f"{topic}:"):
                    shown[key.partition(":")[2]] = value

    def note(self, topic: Topic, column: str, conventions: Iterable[str]) -> None:
        shown = self._shown[topic]
        for convention in conventions:
            if shown.setdefault(column, convention) != convention:
                shown[column] = _MIXED

    def doubt(self, topic: Topic, conventions: Iterable[str]) -> None:
        """Note what is too weak to settle a column, but enough to contradict the locale."""
        self.note(topic, _REJECTED, conventions)

    def choose(self, topic: Topic, column: str) -> str | None:
        """How to read the column's ambiguous cells, by all that is known so far."""
        choice = self._verdict(topic, column)
        self._used.setdefault((topic, column), set()).add(choice)
        return choice

    @property
    def was_asked(self) -> bool:
        return bool(self._used)

    def finish(self) -> dict[str, str]:
        shown = {
            f"{topic}:{column}": value
            for topic, columns in self._shown.items()
            for column, value in columns.items()
        }
        assumed = {}
        for (topic, column), choices in self._used.items():
            verdict = self._verdict(topic, column)
            # Only now is the evidence whole, so a single further reading is always enough.
            if choices != {verdict}:
                raise StartOver(shown)
            if verdict and column not in self._shown[topic]:
                # Under a key that is never read back, so that a corrected locale takes effect.
                assumed[f"assumed {topic}:{column}"] = verdict
        return shown | assumed

    def for_fields(self) -> "Evidence":
        """A field is one cell, so the table's columns speak for it."""
        fields = Evidence({}, self.locale, self._detected)
        fields._borrowing = True
        for topic, shown in self._shown.items():
            fields.note(topic, "", [value for name, value in shown.items() if name != _REJECTED])
        return fields

    def _verdict(self, topic: Topic, column: str) -> str | None:
        shown = self._shown[topic]
        if column in shown:
            return None if shown[column] == _MIXED else shown[column]
        voices = set(shown.values())
        if not (self._borrowing and voices):
            hints = self._hints(topic)
            voices = hints and hints | voices
        return voices.pop() if len(voices) == 1 and _MIXED not in voices else None

    def _hints(self, topic: Topic) -> set[str]:
        if topic == "order":
            hints = [locales.date_order(self.locale)]
        else:
            by_delimiter = "." if self._detected.get("delimiter") == "," else None
            hints = [locales.decimal_mark(self.locale), by_delimiter]
        return {hint for hint in hints if hint}
