"""The frame of every HTML page that we write: one file, which loads nothing and runs nothing."""

from collections.abc import Iterable
from html import escape


def html_page(title: str, style: str, body: Iterable[str], language: str = "en") -> str:
    head = [
        "<!doctype html>",
        f'<html lang="{language}">',
        '<meta charset="utf-8">',
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>",
        f"<style>{style}</style>",
    ]
    return "\n".join([*head, *body, "</html>\n"])
