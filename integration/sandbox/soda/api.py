"""Soda Cloud's public API: sign-in, routes and rate limits."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count

from integration.sandbox.soda.listings import Listings
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.soda.updates import find_dataset, update_dataset
from integration.sandbox.web import Call, Refusal, Reply

PREFIX = "/api/v1"
_ATTRIBUTES = f"{PREFIX}/attributes"
_OLD_ATTRIBUTES = f"{PREFIX}/datasets/attributes"


@dataclass
class _Route:
    handle: Callable[[Call], Reply]
    requests: int
    seconds: float = 60
    admitted: deque[float] = field(default_factory=deque)

    def admit(self, now: float) -> None:
        while self.admitted and now - self.admitted[0] >= self.seconds:
            self.admitted.popleft()
        if len(self.admitted) >= self.requests:
            raise Refusal(429, "too_many_requests", "Too many requests.")
        self.admitted.append(now)


class SodaApi:
    name = "soda"

    def __init__(self, soda: Soda, clock: Callable[[], float]) -> None:
        self._soda = soda
        self._clock = clock
        self._trace_ids = count(1)
        listings = Listings(soda)
        self._reads = {
            f"{PREFIX}/checks": _Route(lambda call: listings.checks(call.query), 60),
            f"{PREFIX}/datasets": _Route(lambda call: listings.datasets(call.query), 10),
            _ATTRIBUTES: _Route(lambda call: listings.attributes(call.query), 60),
            _OLD_ATTRIBUTES: _Route(lambda call: listings.dataset_attributes(call.query), 60),
            f"{PREFIX}/users": _Route(lambda call: listings.users(call.query), 60),
            f"{PREFIX}/userGroups": _Route(lambda call: listings.groups(call.query), 60),
            f"{PREFIX}/test-login": _Route(self._test_login, 10, seconds=10),
        }
        self._read_one = _Route(self._read_dataset, 1000)
        self._update = _Route(self._update_dataset, 100)

    def answer(self, call: Call) -> Reply:
        if not call.signs_in_as(self._soda.api_key_id, self._soda.api_key_secret):
            raise Refusal(401, "unauthorized", "The API key is missing or wrong.")
        route = self._route(call)
        with self._soda.lock:
            if self._soda.rate_limits:
                route.admit(self._clock())
            return route.handle(call)

    def error(self, refusal: Refusal) -> Reply:
        headers = {"X-Soda-Trace-Id": f"{next(self._trace_ids):016x}"}
        return Reply(refusal.status, {"code": refusal.code, "message": refusal.message}, headers)

    def assets_written(self, call: Call) -> set[str]:
        return set()

    def _route(self, call: Call) -> _Route:
        absent = _ATTRIBUTES if self._soda.old_attributes_route else _OLD_ATTRIBUTES
        if call.method == "GET" and call.path in self._reads and call.path != absent:
            return self._reads[call.path]
        if call.path.rpartition("/")[0] == f"{PREFIX}/datasets":
            if call.method == "POST":
                return self._update
            if call.method == "GET" and self._soda.has_dataset_route and call.path != _OLD_ATTRIBUTES:
                return self._read_one
        raise Refusal(404, "not_found", f"The sandbox has no route {call.method} {call.path}.")

    def _test_login(self, call: Call) -> Reply:
        call.query.allow_only(())
        return Reply(200, {"organisationName": self._soda.organisation_name})

    def _read_dataset(self, call: Call) -> Reply:
        call.query.allow_only(())
        return Reply(200, find_dataset(self._soda, call.path.rpartition("/")[2]), items_read=1)

    def _update_dataset(self, call: Call) -> Reply:
        call.query.allow_only(())
        return Reply(200, update_dataset(self._soda, call.path.rpartition("/")[2], call.json()), items_written=1)
