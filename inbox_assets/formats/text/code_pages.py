"""The legacy encodings: which one a locale implies, and which one some bytes suggest."""

import codecs
import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

_WINDOWS = {
    "cp1250": "bs cs hr hu pl ro sk sl sq sr_Latn",
    "cp1251": "be bg kk ky mk mn ru sr tt uk",
    "cp1252": "af br ca cy da de en es eu fi fo fr ga gd gl id is it lb ms nb nl nn no pt sv sw",
    "cp1253": "el",
    "cp1254": "az tr uz",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "cp950": "zh_TW zh_HK zh_MO zh_Hant",
    "gb18030": "zh",
}
_PAGES = {language: page for page, languages in _WINDOWS.items() for language in languages.split()}
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257")
_ASCII = bytes(range(128)).decode()
_PIECE = 2**17


def of_locale(locale: str) -> str | None:
    """What Windows saves text in there."""
    parts = locale.split("_")
    return _PAGES.get("_".join(parts[:2])) or _PAGES.get(parts[0])


@cache
def is_single_byte(encoding: str) -> bool:
    decoder = codecs.getincrementaldecoder(encoding)
    return all(len(decoder("replace").decode(bytes([byte]))) == 1 for byte in range(256))


def quick_utf8(block: bytes, page: str) -> bytes | None:
    """A single-byte page as UTF-8, faster than its codec where most of the text is ASCII.

    None where a character takes three bytes or does not exist, and the codec must do the work.
    """
    if (table := _two_bytes(page)) is None:
        return None
    source, pieces = np.frombuffer(block, np.uint8), []
    for start in range(0, len(source), _PIECE):
        piece = source[start : start + _PIECE]
        high = (piece > 127).nonzero()[0]
        values = piece.take(high)
        leads = table[0].take(values)
        if len(high) * 5 > len(piece) or not leads.all():
            return None
        high += np.arange(len(high))
        kept = np.ones(len(piece) + len(high), bool)
        kept[high] = False
        wider = np.empty(len(kept), np.uint8)
        wider[kept] = piece
        wider[high] = leads
        wider[high + 1] = table[1].take(values)
        pieces.append(wider.data)
    return b"".join(pieces)


@cache
def _two_bytes(page: str) -> NDArray[np.uint8] | None:
    if not is_single_byte(page) or bytes(range(128)).decode(page, "replace") != _ASCII:
        return None
    table = np.zeros((2, 256), np.uint8)
    for byte in range(128, 256):
        if len(encoded := bytes([byte]).decode(page, "replace").encode()) == 2:
            table[:, byte] = list(encoded)
    return table


def fits(sample: bytes, page: str) -> bool:
    """False for text in another script, which a Latin code page would decode into nonsense."""
    return page not in _LATIN or not _is_other_script(sample)


def likely(sample: bytes) -> str:
    """A suggestion for the user. No file is ever read by it."""
    if not _is_other_script(sample):
        # ğ, ı, ş and their capitals; in cp1252 these bytes are letters that only Iceland uses.
        if re.search(rb"[\xd0\xdd\xde\xf0\xfd\xfe]", sample):
            return "cp1254"
        if re.search(rb"[a-z][\xb3\xb9\x9c\x9f\xbf\xf8\xec][a-z]", sample):
            return _detected(sample, ["cp1250", "cp1252"]) or "cp1252"
        return "cp1252"
    lines = b"\n".join(line for line in sample.splitlines()[:-1] if not line.isascii()) or sample
    if re.fullmatch(rb"(?:[\x00-\x7f]|[\xa1-\xa3\xb0-\xd7][\xa1-\xfe])*+", lines):
        return "gb18030"
    return _detected(lines, [page for page in _WINDOWS if page not in _LATIN]) or "gb18030"


def _is_other_script(sample: bytes) -> bool:
    """Latin words have an accented letter here and there; other scripts have nothing else."""
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample[:50_000])]
    words = re.findall(rb"(?<![A-Za-z\x80-\xff])[\x80-\xff]{4,}(?![A-Za-z])", sample[:50_000])
    return sum(map(len, words)) * 2 > sum(runs) >= 4


def _detected(sample: bytes, pages: list[str]) -> str | None:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=pages).best()
    return best.encoding if best else None
