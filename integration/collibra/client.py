"""Collibra's Core REST API: listings, counts and bulk calls."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from integration.collibra.auth import credentials
from integration.collibra.row_filters import matching_rows
from integration.collibra.rows import Page, Row, decode_page
from integration.config import Config
from integration.errors import ClientError, InconsistentListingError, ServiceError, SignInError
from integration.http.retry import RetryPolicy
from integration.http.transport import Call, Transport
from integration.util.cache import Cache
from integration.util.concurrency import CancelToken, Tasks
from integration.util.json_values import Json, as_count, as_map

R = TypeVar("R", bound=Row)

_API = "/rest/2.0"
_QUICK_TIMEOUT_SECONDS = 5
_BY_CURSOR = ("/assets", "/attributes", "/relations", "/domains", "/communities")
# These are sent with every listing and count. These routes require a sort field, and only the id is unique.
_FIXED_PARAMETERS = {
    # By default Collibra omits domains that no user created, which may include those of the dimensions and tables.
    "/assets": {"sortField": "ID", "excludeMeta": "false"},
    "/attributes": {"sortField": "ID"},
    "/communities": {"sortField": "ID"},
}
# A domain and its place among the communities rarely change.
_CACHED_ROUTES = re.compile(r"/domains/[^/]+(/breadcrumb)?")
# A listing by offset is held in memory, while one by cursor is streamed.
_MAX_ROWS_BY_OFFSET = 250_000
_MAX_ROWS_BY_CURSOR = 10_000_000
# Collibra does not promise that every page has rows, so some consecutive pages without a new one are accepted.
_MAX_PAGES_WITHOUT_NEW_ROWS = 50


class _Progress:
    """Drops the rows that a listing has already returned, and stops a listing that would never end."""

    def __init__(self, route: str, max_rows: int) -> None:
        self._route = route
        self._max_rows = max_rows
        # The 64-bit hashes of the ids take about half as much memory as the ids.
        self._seen: set[int] = set()
        self._pages_without_new_rows = 0

    @property
    def row_count(self) -> int:
        return len(self._seen)

    def new_rows(self, rows: list[Any], total: int | None) -> list[Any]:
        read_id = attrgetter("id") if rows and isinstance(rows[0], Row) else itemgetter("id")
        keys = list(map(hash, map(read_id, rows)))
        new_keys = set(keys) - self._seen
        self._seen |= new_keys
        new = rows
        if len(new_keys) < len(rows):
            new = list({key: row for key, row in zip(keys, rows, strict=True) if key in new_keys}.values())
        size = max(self.row_count, total or 0)
        if size > self._max_rows:
            raise ServiceError(
                f"Collibra: GET {self._route} reports {size:,} rows, which is over the limit of {self._max_rows:,}."
            )
        self._pages_without_new_rows = 0 if new else self._pages_without_new_rows + 1
        if self._pages_without_new_rows >= _MAX_PAGES_WITHOUT_NEW_ROWS:
            cause = "only repeated earlier rows" if rows else "were empty"
            raise ServiceError(
                f"Collibra: GET {self._route} does not end: {_MAX_PAGES_WITHOUT_NEW_ROWS} consecutive pages {cause}."
                " Check any proxy or cache in front of Collibra."
            )
        return new


class CollibraClient:
    def __init__(self, config: Config, cancel: CancelToken) -> None:
        settings = config.collibra
        self._config = config
        self.tasks = Tasks(config.http.max_workers, cancel)
        self.retry = RetryPolicy(config.http, config.tuning, cancel)
        self._page_size = config.tuning.default_page_size
        self._transport = Transport(
            "Collibra", settings.base_url, credentials(settings), config, self.retry, cancel, replace_invalid_text=True
        )
        self.requests = self._transport.requests
        # Known once the metamodel is read. A filter by asset type includes the subtypes.
        self.asset_type_parents: Mapping[str, str] = {}
        self.resolved_configs = Cache(1)
        self._replies = Cache(config.tuning.cache_max_size)

    @contextmanager
    def without_retries(self, cancel: CancelToken) -> Iterator["CollibraClient"]:
        """A client with the same caches, for reads that must fail quickly rather than delay something else."""
        if self.retry.met_refused_credentials:
            raise SignInError("Collibra has refused the credentials.")
        timeout = min(self._config.http.timeout_seconds, _QUICK_TIMEOUT_SECONDS)
        http = self._config.http.model_copy(update={"timeout_seconds": timeout, "rate_limit_wait_seconds": 0})
        tuning = self._config.tuning.model_copy(update={"max_retries": 0})
        config = self._config.model_copy(update={"http": http, "tuning": tuning})
        with closing(CollibraClient(config, cancel)) as client:
            client.resolved_configs, client._replies = self.resolved_configs, self._replies
            try:
                yield client
            finally:
                self.requests.update(client.requests)

    def clear_caches(self) -> None:
        self.resolved_configs.clear()
        self._replies.clear()

    def close(self) -> None:
        self._transport.close()

    def get(self, route: str, params: Json | None = None) -> Any:
        send = partial(self._transport.send, Call("GET", _API + route, params))
        return self._replies.get(route, send) if not params and _CACHED_ROUTES.fullmatch(route) else send()

    def find(self, route: str) -> Json | None:
        """One resource, or None if there is none."""
        try:
            found = as_map(self.get(route))
        except ClientError as error:
            if error.status == 404:
                return None
            raise
        if found and not _has_id(found):
            raise ServiceError(f"Collibra: GET {route} did not answer with a resource. Check collibra.base_url.")
        return found or None

    def count(self, route: str, params: Json, cap: int) -> int:
        """How many rows match, counted no further than `cap`."""
        total = as_count(self._page(route, {**params, "limit": 1, "countLimit": cap}).total)
        return cap if total is None else total

    def rows(self, route: str, params: Json | None = None, reread: bool = True) -> Iterator[Json]:
        """Each row that matches the filters, once. `reread` is whether to retry a listing whose pages shifted."""
        query = {**(params or {}), "limit": self._page_size}
        if route in _BY_CURSOR:
            return chain.from_iterable(self._by_cursor(route, query))
        if not reread:
            return iter(self._by_offset(route, query))
        return iter(self.retry.run(lambda: self._by_offset(route, query), (InconsistentListingError,)))

    def pages(self, route: str, params: Json, row_type: type[R]) -> Iterator[list[R]]:
        """Like `rows`, but a page at a time, for a route that pages by cursor."""
        return self._by_cursor(route, {**params, "limit": self._page_size}, row_type)

    def first_rows(self, route: str, params: Json, limit: int) -> list[Json]:
        """One page, for a search whose result may be incomplete."""
        rows = {row["id"]: row for row in self._page(route, {**params, "limit": limit}).results}
        return self._matching(route, params, list(rows.values()))

    def write(self, method: str, route: str, body: list[Any] | Json) -> None:
        self._transport.send(Call(method, _API + route, body=body, idempotent=method == "PATCH"))

    def _by_cursor(self, route: str, query: Json, row_type: type[Row] | None = None) -> Iterator[list[Any]]:
        cursor, used, received = "", set(), 0
        progress = _Progress(route, _MAX_ROWS_BY_CURSOR)
        while True:
            page = self._page(route, {**query, "cursor": cursor}, row_type)
            total = as_count(page.total)
            received += len(page.results)
            yield self._matching(route, query, progress.new_rows(page.results, total))
            page.results.clear()  # Frees the rows before the next page comes.
            if not (cursor := str(page.next_cursor or "")):
                break
            if cursor in used:
                raise ServiceError(f"Collibra: GET {route} gave the same cursor twice.")
            used.add(cursor)
        if (total or 0) > received:
            raise ServiceError(f"Collibra: GET {route} does not page by cursor. This tool needs a newer Collibra.")

    def _by_offset(self, route: str, query: Json) -> list[Json]:
        """Offsets shift when rows are added or removed, so the distinct rows must add up to the total."""
        rows: list[Json] = []
        progress = _Progress(route, _MAX_ROWS_BY_OFFSET)
        totals = set()
        offset = 0
        while True:
            page = self._page(route, {**query, "offset": offset})
            offset += len(page.results)
            total = as_count(page.total)
            totals.add(total)
            rows += self._matching(route, query, progress.new_rows(page.results, total))
            if not page.results or (total is not None and offset >= total):
                break
        # A single page cannot shift, even if the total counts rows that the account may not see.
        single_page = offset < query["limit"]
        if single_page or totals in ({progress.row_count}, {None}):
            return rows
        raise InconsistentListingError(
            f"Collibra: the listing of {route} changed each time it was read, or its pages repeat rows. Run again."
        )

    def _matching(self, route: str, query: Json, rows: list[Any]) -> list[Any]:
        return matching_rows(route, query, rows, self.asset_type_parents)

    def _page(self, route: str, params: Json, row_type: type[Row] | None = None) -> Page[Any]:
        decoder = partial(decode_page, row_type) if row_type else None
        query = {**params, **_FIXED_PARAMETERS.get(route, {})}
        reply = self._transport.send(Call("GET", _API + route, query, decoder=decoder))
        if isinstance(reply, Page):
            return reply
        page = as_map(reply)
        results = page.get("results")
        if not isinstance(results, list) or not all(map(_has_id, results)):
            raise ServiceError(f"Collibra: GET {route} did not answer with a listing. Check collibra.base_url.")
        if row_type:
            results = list(map(row_type.of, results))
        return Page(results=results, total=page.get("total"), next_cursor=page.get("nextCursor"))


def _has_id(row: Any) -> bool:
    return isinstance(row, dict) and isinstance(row.get("id"), str)


def id_of(row: Json, field: str) -> str:
    """The id in a row's reference to another resource."""
    return str((row.get(field) or {}).get("id") or "")


def name_of(row: Json, field: str) -> str:
    return str((row.get(field) or {}).get("name") or "")


def asset_url(base_url: str, asset_id: str) -> str:
    return f"{base_url}/asset/{asset_id}"
