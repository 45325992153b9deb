"""The request log and the latency model."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from integration.sandbox.web import Call, Reply


@dataclass(frozen=True)
class Latency:
    """A model of a remote service, in seconds."""

    request: float = 0.025
    item_read: float = 0.0001
    item_written: float = 0.001

    def of(self, reply: Reply) -> float:
        return self.request + self.item_read * reply.items_read + self.item_written * reply.items_written


@dataclass(slots=True)
class Record:
    """One request. Its status stays None while it is in flight, and when it gets no reply."""

    service: str
    method: str
    path: str
    query: dict[str, list[str]]
    body: Any
    authorization: str
    status: int | None = None
    reply: Any = None
    fault: str | None = None


class Traffic:
    """The request log and the counts of concurrent calls, shared by both servers."""

    def __init__(self, log_bodies: bool) -> None:
        self.log_bodies = log_bodies
        self.records: list[Record] = []
        self.overlaps = 0
        self.peak_in_flight = 0
        self._in_flight = 0
        self._busy_assets: Counter[str] = Counter()
        self._lock = threading.Lock()

    def clear(self) -> None:
        with self._lock:
            self.records.clear()
            self.overlaps = 0
            self.peak_in_flight = self._in_flight

    @contextmanager
    def watch(self, service: str, call: Call, assets: set[str]) -> Iterator[Record]:
        body = call.body if self.log_bodies else None
        record = Record(service, call.method, call.path, call.query, body, call.authorization)
        with self._lock:
            self.records.append(record)
            self._in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self._in_flight)
            self.overlaps += not assets.isdisjoint(self._busy_assets)
            self._busy_assets.update(assets)
        try:
            yield record
        finally:
            with self._lock:
                self._in_flight -= 1
                if assets:
                    self._busy_assets -= Counter(assets)
