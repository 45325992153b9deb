"""The wording of a digest, as text and as HTML."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from html import escape

from integration.collibra.client import asset_url
from integration.history.records import Transition
from integration.util.text import printable

MAX_TRANSITIONS = 50
_MAX_NAME_LENGTH = 200
# In the order in which they are shown.
_HEADINGS = {"failing": "Failing", "lost": "Without a current result", "recovered": "Recovered", "removed": "Removed"}
# Chat services read these even in plain text: <!channel> or a tag, and then @here, [text](url) and a bare URL.
_TAG_START = re.compile(r"<(?![\s=\d])")
_MENTION_OR_LINK = re.compile(r"(?<=@)|(?<=\])(?=[(\[:])|(?<=:)(?=//)")
_ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Line:
    text: str = ""
    url: str = ""


@dataclass(frozen=True)
class Message:
    title: str
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return "\n".join(line.text + line.url for line in self.lines)

    @property
    def html(self) -> str:
        # A link shows its URL, because the plain-text part of an e-mail keeps only what is shown.
        return "<br>".join(
            escape(line.text) + (line.url and f'<a href="{escape(line.url)}">{escape(line.url)}</a>')
            for line in self.lines
        )


def digest(transitions: Collection[Transition], collibra_url: str) -> Message:
    """The title becomes a header, so it has only counts."""
    counts = Counter[str](each.kind for each in transitions)
    title = ", ".join(f"{counts[kind]:,} {heading.lower()}" for kind, heading in _HEADINGS.items() if counts[kind])
    kinds = list(_HEADINGS)
    ordered = sorted(
        transitions, key=lambda each: (kinds.index(each.kind), each.status != "fail", each.dataset, each.check)
    )
    lines = [line for each in ordered[:MAX_TRANSITIONS] for line in (*_describe(each, collibra_url), Line())]
    if rest := len(ordered[MAX_TRANSITIONS:]):
        lines += [Line(f"And {rest:,} more."), Line()]
    return Message(f"Data quality checks: {title}", tuple(lines[:-1]))


def _describe(transition: Transition, collibra_url: str) -> Iterator[Line]:
    heading = "Warning" if transition.kind == "failing" and transition.status == "warn" else _HEADINGS[transition.kind]
    yield Line(f"{heading}: {_inert(transition.check)}")
    if table := transition.table_name or transition.dataset:
        yield Line(f"Table: {_inert(table)}" + (f", column {_inert(transition.column)}" if transition.column else ""))
    if transition.failed_rows is not None:
        of_loaded = "" if transition.loaded_rows is None else f" of {transition.loaded_rows:,}"
        yield Line(f"Failed rows: {transition.failed_rows:,}{of_loaded}")
    yield Line("Collibra: ", asset_url(collibra_url, transition.asset_id))
    if transition.soda_url and re.fullmatch(r"https?://[\w.:/?&=%#~+-]+", transition.soda_url):
        yield Line("Soda: ", transition.soda_url)


def _inert(name: str) -> str:
    """The name on one line, in a form that no service reads as a mention, a tag or a link."""
    if len(name) > _MAX_NAME_LENGTH:
        name = name[:_MAX_NAME_LENGTH] + "…"
    return _MENTION_OR_LINK.sub(_ZERO_WIDTH_SPACE, _TAG_START.sub("< ", printable(name)))
