"""Collibra's Core REST API: listings, counts and bulk calls."""

from collections.abc import Iterator
from typing import Any

from integration.collibra.auth import credentials
from integration.config import Config
from integration.errors import ClientError, InconsistentListingError, ServiceError
from integration.http.retry import RetryPolicy
from integration.http.transport import Call, Transport
from integration.util.concurrency import CancelToken, Tasks
from integration.util.json_values import Json, as_count, as_map

_API = "/rest/2.0"
_BY_CURSOR = {
    "/assets": {"sortField": "ID"},
    "/attributes": {"sortField": "ID"},
    "/relations": {},
    "/domains": {},
}


class CollibraClient:
    def __init__(self, config: Config, cancel: CancelToken) -> None:
        settings = config.collibra
        self.tasks = Tasks(config.http.max_workers, cancel)
        self.retry = RetryPolicy(config.http, config.tuning, cancel)
        self._page_size = config.tuning.default_page_size
        self._transport = Transport("Collibra", settings.base_url, credentials(settings), config, self.retry, cancel)
        self.requests = self._transport.requests

    def close(self) -> None:
        self._transport.close()

    def get(self, route: str, params: Json | None = None) -> Any:
        return self._transport.send(Call("GET", _API + route, params))

    def find(self, route: str) -> Json | None:
        """One resource, or None if there is none."""
        try:
            return as_map(self.get(route)) or None
        except ClientError as error:
            if error.status == 404:
                return None
            raise

    def count(self, route: str, params: Json, cap: int) -> int:
        """How many rows match, counted no further than `cap`."""
        total = as_count(self._page(route, {**params, "limit": 1, "countLimit": cap}).get("total"))
        return cap if total is None else total

    def rows(self, route: str, params: Json | None = None) -> Iterator[Json]:
        query = {**(params or {}), "limit": self._page_size}
        if route in _BY_CURSOR:
            return self._by_cursor(route, query)
        return iter(self.retry.run(lambda: self._by_offset(route, query), (InconsistentListingError,)))

    def first_rows(self, route: str, params: Json, limit: int) -> list[Json]:
        """One page, for a search whose result may be incomplete."""
        return list(self._page(route, {**params, "limit": limit})["results"])

    def write(self, method: str, route: str, body: list[Any] | Json) -> None:
        self._transport.send(Call(method, _API + route, body=body, idempotent=method == "PATCH"))

    def _by_cursor(self, route: str, query: Json) -> Iterator[Json]:
        cursor, used, seen = "", set(), 0
        while True:
            page = self._page(route, {**query, **_BY_CURSOR[route], "cursor": cursor})
            seen += len(page["results"])
            yield from page.pop("results")  # Freed before the next page comes.
            if not (cursor := page.get("nextCursor") or ""):
                break
            if cursor in used:
                raise ServiceError(f"Collibra: GET {route} gave the same cursor twice.")
            used.add(cursor)
        if (as_count(page.get("total")) or 0) > seen:
            raise ServiceError(f"Collibra: GET {route} does not page by cursor. This tool needs a newer Collibra.")

    def _by_offset(self, route: str, query: Json) -> list[Json]:
        """Offsets shift when rows are added or removed, so the distinct rows must add up to the total."""
        rows: dict[str, Json] = {}
        totals = set()
        offset = 0
        while True:
            page = self._page(route, {**query, "offset": offset})
            rows.update((row["id"], row) for row in page["results"])
            offset += len(page["results"])
            total = as_count(page.get("total"))
            totals.add(total)
            if not page["results"] or (total is not None and offset >= total):
                break
        # A single page cannot shift, even if the total counts rows that the account may not see.
        single_page = offset < query["limit"]
        if single_page or totals in ({len(rows)}, {None}):
            return list(rows.values())
        raise InconsistentListingError(f"Collibra: the listing of {route} changed each time it was read. Run again.")

    def _page(self, route: str, params: Json) -> Json:
        page = as_map(self.get(route, params))
        results = page.get("results")
        if not isinstance(results, list) or not all(isinstance(row, dict) and "id" in row for row in results):
            raise ServiceError(f"Collibra: GET {route} did not answer with a listing. Check collibra.base_url.")
        return page


def id_of(row: Json, field: str) -> str:
    """The id in a row's reference to another resource."""
    return str((row.get(field) or {}).get("id") or "")


def name_of(row: Json, field: str) -> str:
    return str((row.get(field) or {}).get("name") or "")


def asset_url(base_url: str, asset_id: str) -> str:
    return f"{base_url}/asset/{asset_id}"
