"""What a source says about its checks, whichever source it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple, Protocol

from integration.identity import Scope

VERDICTS = {"pass": True, "warn": False, "fail": False}


class Owner(NamedTuple):
    kind: Literal["user", "userGroup"]
    id: str
    label: str


class Link(NamedTuple):
    text: str
    url: str | None


class RowMetrics(NamedTuple):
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
        return cls(loaded, failed, passed, round(passed / loaded, 4) if loaded else None)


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
    definition: str | None = None
    url: str | None = None
    description: str | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    rows: RowMetrics = field(default_factory=RowMetrics)
    value: float | None = None
    incidents: tuple[Link, ...] = ()
    failed_rows_query: str | None = None
    is_monitor: bool = False
    has_diagnostics: bool = False

    @property
    def passed(self) -> bool | None:
        return VERDICTS.get(self.status)


@dataclass(frozen=True, slots=True)
class Reject:
    """A record that could not be read or written, and why."""

    kind: Literal["source", "asset", "value", "relation", "dataset"]
    dataset: str
    check: str
    reason: str
    record: Any = None
    # False where the fault is not the record's own: no allowance covers an outage, or a whole part that is refused.
    tolerable: bool = True
    # For a value that was never planned, since nothing else ties it to its check.
    check_key: str | None = None


@dataclass(frozen=True)
class Snapshot:
    datasets: tuple[Dataset, ...]
    checks: tuple[Check, ...]
    # The key of every listed check, also of those that are unreadable or name an unlisted dataset.
    existing_keys: frozenset[str]
    # Whether a check's absence means that it was deleted.
    prunes: bool = True
    # Why checks may be missing from `alive`, if any may.
    incomplete_reason: str | None = None
    rejects: tuple[Reject, ...] = ()


class Source(Protocol):
    name: Literal["cloud", "core"]

    def scopes(self) -> frozenset[Scope]:
        """The scopes that this source speaks for. Known before `read` ends, so that Collibra is read meanwhile."""

    def read(self) -> Snapshot: ...

    def recheck_existing_keys(self) -> frozenset[str] | None:
        """The keys that a second, independent look finds; None if that look was incomplete."""


def named(values: Mapping[str, Any], name: str) -> Any:
    """The value under a name that a person typed: the exact one, else the only one that differs in case or spaces."""
    if name in values:
        return values[name]
    folded = name.strip().casefold()
    matches = [value for key, value in values.items() if key.strip().casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def unquoted(identifier: str) -> str:
    """An SQL identifier without its quotes."""
    identifier = identifier.strip()
    quoted = len(identifier) > 1 and identifier[0] + identifier[-1] in ('""', "``", "[]", "''")
    return identifier[1:-1] if quoted else identifier
