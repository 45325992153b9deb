"""Soda Cloud's public API, rate-limited as its documentation requires."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from integration.config import Config
from integration.errors import InconsistentListingError
from integration.http.auth import Credentials
from integration.http.rate_limit import RateLimiter
from integration.http.retry import RetryPolicy
from integration.http.transport import Call, Transport
from integration.soda.cloud.pages import Page, PageValidator
from integration.util.concurrency import CancelToken, Tasks
from integration.util.json_values import Json, as_count, as_map, as_text
from integration.util.progress import Progress, no_progress

T = TypeVar("T")

MIN_PAGE_SIZE = 10

_DATASET, _UPDATE = "GET /datasets/{id}", "/datasets/{id}"
_PER_MINUTE = {
    "/attributes": 60,
    "/checks": 60,
    "/datasets": 10,
    "/datasets/attributes": 60,
    "/users": 60,
    "/userGroups": 60,
    "/test-login": 60,
    _DATASET: 1000,
    _UPDATE: 100,
}
# Pages are large: more of them at once would only cost memory.
_PAGES_AT_ONCE = 4


@dataclass(frozen=True)
class Listing(Generic[T]):
    items: list[T]
    totals: frozenset[int]

    def is_complete(self, distinct: int) -> bool:
        """Pages shift while they are read, so only the count of distinct items proves that none was skipped."""
        return self.totals == {distinct}


class SodaClient:
    def __init__(self, config: Config, cancel: CancelToken, progress: Progress = no_progress) -> None:
        soda = config.soda
        hint = "Check SODA_API_KEY_ID and SODA_API_KEY_SECRET, and that soda.base_url names your region."
        key_id = soda.api_key_id.get_secret_value().strip()
        credentials = Credentials.basic(key_id, soda.api_key_secret.get_secret_value().strip(), hint)
        credentials.secrets.append(key_id)
        self.tasks = Tasks(config.http.max_workers, cancel)
        self.retry = RetryPolicy(config.http, config.tuning, cancel)
        self.page_size = config.tuning.default_page_size
        self.checks_per_minute = _PER_MINUTE["/checks"] * self.page_size
        self._page_workers = min(_PAGES_AT_ONCE, config.http.max_workers)
        self._progress = progress
        self._transport = Transport("Soda", soda.base_url, credentials, config, self.retry, cancel)
        self._rate_limiters = {route: RateLimiter(route, limit, 60, cancel) for route, limit in _PER_MINUTE.items()}
        self.requests = self._transport.requests

    def close(self) -> None:
        self._transport.close()

    def organisation(self) -> str:
        return as_text(as_map(self._get("/test-login")).get("organisationName")) or "unnamed"

    def listing(
        self,
        route: str,
        convert: Callable[[Any], T],
        size: int | None = None,
        task: str = "",
        filters: Json | None = None,
    ) -> Listing[T]:
        size = size or self.page_size
        validator = PageValidator(route, size)

        def read(number: int) -> Page | None:
            if validator.is_past_end(number):
                return None
            page = validator.parse(number, self._get(route, {**(filters or {}), "page": number, "size": size}))
            if task:
                self._progress(task, len(page.items), page.total_items)
            return replace(page, items=[convert(item) for item in page.items])

        first = read(0)
        assert first is not None
        others = self.tasks.map(read, range(1, first.total_pages), self._page_workers)
        pages = [first, *filter(None, others)]
        return Listing(
            items=[item for page in pages for item in page.items], totals=frozenset(page.total_items for page in pages)
        )

    def count(self, route: str) -> int:
        """The number of items in a listing, or 0 if Soda does not say."""
        return as_count(as_map(self._get(route, {"page": 0, "size": MIN_PAGE_SIZE})).get("totalElements")) or 0

    def directory(self, route: str, id_field: str, filters: Json | None = None) -> list[Json]:
        """A listing that must be complete: a skipped user would lose the ownership of their datasets."""

        def read() -> list[Json]:
            listing = self.listing(route, as_map, filters=filters)
            items = {as_text(item.get(id_field)) or position: item for position, item in enumerate(listing.items)}
            if not listing.is_complete(len(items)):
                raise InconsistentListingError(
                    f"Soda: the listing of {route} changed each time it was read. Run again."
                )
            return [item for item in items.values() if _matches(item, filters or {})]

        return self.retry.run(read, (InconsistentListingError,))

    def dataset(self, dataset_id: str) -> Json:
        return as_map(self._transport.send(Call("GET", _path(dataset_id), rate_limiter=self._rate_limiters[_DATASET])))

    def update_dataset(self, dataset_id: str, make_body: Callable[[], Json]) -> Json:
        call = Call("POST", _path(dataset_id), make_body=make_body, rate_limiter=self._rate_limiters[_UPDATE])
        return as_map(self._transport.send(call))

    def _get(self, route: str, params: Json | None = None) -> Any:
        return self._transport.send(Call("GET", route, params, rate_limiter=self._rate_limiters[route]))


def _path(dataset_id: str) -> str:
    return f"/datasets/{quote(dataset_id, safe='')}"


def _matches(item: Json, filters: Json) -> bool:
    """A server may ignore a filter, so an item that carries the field is checked against it."""
    for name, wanted in filters.items():
        found = as_text(item.get(name))
        if found and found.casefold() != wanted.casefold():
            return False
    return True
