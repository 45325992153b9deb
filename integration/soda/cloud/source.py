"""Soda Cloud as a source: its datasets and checks, read as complete listings."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from integration.context import Context
from integration.errors import InconsistentListingError
from integration.identity import Scope, asset_id
from integration.model import Check, Dataset, Reject, Snapshot
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.parse import InvalidItem, Listed, check_id_of, dataset_ids_of, read_check, read_dataset
from integration.soda.cloud.row_metrics import with_derived_rows
from integration.util.concurrency import Once
from integration.util.json_values import as_map, as_maps, as_text

log = logging.getLogger(__name__)
T = TypeVar("T")


class _Entry(NamedTuple):
    """An item of a listing: its id if it has one, and what it was read as."""

    id: str | None
    value: Listed | Check | Reject | None


@dataclass(frozen=True)
class _Entries:
    entries: list[_Entry]
    complete: bool

    def of(self, kind: type[T]) -> list[T]:
        return [entry.value for entry in self.entries if isinstance(entry.value, kind)]


class CloudSource:
    name: Literal["cloud", "core"] = "cloud"

    def __init__(self, client: SodaClient, context: Context) -> None:
        self._client = client
        self._context = context
        self._datasets = Once(lambda: self._read_listing("/datasets", _dataset_entry, "Soda datasets"))
        self._listed = Once(lambda: {listed.dataset.id: listed for listed in self._datasets().of(Listed)})

    def scopes(self) -> frozenset[Scope]:
        return frozenset(listed.scope for listed in self._listed().values())

    def datasets(self) -> list[Dataset]:
        return [listed.dataset for listed in self._listed().values()]

    def read(self) -> Snapshot:
        datasets, entries = self._context.tasks.together(
            self._datasets, lambda: self._read_listing("/checks", self._check_entry, "Soda checks")
        )
        checks = entries.of(Check)
        if self._context.config.soda.general.derive_row_metrics:
            checks = with_derived_rows(checks)
        unplaced = (entry.id for entry in entries.entries if not isinstance(entry.value, Check))
        return Snapshot(
            datasets=tuple(self.datasets()),
            checks=tuple(checks),
            existing_keys=frozenset(check.key for check in checks) | self._keys(unplaced),
            incomplete_reason=_incomplete_reason(datasets, entries),
            rejects=(*datasets.of(Reject), *entries.of(Reject)),
        )

    def recheck_existing_keys(self) -> frozenset[str] | None:
        # With another page size, a check that slipped between two pages once does not do so again.
        size = self._context.tuning.default_page_size
        second = self._read_listing(
            "/checks",
            lambda item: _Entry(check_id_of(item), None),
            "Soda checks, again",
            size + (-3 if size > 12 else 3),
        )
        ids = [entry.id for entry in second.entries]
        return self._keys(ids) if second.complete and all(ids) else None

    def _keys(self, check_ids: Iterable[str | None]) -> frozenset[str]:
        scopes = self.scopes()
        return frozenset(asset_id(scope, check_id) for check_id in check_ids if check_id for scope in scopes)

    def _read_listing(
        self, route: str, convert: Callable[[Any], _Entry], task: str, size: int | None = None
    ) -> _Entries:
        """Read a listing until it is complete. When the retries are used up, the last attempt is returned."""
        attempts: list[list[_Entry]] = []

        def read() -> None:
            listing = self._client.listing(route, convert, size, "" if attempts else task)
            by_id = {entry.id or position: entry for position, entry in enumerate(listing.items)}
            attempts[:] = [list(by_id.values())]
            if not listing.is_complete(len(by_id)):
                raise InconsistentListingError(f"Soda's listing of {route} changed while it was read")

        try:
            self._client.retry.run(read, (InconsistentListingError,))
        except InconsistentListingError:
            return _Entries(attempts[-1], complete=False)
        return _Entries(attempts[-1], complete=True)

    def _check_entry(self, item: Any) -> _Entry:
        check_id, fields = check_id_of(item), as_map(item)
        try:
            if check_id is None:
                raise InvalidItem("it has no id")
            known = self._listed()
            if listed := next((known[each] for each in dataset_ids_of(fields) if each in known), None):
                return _Entry(check_id, read_check(fields, listed))
        except InvalidItem as error:
            dataset, name = _labels(fields, check_id)
            return _Entry(check_id, Reject("source", dataset, name, f"Soda's check cannot be read: {error}.", item))
        message = "Checks that name no dataset that Soda lists are not synced, and their assets stay as they are"
        self._context.notices.warn(message, ": ".join(filter(None, _labels(fields, check_id))))
        return _Entry(check_id, None)


def _labels(item: dict[str, Any], check_id: str | None) -> tuple[str, str]:
    dataset = next((as_text(each.get("name")) for each in as_maps(item.get("datasets"))), None)
    return dataset or "", as_text(item.get("name")) or check_id or "(no name)"


def _dataset_entry(item: Any) -> _Entry:
    fields = as_map(item)
    dataset_id = as_text(fields.get("id"))
    try:
        return _Entry(dataset_id, read_dataset(fields))
    except InvalidItem as error:
        name = as_text(fields.get("name")) or dataset_id or "(no name)"
        return _Entry(dataset_id, Reject("source", name, "", f"Soda's dataset cannot be read: {error}.", item))


def _incomplete_reason(datasets: _Entries, checks: _Entries) -> str | None:
    for name, listing in (("checks", checks), ("datasets", datasets)):
        if not listing.complete:
            return f"Soda's listing of {name} was incomplete each time it was read"
    if not all(entry.id for entry in checks.entries):
        return "Soda listed a check without an id, which may be any asset's"
    return None
