"""Regular expressions as profiles write them, which is the Java way."""

import re
import warnings

_CLASSES = {
    "Alpha": "a-zA-Z",
    "Alnum": "a-zA-Z0-9",
    "Digit": "0-9",
    "Lower": "a-z",
    "Upper": "A-Z",
    "XDigit": "0-9a-fA-F",
}
_TOKEN = re.compile(r"\\Q.*?(?:\\E|\Z)|\\k<\w+>|\\p\{\w+\}|\\.|\(\?<(?![=!])|.", re.DOTALL)


def compile_java(pattern: str) -> re.Pattern[str]:
    """Raises `ValueError` for what is invalid, or would mean something else in Python."""
    pieces = []
    in_class = False
    for token in _TOKEN.findall(pattern):
        if token == "[" and in_class:
            raise ValueError(r"has a class inside a class; write it as one, or write \[")
        if token in "[]":
            in_class = token == "["
        pieces.append(_translate(token, in_class))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", FutureWarning)
            return re.compile("".join(pieces), re.ASCII)
    except (re.error, FutureWarning) as error:
        raise ValueError(f"is not a valid regular expression: {error}") from None


def _translate(token: str, in_class: bool) -> str:
    if token.startswith(r"\Q"):
        return re.escape(token[2:].removesuffix(r"\E"))
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith(r"\p{") and (members := _CLASSES.get(token[3:-1])):
        return members if in_class else f"[{members}]"
    if token == "(?<" and not in_class:
        return "(?P<"
    return r"\Z" if token == r"\z" else token
