"""A step of the admin's list, and the list as text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from integration.report.text import one_line


@dataclass(frozen=True, slots=True)
class AdminStep:
    text: str
    # The types that the step is about, if there may be several.
    items: tuple[str, ...] = ()
    # Whether the API showed that the step is needed.
    is_verified: bool = True
    # The optional feature that needs it. Empty for a step that the first score needs.
    feature: str = ""


def format_admin_list(steps: list[AdminStep]) -> str:
    lines, numbers = ["For your Collibra admin"], count(1)
    for title, is_optional in (("Needed for the first score:", False), ("For optional features:", True)):
        part = [step for step in steps if bool(step.feature) == is_optional]
        lines += ["", title]
        for step in (each for each in part if each.is_verified):
            lines += _step_lines(f"{next(numbers)}.", step)
        if not any(step.is_verified for step in part):
            lines.append("  Everything that the API can confirm is done.")
        if unverified := [step for step in part if not step.is_verified]:
            lines.append("  The API cannot confirm these, so they stay here when they are done:")
            lines += (f"  {line}" for step in unverified for line in _step_lines("*", step))
    if any(step.is_verified for step in steps):
        lines += ["", "Afterwards, run --init again. It prints the lines to add to your config."]
    return "\n".join(lines)


def _step_lines(mark: str, step: AdminStep) -> Iterator[str]:
    yield indented(f"{mark} {step.feature and f'[{step.feature}]'} {step.text}")
    yield from (f"    {indented(f'- {item}')}" for item in step.items)


def indented(text: str) -> str:
    """One indented line, whatever the names in it contain."""
    return "  " + one_line(text, width=None)


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
