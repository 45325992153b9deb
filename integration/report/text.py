"""Formats users' text for the reports: on one line, or as the differences between two values."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

from integration.collibra.values import to_text
from integration.util.text import printable

WIDTH = 100
_CONTEXT = 30
_TOKEN = re.compile(r"\w+ ?|\s+|\S ?")
# difflib is slow on long, repetitive input, so a longer stretch of lines or words counts as one edit.
_MAX_COMPARED_ITEMS = 1_000


class Segment(NamedTuple):
    """A stretch of a value before and after a change. The two texts are equal where nothing changed."""

    old: str
    new: str


def one_line(value: Any, width: int | None = WIDTH) -> str:
    text = " ".join(printable(to_text(value)).split())
    if width is None or len(text) <= width:
        return text
    return text[: width - 1] + "…"


def in_words(status: str) -> str:
    """Soda's statuses are in camel case, such as notEvaluated."""
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", status).lower()


def limited(lines: Sequence[str], limit: int | None) -> Iterator[str]:
    """The first lines, and then how many were left out."""
    yield from lines[:limit]
    if limit is not None and len(lines) > limit:
        yield f"and {len(lines) - limit:,} more, which --report-json lists"


def segments(old: str, new: str) -> list[Segment]:
    """Compare the lines, then the words of changed lines. Joined together, the segments give both texts in full."""
    parts: list[Segment] = []
    for lines in _compare(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        parts += _compare(_TOKEN.findall(lines.old), _TOKEN.findall(lines.new))
    return _joined(parts)


def from_to(old: str, new: str) -> str:
    """Both values on one line. In long values, only the unchanged stretches are shortened."""
    before, after = one_line(old, width=None), one_line(new, width=None)
    if before == after and old != new:
        return f"{one_line(new)} (only whitespace differs)"
    if max(len(before), len(after)) > WIDTH:
        shown = list(_shortened(segments(_single_spaced(old), _single_spaced(new))))
        before, after = (one_line("".join(texts), width=None) for texts in zip(*shown, strict=True))
    return f"{before or '(none)'} → {after or '(none)'}"


def _single_spaced(text: str) -> str:
    return "\n".join(filter(None, (one_line(line, width=None) for line in text.splitlines())))


def _compare(before: list[str], after: list[str]) -> Iterator[Segment]:
    start = _common_length(before, after)
    end = _common_length(before[start:][::-1], after[start:][::-1])
    prefix, suffix = "".join(before[:start]), "".join(before[len(before) - end :])
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    yield Segment(prefix, prefix)
    if max(len(before), len(after)) > _MAX_COMPARED_ITEMS:
        yield Segment("".join(before), "".join(after))
    else:
        matcher = SequenceMatcher(None, before, after)
        for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            yield Segment("".join(before[old_start:old_end]), "".join(after[new_start:new_end]))
    yield Segment(suffix, suffix)


def _common_length(before: list[str], after: list[str]) -> int:
    differences = (index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differences, min(len(before), len(after)))


def _joined(parts: list[Segment]) -> list[Segment]:
    """Join neighbours that are both changed or both unchanged."""
    groups = groupby((each for each in parts if each.old or each.new), key=lambda each: each.old == each.new)
    return [Segment(*map("".join, zip(*group, strict=True))) for _, group in groups]


def _shortened(parts: list[Segment]) -> Iterator[Segment]:
    for index, (old, new) in enumerate(parts):
        if old != new or len(old) <= 2 * _CONTEXT:
            yield Segment(old, new)
            continue
        head = old[:_CONTEXT] if index > 0 or len(parts) == 1 else ""
        tail = old[-_CONTEXT:] if index < len(parts) - 1 else ""
        yield Segment(f"{head}…{tail}", f"{head}…{tail}")
