"""Checks and datasets in a form that does not depend on their source."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, Protocol

from integration.identity import IdScope
from integration.util.warnings import RunWarning

ScoreMode = Literal["rows", "rows_or_result", "result"]

STALE = "stale"
EXCLUDED = "excluded"
VERDICTS = {"pass": True, "warn": False, "fail": False}


@dataclass(frozen=True, slots=True)
class Owner:
    kind: Literal["user", "userGroup"]
    id: str
    label: str


class Link(NamedTuple):
    text: str
    url: str | None


@dataclass(frozen=True, slots=True)
class Code:
    """An attribute value that is shown as a code block."""

    text: str


@dataclass(frozen=True, slots=True)
class Links:
    """An attribute value that is shown as hyperlinks."""

    links: tuple[Link, ...]


class Ownership(Enum):
    """Which existing values of an attribute type the sync may change or remove."""

    # One value, whoever wrote it, and all of them if there should be none.
    ALWAYS = auto()
    # The value that the sync or the asset's creator added, even after someone edited it.
    ORIGINAL = auto()
    # Only those that the sync's account wrote. If only other accounts' values exist, none is added.
    OWN_ACCOUNT = auto()
    # Those that the sync's account wrote, or that link to the same Soda check. Others stay beside the sync's.
    SAME_LINK = auto()


@dataclass(frozen=True, slots=True)
class RowMetrics:
    """None is "not known"; zero is a value."""

    loaded: int | None = None
    failed: int | None = None
    passed: int | None = None
    fraction: float | None = None

    @classmethod
    def of(cls, loaded: int | None, failed: int | None) -> "RowMetrics":
        # More failed than loaded means that the two count different things.
        if loaded is None or failed is None or failed > loaded:
            return cls(loaded, failed)
        passed = loaded - failed
        if loaded == 0:
            return cls(loaded, failed, passed)
        return cls(loaded, failed, passed, fraction=passing_fraction(passed / loaded, has_failed_rows=failed > 0))


@dataclass(frozen=True, slots=True)
class Dataset:
    id: str
    name: str
    qualified_name: str
    # The end of the table's full name: database, schema and table, as far as known. Empty without a table.
    path: tuple[str, ...]
    datasource: str = ""
    url: str | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    owners: tuple[Owner, ...] = ()
    # Only Soda Core's datasets have one. It is empty for a scan with no name.
    scan_definition: str | None = None
    # Soda Cloud's `lastUpdated`, which moves when the dataset's checks run.
    last_updated: datetime | None = None
    # Soda Cloud's `datasetQualifiedName`, by which a contract names the dataset, and `datasource.version`.
    contract_name: str = ""
    datasource_version: str = ""


@dataclass(frozen=True, slots=True)
class DatasetAttribute:
    """The definition of a dataset attribute or a check attribute in Soda Cloud."""

    name: str
    label: str
    type: str
    allowed: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Core3Spelling:
    """How a Core 3 check was written and run. Its id derives from some of these."""

    # With the table in the letter case that the checks file has.
    scope: IdScope
    ignores_case: bool
    # The name with its variables unresolved.
    written_name: str
    dataset_filter: str
    column: str
    user_identity: str
    group: str
    soda_hash: str


@dataclass(frozen=True, slots=True)
class Check:
    # The derived asset id, which identifies the check across sources.
    key: str
    id: str
    name: str
    dataset: Dataset
    status: str
    column: str | None = None
    last_run: datetime | None = None
    # The planner sets this while a failure is open, which it is until the check passes.
    failing_since: datetime | None = None
    definition: str | None = None
    url: str | None = None
    description: str | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    rows: RowMetrics = field(default_factory=RowMetrics)
    value: float | None = None
    # Whether the value is a duration in milliseconds, as that of a freshness check is.
    is_duration: bool = False
    # The upper limit on the share of failing rows, as a fraction, where the definition states one.
    threshold: float | None = None
    incidents: tuple[Link, ...] = ()
    failed_rows_query: str | None = None
    is_monitor: bool = False
    has_diagnostics: bool = False
    spelling: Core3Spelling | None = None
    # Whether a check of another name, published separately, may have the same key.
    may_share_key: bool = False

    @property
    def passed(self) -> bool | None:
        return VERDICTS.get(self.status)

    def score(self, mode: ScoreMode) -> float | None:
        """The score from 0 to 1, if there is one."""
        if mode == "rows" or (mode == "rows_or_result" and self.rows.fraction is not None):
            return self.rows.fraction
        if self.passed is None:
            return None
        return passing_fraction(float(self.passed), has_failed_rows=mode != "result" and bool(self.rows.failed))


@dataclass(frozen=True, slots=True)
class Reject:
    """A record that could not be read or written, and why."""

    kind: Literal["source", "asset", "value", "relation", "dataset"]
    dataset: str
    check: str
    reason: str
    record: Any = None
    # False for server errors and systematic failures, which rejects.reject_value does not apply to.
    tolerable: bool = True
    # Set for a value that was never planned, because nothing else connects it to its check.
    check_key: str | None = None
    # See ServiceError.trace. It is kept apart from the reason, so that equal reasons can be counted.
    trace: str = ""
    # What the records of one cause have in common, if their reasons differ, and what to do about it.
    problem: str = ""
    fix: str = ""

    @property
    def message(self) -> str:
        return self.reason + self.trace

    def sort_key(self) -> tuple[str, str, str]:
        return self.dataset, self.check, self.reason


@dataclass(frozen=True, slots=True)
class Snapshot:
    datasets: tuple[Dataset, ...]
    checks: tuple[Check, ...]
    # The key of every listed check, also of those that are unreadable or name an unlisted dataset.
    existing_keys: frozenset[str]
    # Those of the keys whose check, or its dataset, could not be read.
    unreadable_keys: frozenset[str] = frozenset()
    # The scopes of the scans that left out checks. One without a table stands for every table of a Core 3 scan.
    unfinished_scopes: frozenset[IdScope] = frozenset()
    # The time of the latest scan, if the source publishes scans.
    scanned_at: datetime | None = None
    # Why checks may be missing from `existing_keys`, if any may.
    incomplete_reason: str | None = None
    # One message for each scan that had errors and gave no check.
    failed_scans: tuple[str, ...] = ()
    rejects: tuple[Reject, ...] = ()
    warnings: tuple[RunWarning, ...] = ()

    @property
    def updated_at(self) -> dict[str, datetime]:
        """By dataset id, the update that these checks are from. That is unknown if checks may be missing."""
        return {
            each.id: each.last_updated for each in self.datasets if each.last_updated and not self.incomplete_reason
        }


class Source(Protocol):
    def scopes(self) -> frozenset[IdScope]:
        """The scopes of the source's checks. Available before `read` returns, so Collibra can be read meanwhile."""

    def read(self) -> Snapshot: ...

    def awaited_datasets(self) -> Sequence[Dataset]:
        """The datasets that have checks, if a rate limit will make `read` wait for those. Otherwise none."""

    def namesakes(self, datasets: Collection[Dataset]) -> Sequence[Dataset]:
        """At least every dataset that has the name of one of these, whether or not the run covers it."""

    def recheck_existing_keys(self) -> frozenset[str] | None:
        """The keys that a second, independent read finds, or None if that read was incomplete."""


def named(values: Mapping[str, Any], name: str) -> Any:
    """The value under a name that a person typed: the exact one, else the only one that differs in case or spaces."""
    if name in values:
        return values[name]
    folded = name.strip().casefold()
    matches = [value for key, value in values.items() if key.strip().casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def passing_fraction(share: float, has_failed_rows: bool) -> float:
    """Rounded to four places, but never up to a perfect score."""
    return min(round(share, 4), 0.9999 if has_failed_rows else 1.0)


def as_percent(fraction: float | None) -> float | None:
    return None if fraction is None else round(fraction * 100, 2)


def unquoted(identifier: str) -> str:
    """An SQL identifier without its quotes."""
    identifier = identifier.strip()
    quoted = len(identifier) > 1 and identifier[0] + identifier[-1] in ('""', "``", "[]", "''")
    return identifier[1:-1] if quoted else identifier
