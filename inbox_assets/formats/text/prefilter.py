"""Finds the few lines that a pattern may match, so that Python's `re` need not see them all.

A pattern is rewritten for Arrow's RE2, and only ever loosened: what RE2 lacks or reads otherwise
becomes "anything", and quotes and padding may stand wherever `Dialect.spellings` drops them.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_ANYTHING = ".*"
_FEW = 16


def candidates(
    texts: pa.Array, patterns: Sequence[re.Pattern[str]], delimiter: str = "", quote: str = ""
) -> NDArray[np.bool_]:
    found = np.zeros(len(texts), bool)
    if len(texts) <= _FEW:
        return ~found
    import pyarrow.compute as pc

    for pattern in patterns:
        try:
            hits = pc.match_substring_regex(texts, loosened(pattern, delimiter, quote))
        except pa.ArrowInvalid:
            return np.ones(len(texts), bool)
        found |= hits.to_numpy(zero_copy_only=False)
    return found


@lru_cache(maxsize=256)
def loosened(pattern: re.Pattern[str], delimiter: str, quote: str) -> str:
    try:
        tree = import_module("re._parser").parse(pattern.pattern)
    except (ImportError, AttributeError):
        # The parser is private to Python. Without it every line is a candidate: slow, but right.
        return ""
    rewrite = _Rewrite(delimiter, quote)
    return "(?s)" + rewrite.sequence(tree, fold=bool(pattern.flags & re.IGNORECASE))


class _Rewrite:
    def __init__(self, delimiter: str, quote: str) -> None:
        self._delimiter = delimiter
        self._quote = quote
        self._dropped = rf"[\s\v{''.join(map(_escaped, quote))}]*"

    def sequence(self, items: Any, *, fold: bool) -> str:
        return "".join(self._item(str(kind), value, fold) for kind, value in items)

    def _item(self, kind: str, value: Any, fold: bool) -> str:
        if kind == "LITERAL":
            return self._one_of([(value, value)], fold)
        if kind == "IN":
            return self._class(value, fold)
        if kind == "AT":
            if str(value).startswith("AT_BEGINNING"):
                return f"^{self._dropped}"
            return ""
        if kind == "BRANCH":
            return f"(?:{'|'.join(self.sequence(branch, fold=fold) for branch in value[1])})"
        if kind == "SUBPATTERN":
            return self.sequence(value[3], fold=fold or bool(value[1] & re.IGNORECASE))
        if kind.endswith("_REPEAT"):
            least, most, items = value
            times = f"{{{least},{most}}}" if most <= 20 else f"{{{min(least, 20)},}}"
            return f"(?:{self.sequence(items, fold=fold)}){times}"
        return "" if kind in ("ASSERT", "ASSERT_NOT") else _ANYTHING

    def _class(self, members: Any, fold: bool) -> str:
        ranges = []
        for kind, value in members:
            if str(kind) in ("LITERAL", "RANGE"):
                ranges.append(value if str(kind) == "RANGE" else (value, value))
            elif str(value) == "CATEGORY_DIGIT":
                ranges += [(0x30, 0x39), (0x660, 0x10FFFF)]
            elif str(value) == "CATEGORY_SPACE":
                ranges += [(9, 13), (0x1C, 0x20), (0x85, 0xA0), (0x1680, 0x3000)]
            else:
                return _ANYTHING
        return self._one_of(ranges, fold)

    def _one_of(self, ranges: list[tuple[int, int]], fold: bool) -> str:
        members = "".join(f"{_escaped(chr(low))}-{_escaped(chr(high))}" for low, high in ranges)
        # Python takes the four Turkish forms of `i` for one letter, and RE2 does not.
        if fold and any(low <= ord(i) <= high for low, high in ranges for i in "iIıİ"):
            members += "iIıİ"
        one = f"(?i:[{members}])" if fold else f"[{members}]"
        marks = self._delimiter + self._quote
        if any(low <= ord(mark) <= high for low, high in ranges for mark in marks):
            return rf"{self._dropped}(?:{one}|\x1f){self._dropped}"
        return one


def _escaped(character: str) -> str:
    return rf"\x{{{ord(character):x}}}"
