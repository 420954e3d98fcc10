"""One of our HTML pages as its reader sees it."""

from html.parser import HTMLParser


def words_of(path):
    parser, texts = HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(path.read_text().partition("</style>")[2])
    return " ".join(" ".join(texts).split())
