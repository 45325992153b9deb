"""Warnings, gathered by kind so that a thousand cases make one message."""

import threading
from dataclasses import dataclass

_SHOWN = 10


@dataclass(frozen=True)
class WarningGroup:
    message: str
    cases: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.cases:
            return self.message
        lines = [f"{self.message} ({len(self.cases):,}):", *(f"  {case}" for case in self.cases[:_SHOWN])]
        if len(self.cases) > _SHOWN:
            lines.append(f"  and {len(self.cases) - _SHOWN:,} more, which --report-json lists")
        return "\n".join(lines)


class Notices:
    def __init__(self) -> None:
        self._cases: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def warn(self, message: str, case: str | None = None) -> None:
        with self._lock:
            cases = self._cases.setdefault(message, set())
            if case is not None:
                cases.add(" ".join(case.splitlines()))

    def gathered(self) -> tuple[WarningGroup, ...]:
        with self._lock:
            return tuple(WarningGroup(message, tuple(sorted(cases))) for message, cases in sorted(self._cases.items()))
