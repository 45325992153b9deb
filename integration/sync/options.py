"""What the caller asks of one run, beyond the config, and the rules that the command and the API share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from numbers import Integral


@dataclass(frozen=True, kw_only=True)
class Options:
    dry_run: bool = False
    datasets: tuple[str, ...] = ()
    datasources: tuple[str, ...] = ()
    # Only the datasets that Soda updated after this time.
    since: datetime | None = None
    # With `since`: by dataset id, the `lastUpdated` that is already synced. A dataset that still has it is skipped.
    already_synced: Mapping[str, datetime] = field(default_factory=dict)
    allow_removals: int | None = None
    allow_owner_changes: int | None = None
    retire_leftovers: bool = False

    @property
    def narrowed(self) -> bool:
        return bool(self.datasets or self.datasources or self.since)

    @property
    def defers_guarded_changes(self) -> bool:
        """Whether changes of owners and guarded removals are left to the next full sync.

        Runs of recent changes would otherwise apply, a few datasets at a time, what a guard holds as a whole.
        """
        return self.since is not None

    def is_changed(self, dataset_id: str, last_updated: datetime | None) -> bool:
        """Whether `since` covers the dataset. Soda may ignore its filter, or not say when it updated a dataset."""
        if self.since is None or last_updated is None:
            return True
        return last_updated > self.since and last_updated != self.already_synced.get(dataset_id)


def invalid_options(options: Options) -> Iterator[tuple[str, str]]:
    """The name of each, and the reason."""
    for name in ("allow_removals", "allow_owner_changes"):
        allowed: object = getattr(options, name)
        if allowed is not None and options.defers_guarded_changes:
            yield name, "a run filtered by time leaves removals and changes of owners to the full sync"
        elif allowed is not None and not _is_count(allowed):
            yield name, "give a whole number, 0 or more"
    for name, patterns in (("datasets", options.datasets), ("datasources", options.datasources)):
        if not all(str(pattern).strip() for pattern in patterns):
            yield name, "this is empty, or has an empty name"
    if options.narrowed and options.retire_leftovers:
        yield "retire_leftovers", "a run filtered by dataset, data source or time removes no asset"


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0
