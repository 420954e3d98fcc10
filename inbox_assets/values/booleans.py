"""Read a column of booleans."""

import unicodedata
from functools import lru_cache

import numpy as np
import pyarrow as pa

from inbox_assets.config.columns import Column
from inbox_assets.formats.arrays import Vector, array_of, numbers_of
from inbox_assets.values.cells import Cells
from inbox_assets.values.problems import Outcome, Problem

_EVERYWHERE = ("true t yes y 1", "false f no n 0")
# Yes and no, and what the language's spreadsheets write for true and false.
_BY_LANGUAGE = {
    "de": ("ja j wahr", "nein falsch"),
    "es": ("sí s verdadero", "falso"),
    "fr": ("oui o vrai", "non faux"),
    "it": ("sì s vero", "falso"),
    "nl": ("ja j waar", "nee onwaar"),
    "pl": ("tak prawda", "nie fałsz"),
    "pt": ("sim s verdadeiro", "não falso"),
    "ru": ("да истина", "нет ложь"),
    "tr": ("evet e doğru", "hayır h yanlış"),
    "zh": ("是", "否"),
}
_FALSE, _TRUE, _MISSING, _OTHER = range(4)


def read_booleans(
    cells: Cells, native: Vector | None, column: Column, locale: str | None
) -> Outcome:
    encoded = cells.array.dictionary_encode(null_encoding="encode")
    index = numbers_of(encoded.indices, np.int32)
    words = [word and _plain(word) for word in encoded.dictionary.to_pylist()]

    def meanings(known: dict[str, int]) -> Vector:
        by_word = [_MISSING if word is None else known.get(word, _OTHER) for word in words]
        return np.array(by_word, np.uint8).take(index)

    known = _words(column.true_values, column.false_values, locale)
    read = meanings(known)
    if native is not None:
        read = np.where(native, meanings(known | {"true": _TRUE, "false": _FALSE}), read)
    values = array_of(pa.bool_(), read == _TRUE, read <= _TRUE)
    bad = read == _OTHER
    return values, bad * np.uint8(Problem.NOT_A_BOOLEAN) if bad.any() else None


def _plain(word: str) -> str:
    """Without case or Latin accents, but with its punctuation: `+` and `-` are answers too."""
    letters = unicodedata.normalize("NFD", word.strip().casefold()).replace("ı", "i")
    return (
        letters
        if letters.isascii()
        else "".join(c for c in letters if not "\u0300" <= c <= "\u036f")
    )


@lru_cache(maxsize=256)
def _words(true: tuple[str, ...], false: tuple[str, ...], locale: str | None) -> dict[str, int]:
    yes, no = _BY_LANGUAGE.get((locale or "").partition("_")[0], ("", ""))
    sides = (
        (_TRUE, () if true else f"{_EVERYWHERE[0]} {yes}".split()),
        (_FALSE, () if false else f"{_EVERYWHERE[1]} {no}".split()),
        (_TRUE, true),
        (_FALSE, false),
    )
    return {_plain(word): meaning for meaning, words in sides for word in words}
