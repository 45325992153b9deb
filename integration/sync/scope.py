"""The scope of one run: what the caller asked for, and so what the run reads, may remove and writes back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from numbers import Integral
from typing import Literal

# The kind of run, as reports and metrics name it.
RunSource = Literal["cloud", "core", "expiry", "restore", "uninstall"]


@dataclass(frozen=True, kw_only=True)
class Scope:
    source: RunSource = "cloud"
    dry_run: bool = False
    datasets: tuple[str, ...] = ()
    datasources: tuple[str, ...] = ()
    # Only the datasets that Soda updated after this time.
    since: datetime | None = None
    # With `since`: by dataset id, a `lastUpdated` that needs no further look.
    settled: Mapping[str, datetime] = field(default_factory=dict)
    allow_removals: int | None = None
    allow_owner_changes: int | None = None
    retire_leftovers: bool = False
    prune: bool = False
    # Whether the run looks at assets without syncing them, as --explain does. It measures no coverage.
    inspects: bool = False

    @property
    def is_cloud(self) -> bool:
        """Only Soda Cloud has assets from Soda's script, a sync attribute, and datasets to write back to."""
        return self.source == "cloud"

    @property
    def is_narrowed(self) -> bool:
        """A narrowed run knows only some datasets, so it removes no asset and measures no coverage."""
        return bool(self.datasets or self.datasources or self.since)

    @property
    def covers_source(self) -> bool:
        """Whether the run has every check of an organisation."""
        return self.is_cloud and not self.is_narrowed

    @property
    def removes_absent_checks(self) -> bool:
        """Whether a check that the source does not list counts as deleted."""
        return self.covers_source or (self.prune and not self.is_narrowed)

    @property
    def reads_whole_catalog(self) -> bool:
        """A run that removes assets reads them all, because a search by name would miss renamed ones."""
        return self.removes_absent_checks or self.inspects

    @property
    def applies_guarded_changes(self) -> bool:
        """Runs of recent changes would apply, a few datasets at a time, what a guard holds as a whole."""
        return self.since is None

    @property
    def writes_owners(self) -> bool:
        return self.is_cloud and self.applies_guarded_changes

    @property
    def notifies(self) -> bool:
        return self.source != "restore"

    def is_changed(self, dataset_id: str, last_updated: datetime | None) -> bool:
        """Whether `since` covers the dataset. Soda may ignore its filter, or not say when it updated a dataset."""
        if self.since is None or last_updated is None:
            return True
        return last_updated > self.since and last_updated != self.settled.get(dataset_id)

    def errors(self) -> Iterator[tuple[str, str]]:
        """The name of each invalid field, and the reason."""
        for name in ("allow_removals", "allow_owner_changes"):
            allowed: object = getattr(self, name)
            if allowed is not None and not self.applies_guarded_changes:
                yield name, "a run filtered by time leaves removals and changes of owners to the full sync"
            elif allowed is not None and not _is_count(allowed):
                yield name, "give a whole number, 0 or more"
        for name in ("datasets", "datasources"):
            if not all(str(pattern).strip() for pattern in getattr(self, name)):
                yield name, "this is empty, or has an empty name"
        for name in ("retire_leftovers", "prune"):
            if self.is_narrowed and getattr(self, name):
                yield name, "a run filtered by dataset, data source or time removes no asset"


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0
