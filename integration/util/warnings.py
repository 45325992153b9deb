"""Warnings as values, grouped by message so that a thousand cases print as one entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

_CASES_SHOWN = 10


class RunWarning(NamedTuple):
    message: str
    # The dataset, check or asset that the message is about.
    case: str | None = None


@dataclass(frozen=True, slots=True)
class WarningGroup:
    message: str
    cases: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.cases:
            return self.message
        lines = [f"{self.message} ({len(self.cases):,}):", *(f"  {case}" for case in self.cases[:_CASES_SHOWN])]
        if len(self.cases) > _CASES_SHOWN:
            lines.append(f"  and {len(self.cases) - _CASES_SHOWN:,} more, which --report-json lists")
        return "\n".join(lines)


def group_warnings(warnings: Iterable[RunWarning]) -> tuple[WarningGroup, ...]:
    cases_by_message: dict[str, set[str]] = {}
    for message, case in warnings:
        cases = cases_by_message.setdefault(message, set())
        if case is not None:
            cases.add(" ".join(case.splitlines()))
    return tuple(WarningGroup(message, tuple(sorted(cases))) for message, cases in sorted(cases_by_message.items()))
