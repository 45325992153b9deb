"""Counts what a period brought, in all and by owner and domain. The page of a run groups its checks in the same way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import Protocol, TypeVar

NO_OWNER, NO_DOMAIN = "(no owner)", "(no table)"
DAY_SECONDS = 86_400
# Runs that are further apart leave a gap. Between these limits, it takes three times their usual interval.
_SHORTEST_GAP, LONGEST_WITHOUT_GAP = timedelta(hours=3), timedelta(hours=26)


class Grouped(Protocol):
    @property
    def owners(self) -> Sequence[str]: ...
    @property
    def domain(self) -> str: ...
    @property
    def failing_since(self) -> datetime | None: ...


G = TypeVar("G", bound=Grouped)

# A check with several owners counts for each.
GROUPINGS: dict[str, Callable[[Grouped], Sequence[str]]] = {
    "owner": lambda check: check.owners or (NO_OWNER,),
    "domain": lambda check: (check.domain or NO_DOMAIN,),
}


def domain_labels(names: Mapping[str, str]) -> dict[str, str]:
    """`names` is by id. Domains in different communities can have the same name."""
    counts = Counter(names.values())
    return {domain: name if counts[name] == 1 else f"{name} ({domain})" for domain, name in names.items()}


def grouped(checks: Iterable[G], by: str) -> dict[str, list[G]]:
    groups: defaultdict[str, list[G]] = defaultdict(list)
    for check in checks:
        for name in GROUPINGS[by](check):
            groups[name].append(check)
    return groups


def oldest_failures(checks: Iterable[G]) -> list[G]:
    return sorted(
        (each for each in checks if each.failing_since),
        key=lambda each: each.failing_since or datetime.max.replace(tzinfo=UTC),
    )


@dataclass(slots=True)
class CheckPeriod:
    """One check, and what happened to it in the period."""

    asset_id: str
    check: str
    dataset: str
    datasource: str
    column: str | None
    table_name: str
    domain: str
    owners: Sequence[str]
    # Of the failure that is open at the end of the period.
    failing_since: datetime | None = None
    failing_at_start: int = 0
    started_failing: int = 0
    fixed: int = 0
    removed_while_failing: int = 0
    seconds_to_fix: list[int] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Figures:
    # The first four add up to the last.
    counts: dict[str, int]
    median_seconds_to_fix: float | None
    longest_seconds_to_fix: int | None
    oldest_failure: datetime | None

    @classmethod
    def of(cls, checks: Sequence[CheckPeriod]) -> "Figures":
        names = ("failing_at_start", "started_failing", "fixed", "removed_while_failing")
        counts = {name: sum(getattr(check, name) for check in checks) for name in names}
        open_since = [check.failing_since for check in checks if check.failing_since]
        seconds = [each for check in checks for each in check.seconds_to_fix]
        return cls(
            counts=counts | {"failing_at_end": len(open_since)},
            median_seconds_to_fix=median(seconds) if seconds else None,
            longest_seconds_to_fix=max(seconds, default=None),
            oldest_failure=min(open_since, default=None),
        )


def figures_by(checks: Iterable[CheckPeriod], by: str) -> dict[str, Figures]:
    """The groups that had any failure, those with the most open ones first."""
    groups = {name: Figures.of(members) for name, members in sorted(grouped(checks, by).items())}
    with_failures = (item for item in groups.items() if any(item[1].counts.values()))
    return dict(sorted(with_failures, key=lambda item: -item[1].counts["failing_at_end"]))


def failing_by_day(
    at_start: int, change_by_day: Counter[int], start: datetime, end: datetime
) -> Iterator[tuple[datetime, int]]:
    """The number of open failures at the end of each UTC day."""
    failing = at_start
    for day in range(int(start.timestamp()) // DAY_SECONDS, int(end.timestamp()) // DAY_SECONDS + 1):
        failing += change_by_day[day]
        yield datetime.fromtimestamp(day * DAY_SECONDS, UTC), failing


def gaps(
    times: Sequence[datetime], start: datetime, end: datetime, is_scheduled: bool
) -> list[tuple[datetime, datetime]]:
    """The stretches without a run that reach into the period. `times` is sorted, and may begin before it."""
    longest = LONGEST_WITHOUT_GAP
    if is_scheduled and len(times) > 2:
        usual = median((later - earlier).total_seconds() for earlier, later in pairwise(times))
        longest = min(longest, max(_SHORTEST_GAP, timedelta(seconds=3 * usual)))
    return [
        (earlier, later) for earlier, later in pairwise([*times, end]) if later - earlier > longest and later > start
    ]
