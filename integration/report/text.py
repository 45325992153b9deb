"""Formats users' text for the reports: on one line, or as the differences between two values."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from integration.collibra.attribute_values import to_text

WIDTH = 100
_CONTEXT = 30
_TOKEN = re.compile(r"\w+ ?|\s+|\S ?")
# difflib can take quadratic time, so a longer stretch between the first and the last edit counts as one edit.
_MAX_COMPARED_TOKENS = 5_000


class Segment(NamedTuple):
    """A stretch of a value before and after a change. The two texts are equal where nothing changed."""

    old: str
    new: str


def one_line(value: Any, width: int | None = WIDTH) -> str:
    printable = "".join(char if char.isprintable() else " " for char in to_text(value))
    text = " ".join(printable.split())
    if width is None or len(text) <= width:
        return text
    return text[: width - 1] + "…"


def segments(old: str, new: str) -> list[Segment]:
    """Compare word by word. Joined together, the segments give both texts in full."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    start = _common_length(before, after)
    end = _common_length(before[start:][::-1], after[start:][::-1])
    prefix, suffix = "".join(before[:start]), "".join(before[len(before) - end :])
    middle = _compare(before[start : len(before) - end], after[start : len(after) - end])
    return [each for each in (Segment(prefix, prefix), *middle, Segment(suffix, suffix)) if each.old or each.new]


def from_to(old: str, new: str) -> str:
    """Both values on one line. In long values, only the unchanged stretches are shortened."""
    before, after = one_line(old, width=None), one_line(new, width=None)
    if max(len(before), len(after)) > WIDTH:
        shown = list(_shortened(segments(before, after)))
        before, after = "".join(each.old for each in shown), "".join(each.new for each in shown)
    return f"{before or '(none)'} → {after or '(none)'}"


def _common_length(before: list[str], after: list[str]) -> int:
    differences = (index for index, (old, new) in enumerate(zip(before, after, strict=False)) if old != new)
    return next(differences, min(len(before), len(after)))


def _compare(before: list[str], after: list[str]) -> Iterator[Segment]:
    if max(len(before), len(after)) > _MAX_COMPARED_TOKENS:
        yield Segment("".join(before), "".join(after))
        return
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        yield Segment("".join(before[old_start:old_end]), "".join(after[new_start:new_end]))


def _shortened(parts: list[Segment]) -> Iterator[Segment]:
    for index, (old, new) in enumerate(parts):
        if old != new or len(old) <= 2 * _CONTEXT:
            yield Segment(old, new)
            continue
        head = old[:_CONTEXT] if index > 0 or len(parts) == 1 else ""
        tail = old[-_CONTEXT:] if index < len(parts) - 1 else ""
        yield Segment(f"{head}…{tail}", f"{head}…{tail}")
