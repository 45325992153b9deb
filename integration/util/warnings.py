"""Warnings as values, grouped by message so that a thousand cases print as one entry."""

from collections.abc import Iterable
from dataclasses import dataclass

_CASES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class RunWarning:
    message: str
    # The dataset, check or asset that the message is about.
    case: str | None = None
    # The ids of the datasets that it concerns, or the names of a record whose dataset is not listed.
    about: tuple[str, ...] = ()
    # Whether something that the user asked for did not happen, so that the run must not exit 0.
    needs_attention: bool = False


@dataclass(frozen=True, slots=True)
class WarningGroup:
    message: str
    cases: tuple[str, ...] = ()
    needs_attention: bool = False

    def __str__(self) -> str:
        if not self.cases:
            return self.message
        lines = [f"{self.message} ({len(self.cases):,}):", *(f"  {case}" for case in self.cases[:_CASES_SHOWN])]
        if len(self.cases) > _CASES_SHOWN:
            lines.append(f"  and {len(self.cases) - _CASES_SHOWN:,} more, which --report-json lists")
        return "\n".join(lines)


def group_warnings(warnings: Iterable[RunWarning]) -> tuple[WarningGroup, ...]:
    cases_by_message: dict[tuple[str, bool], set[str]] = {}
    for warning in warnings:
        cases = cases_by_message.setdefault((warning.message, warning.needs_attention), set())
        if warning.case is not None:
            cases.add(" ".join(warning.case.splitlines()))
    return tuple(
        WarningGroup(message, tuple(sorted(cases)), needs_attention)
        for (message, needs_attention), cases in sorted(cases_by_message.items())
    )
