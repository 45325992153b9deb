"""Soda Cloud as a source: its datasets and checks, read as complete listings."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from math import ceil
from typing import Any, TypeVar

from integration.errors import ConfigError, InconsistentListingError
from integration.identity import IdScope, asset_id
from integration.model import Check, Dataset, Reject, Snapshot
from integration.soda.cloud.client import MIN_PAGE_SIZE, SodaClient
from integration.soda.cloud.filters import Narrowing, changed_filter, found_any_case, search_texts
from integration.soda.cloud.parse import (
    InvalidItem,
    ParsedDataset,
    check_id_of,
    dataset_ids_of,
    read_check,
    read_dataset,
    require_readable,
)
from integration.soda.cloud.row_metrics import with_derived_rows
from integration.util.concurrency import Once
from integration.util.json_values import Json, as_map, as_maps, as_moment, as_text, writable
from integration.util.optional_reads import read_optional
from integration.util.warnings import RunWarning

log = logging.getLogger(__name__)
T = TypeVar("T")

_PAGE_SIZE_STEP = 7
# Counting all checks and listing them takes at least this many requests.
_QUERIES_WITHOUT_COUNT = 2


@dataclass(frozen=True, slots=True)
class _Entry:
    """An item of a listing: its id if it has one, and what it was read as."""

    id: str | None
    value: ParsedDataset | Check | Reject | RunWarning | None


@dataclass(frozen=True, slots=True)
class _Entries:
    entries: list[_Entry]
    complete: bool

    def of(self, kind: type[T]) -> list[T]:
        return [entry.value for entry in self.entries if isinstance(entry.value, kind)]


class CloudSource:
    def __init__(
        self, client: SodaClient, derives_row_metrics: bool = False, narrowing: Narrowing | None = None
    ) -> None:
        self._client = client
        self._derives_row_metrics = derives_row_metrics
        self._narrowing = narrowing
        self._all_datasets = Once(self._list_all_datasets)
        self._all_datasets_by_id = Once(lambda: _by_id(self._all_datasets()))
        self._datasets = Once(lambda: self._list_some_datasets() or self._all_datasets())
        self._datasets_by_id = Once(lambda: _by_id(self._datasets()))
        self._snapshot = Once(self._read_snapshot)

    def scopes(self) -> frozenset[IdScope]:
        return frozenset(parsed.scope for parsed in self._datasets_by_id().values())

    def datasets(self) -> list[Dataset]:
        return [parsed.dataset for parsed in self._datasets_by_id().values()]

    def read(self) -> Snapshot:
        return self._snapshot()

    def _read_snapshot(self) -> Snapshot:
        datasets, entries = self._client.tasks.together(self._datasets, self._read_checks)
        checks = entries.of(Check)
        if self._derives_row_metrics:
            checks = with_derived_rows(checks)
        unsynced_ids = (entry.id for entry in entries.entries if not isinstance(entry.value, Check))
        unreadable_ids = (entry.id for entry in entries.entries if isinstance(entry.value, Reject | RunWarning))
        return Snapshot(
            datasets=tuple(self.datasets()),
            checks=tuple(checks),
            existing_keys=frozenset(check.key for check in checks) | self._keys(unsynced_ids),
            unreadable_keys=self._keys(unreadable_ids),
            incomplete_reason=_incomplete_reason(datasets, entries),
            rejects=(*datasets.of(Reject), *entries.of(Reject)),
            warnings=tuple(entries.of(RunWarning)),
        )

    def awaited_datasets(self) -> Sequence[Dataset]:
        listed = self._datasets_by_id().values()
        will_wait = sum(each.check_count for each in listed) > self._client.checks_per_minute
        return [each.dataset for each in listed if each.check_count] if will_wait else ()

    def namesakes(self, datasets: Collection[Dataset]) -> Sequence[Dataset]:
        if not (datasets and self._narrowing and self._narrowing.since):
            return self.datasets()
        found = self._search_datasets([each.name for each in datasets]) or self._all_datasets()
        return [parsed.dataset for parsed in found.of(ParsedDataset)]

    def recheck_existing_keys(self) -> frozenset[str] | None:
        # With another page size, a check that was skipped at a page boundary is not skipped again.
        size = self._client.page_size
        second = self._read_listing(
            "/checks",
            lambda item: _Entry(check_id_of(item), None),
            "Soda checks, again",
            size + (-3 if size > 12 else 3),
        )
        ids = [entry.id for entry in second.entries]
        return self._keys(ids) if second.complete and all(ids) else None

    def _list_all_datasets(self) -> _Entries:
        # A run of recent changes may have nothing to do, and then shows no progress.
        is_quiet = self._narrowing and self._narrowing.since
        return self._read_listing("/datasets", self._dataset_entry, "" if is_quiet else "Soda datasets")

    def _list_some_datasets(self) -> _Entries | None:
        """None if all datasets must be listed."""
        narrowing = self._narrowing
        if narrowing is None:
            return None
        if narrowing.since:
            return self._read_filtered("/datasets", self._dataset_entry, [changed_filter(narrowing.since)])
        found = self._search_datasets(narrowing.datasets)
        try:
            narrowing.choose([parsed.dataset for parsed in found.of(ParsedDataset)] if found else [])
        except ConfigError:
            # Soda may match more strictly than a pattern does, and the error names the nearest of all datasets.
            return None
        return found

    def _search_datasets(self, patterns: Sequence[str]) -> _Entries | None:
        """None if a search may miss a dataset that the patterns match."""
        texts = search_texts(patterns)
        found = texts and self._read_filtered("/datasets", self._dataset_entry, [{"search": text} for text in texts])
        names = [parsed.dataset.name for parsed in found.of(ParsedDataset)] if found else []
        return found if found and all(found_any_case(text, names) for text in texts) else None

    def _read_checks(self) -> _Entries:
        if self._narrowing is None:
            return self._read_listing("/checks", self._check_entry, "Soda checks")
        chosen = [dataset.id for dataset in self._narrowing.choose(self.datasets())]
        convert = partial(self._check_entry, wanted=frozenset(chosen))
        found = None
        if len(chosen) <= _QUERIES_WITHOUT_COUNT or len(chosen) <= self._count_check_pages():
            found = self._read_filtered("/checks", convert, [{"datasetId": each} for each in chosen])
        return found or self._read_listing("/checks", convert, "Soda checks")

    def _count_check_pages(self) -> int:
        """A page of all checks and a dataset's checks each take one request, under the same rate limit."""
        return ceil(read_optional(lambda: self._client.count("/checks"), 0) / self._client.page_size)

    def _read_filtered(self, route: str, convert: Callable[[Any], _Entry], filters: list[Json]) -> _Entries | None:
        """The items that match any of the filters. None if the read fails, because the full listing can replace it."""

        def read_all() -> list[_Entries]:
            return self._client.tasks.map(lambda each: self._read_listing(route, convert, "", filters=each), filters)

        listings = read_optional(read_all, None)
        if listings is None:
            return None
        entries = (entry for listing in listings for entry in listing.entries)
        by_id = {entry.id or position: entry for position, entry in enumerate(entries)}
        return _Entries(list(by_id.values()), complete=all(listing.complete for listing in listings))

    def _keys(self, check_ids: Iterable[str | None]) -> frozenset[str]:
        scopes = self.scopes()
        return frozenset(asset_id(scope, check_id) for check_id in check_ids if check_id for scope in scopes)

    def _read_listing(
        self,
        route: str,
        convert: Callable[[Any], _Entry],
        task: str,
        size: int | None = None,
        filters: Json | None = None,
    ) -> _Entries:
        """Read a listing until it is complete. When the retries are used up, all attempts are merged."""
        seen: dict[str | int, _Entry] = {}
        attempts = count()

        def read() -> list[_Entry]:
            attempt = next(attempts)
            # Each attempt moves the page boundaries, so that the same items are not skipped again.
            page_size = max((size or self._client.page_size) - _PAGE_SIZE_STEP * attempt, MIN_PAGE_SIZE)
            listing = self._client.listing(route, convert, page_size, "" if attempt else task, filters)
            by_id = {entry.id or position: entry for position, entry in enumerate(listing.items)}
            if listing.is_complete(len(by_id)):
                return list(by_id.values())
            # Entries without an id cannot be matched between attempts, so only the newest are kept.
            for position in [key for key in seen if isinstance(key, int)]:
                del seen[position]
            seen.update(by_id)
            raise InconsistentListingError(f"Soda's listing of {route} changed while it was read")

        try:
            return _Entries(self._client.retry.run(read, (InconsistentListingError,)), complete=True)
        except InconsistentListingError:
            # Even if the merged count is right, a deleted item may have taken the place of a skipped one.
            return _Entries(list(seen.values()), complete=False)

    def _dataset_entry(self, item: Any) -> _Entry:
        fields = as_map(item)
        dataset_id = as_text(fields.get("id"))
        try:
            return _Entry(dataset_id, read_dataset(fields))
        except InvalidItem as error:
            updated = as_moment(fields.get("lastUpdated"))
            if self._narrowing and not self._narrowing.is_changed(dataset_id or "", updated):
                return _Entry(dataset_id, None)
            name = as_text(fields.get("name")) or dataset_id or "(no name)"
            return _Entry(
                dataset_id, Reject("source", name, "", f"Soda's dataset cannot be read: {error}.", writable(item))
            )

    def _check_entry(self, item: Any, wanted: frozenset[str] | None = None) -> _Entry:
        """Of a check that is on none of the `wanted` datasets, only the id is read."""
        check_id, fields = check_id_of(item), as_map(item)
        try:
            if wanted is not None and wanted.isdisjoint(dataset_ids_of(fields)):
                return _Entry(check_id, None)
            require_readable(fields)
            if check_id is None:
                raise InvalidItem("it has no id")
            if parsed := self._first_listed(dataset_ids_of(fields)):
                return _Entry(check_id, read_check(fields, parsed))
        except InvalidItem as error:
            dataset, name = _labels(fields, check_id)
            return _Entry(
                check_id, Reject("source", dataset, name, f"Soda's check cannot be read: {error}.", writable(item))
            )
        message = "Checks that name no dataset that Soda lists are not synced, and show no pass"
        labels = tuple(filter(None, _labels(fields, check_id)))
        return _Entry(check_id, RunWarning(message, ": ".join(labels), about=labels))

    def _first_listed(self, dataset_ids: list[str]) -> ParsedDataset | None:
        known = self._datasets_by_id()
        if not dataset_ids:
            return None
        if dataset_ids[0] in known:
            return known[dataset_ids[0]]
        # A check on several datasets must belong to the same one whether or not the run is narrowed.
        known = self._all_datasets_by_id()
        return next((known[each] for each in dataset_ids if each in known), None)


def _by_id(datasets: _Entries) -> dict[str, ParsedDataset]:
    return {parsed.dataset.id: parsed for parsed in datasets.of(ParsedDataset)}


def _labels(item: dict[str, Any], check_id: str | None) -> tuple[str, str]:
    dataset = next((as_text(each.get("name")) for each in as_maps(item.get("datasets"))), None)
    return dataset or "", as_text(item.get("name")) or check_id or "(no name)"


def _incomplete_reason(datasets: _Entries, checks: _Entries) -> str | None:
    for name, listing in (("checks", checks), ("datasets", datasets)):
        if not listing.complete:
            return f"Soda's listing of {name} was incomplete each time it was read"
    if not all(entry.id for entry in checks.entries):
        return "Soda listed a check without an id, which may be any asset's"
    return None
