"""Converts text to Collibra's rich text (HTML), and compares rich text by content."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser

from integration.model import Link

_BREAKS = frozenset(("br", "p", "div", "li", "pre", "tr", "td", "th", "h1", "h2", "h3", "h4", "h5", "h6"))


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    targets: tuple[str, ...] = ()
    # The lines of its code blocks, where spaces count.
    code: tuple[str, ...] = ()


def from_text(text: str) -> str:
    return "<br>".join(escape(text, quote=False).splitlines())


def from_code(code: str) -> str:
    return f"<pre><code>{escape(code, quote=False)}</code></pre>"


def from_links(links: Iterable[Link]) -> str:
    return "<br>".join(map(_from_link, links))


def _from_link(link: Link) -> str:
    text, url = link
    return f'<a href="{escape(url)}">{from_text(text)}</a>' if url and is_web_url(url) else from_text(text)


def is_web_url(url: str) -> bool:
    return url.lower().startswith(("https://", "http://"))


def same_content(stored: str, wanted: str) -> bool:
    existing, desired = parse(stored), parse(wanted)
    # Collibra may add links of its own to plain words.
    same_links = not desired.targets or existing.targets == desired.targets
    # A server that drops or folds a block's lines would otherwise have it rewritten for ever.
    same_layout = min(len(existing.code), len(desired.code)) < 2 or existing.code == desired.code
    return existing.text == desired.text and same_links and same_layout


def parse(markup: str) -> Content:
    """The visible text and the link targets, however the server has normalised the HTML."""
    reader = _Reader()
    try:
        reader.feed(markup)
        reader.close()
    except AssertionError:  # How HTMLParser refuses a broken declaration such as `<![x`.
        return Content(markup)
    code = (line.rstrip() for line in "".join(reader.code).replace("\xa0", " ").strip().splitlines())
    return Content(" ".join("".join(reader.text).split()), tuple(reader.targets), tuple(filter(None, code)))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text: list[str] = []
        self.targets: list[str] = []
        self.code: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.targets += [value for name, value in attrs if tag == "a" and name == "href" and value]
        self.handle_endtag(tag)
        self._in_code |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if tag in _BREAKS:
            self.handle_data("\n")
        self._in_code &= tag != "pre"

    def handle_data(self, data: str) -> None:
        self.text.append(data)
        if self._in_code:
            self.code.append(data)
