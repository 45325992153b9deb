"""Soda Cloud's public API, rate-limited as its documentation requires."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote

from integration.config import Config
from integration.errors import InconsistentListingError, ServiceError
from integration.http.auth import Credentials
from integration.http.rate_limit import RateLimiter
from integration.http.retry import RetryPolicy
from integration.http.transport import Call, Transport
from integration.util.concurrency import CancelToken, Tasks
from integration.util.json_values import Json, as_count, as_map, as_maps, as_text
from integration.util.progress import Progress, no_progress

T = TypeVar("T")

_UPDATE = "/datasets/{id}"
_PER_MINUTE = {
    "/checks": 60,
    "/datasets": 10,
    "/datasets/attributes": 60,
    "/users": 60,
    "/userGroups": 60,
    "/test-login": 60,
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
        self._page_workers = min(_PAGES_AT_ONCE, config.http.max_workers)
        self._progress = progress
        self._transport = Transport("Soda", soda.base_url, credentials, config, self.retry, cancel)
        self._rate_limiters = {route: RateLimiter(route, limit, 60, cancel) for route, limit in _PER_MINUTE.items()}
        self.requests = self._transport.requests

    def close(self) -> None:
        self._transport.close()

    def organisation(self) -> str:
        return as_text(as_map(self._get("/test-login")).get("organisationName")) or "unnamed"

    def listing(self, route: str, convert: Callable[[Any], T], size: int | None = None, task: str = "") -> Listing[T]:
        size = size or self.page_size

        def read(number: int) -> tuple[list[T], int, int]:
            page = as_map(self._get(route, {"page": number, "size": size}))
            content, total = page.get("content"), as_count(page.get("totalElements"))
            if not isinstance(content, list) or total is None:
                raise ServiceError(f"Soda: GET {route} did not answer with a listing. Check soda.base_url.")
            if task:
                self._progress(task, len(content), total)
            return [convert(item) for item in content], total, as_count(page.get("totalPages")) or -(-total // size)

        first = read(0)
        pages = [first, *self.tasks.map(read, range(1, first[2]), self._page_workers)]
        return Listing([item for items, _, _ in pages for item in items], frozenset(total for _, total, _ in pages))

    def directory(self, route: str, id_field: str) -> list[Json]:
        """A listing that must be complete: a skipped user would lose the ownership of their datasets."""

        def read() -> list[Json]:
            listing = self.listing(route, as_map)
            items = {item.get(id_field): item for item in as_maps(listing.items)}
            if not listing.is_complete(len(items)):
                raise InconsistentListingError(
                    f"Soda: the listing of {route} changed each time it was read. Run again."
                )
            return list(items.values())

        return self.retry.run(read, (InconsistentListingError,))

    def update_dataset(self, dataset_id: str, body: Json) -> Json:
        path = _UPDATE.format(id=quote(dataset_id, safe=""))
        return as_map(self._transport.send(Call("POST", path, body=body, rate_limiter=self._rate_limiters[_UPDATE])))

    def _get(self, route: str, params: Json | None = None) -> Any:
        return self._transport.send(Call("GET", route, params, rate_limiter=self._rate_limiters[route]))
