"""A step of the admin's list, and the list as text."""

from collections.abc import Iterable
from dataclasses import dataclass

from integration.report.text import one_line

_UNVERIFIED = "[not verified]"


@dataclass(frozen=True, slots=True)
class AdminStep:
    text: str
    # The types that the step is about, if there may be several.
    items: tuple[str, ...] = ()
    # Whether the API showed that the step is needed.
    is_verified: bool = True


def format_admin_list(steps: list[AdminStep]) -> str:
    if not steps:
        return ""
    lines = ["Send this list to your Collibra admin:"]
    for number, step in enumerate(steps, start=1):
        lines.append(indented(f"{number}. {'' if step.is_verified else _UNVERIFIED} {step.text}"))
        lines += [f"    {indented(f'- {item}')}" for item in step.items]
    if not all(step.is_verified for step in steps):
        lines.append(f"The API cannot tell whether a step marked {_UNVERIFIED} is done, so it stays on the list.")
    if any(step.is_verified for step in steps):
        lines += ["", "When the admin is done, run --init again, so that the config uses what was created."]
    return "\n".join(lines)


def indented(text: str) -> str:
    """One indented line, whatever the names in it contain."""
    return "  " + one_line(text, width=None)


def quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
