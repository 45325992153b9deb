"""Text into Collibra's rich text, and the meaning back out of it."""

from collections.abc import Iterable
from html import escape
from html.parser import HTMLParser
from typing import NamedTuple

from integration.model import Link

_BREAKS = frozenset(("br", "p", "div", "li", "pre", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"))


class Meaning(NamedTuple):
    text: str
    targets: tuple[str, ...]


def from_text(text: str) -> str:
    return "<br>".join(escape(text, quote=False).splitlines())


def from_code(code: str) -> str:
    return f"<pre><code>{escape(code, quote=False)}</code></pre>"


def from_links(links: Iterable[Link]) -> str:
    return "<br>".join(
        f'<a href="{escape(url)}">{from_text(text)}</a>' if url and is_web_url(url) else from_text(text)
        for text, url in links
    )


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("https://", "http://"))


def meaning(markup: str) -> Meaning:
    """What a reader sees and where the links lead, however the server has tidied the HTML."""
    reader = _Reader()
    try:
        reader.feed(markup)
        reader.close()
    except AssertionError:  # How HTMLParser refuses a broken declaration such as `<![x`.
        return Meaning(markup, ())
    return Meaning(" ".join("".join(reader.text).split()), tuple(reader.targets))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.targets += [value for name, value in attrs if tag == "a" and name == "href" and value]
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BREAKS:
            self.text.append(" ")

    def handle_data(self, data: str) -> None:
        self.text.append(data)
