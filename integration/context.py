"""What every part of one run shares."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import cachetools

from integration.config import Config, Tuning
from integration.util import clock
from integration.util.concurrency import CancelToken, Tasks
from integration.util.warnings import Notices

log = logging.getLogger(__name__)
T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, task: str, done: int, total: int | None) -> None:
        """`done` more items of `task` are finished."""


class Context:
    def __init__(
        self,
        config: Config,
        tuning: Tuning | None = None,
        cancel: CancelToken | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.config = config
        self.tuning = tuning or Tuning()
        self.cancel = cancel or CancelToken()
        self.tasks = Tasks(config.http.max_workers, self.cancel)
        self.notices = Notices()
        self._progress = progress
        self._caches: dict[str, Any] = {}
        for warning in config.warnings:
            self.notices.warn(warning)

    def advance(self, task: str, done: int, total: int | None = None) -> None:
        if self._progress:
            self._progress(task, done, total)

    def cached(self, name: str, look_up: Callable[[str], T]) -> Callable[[str], T]:
        cache: cachetools.LRUCache[Any, T] = cachetools.LRUCache(self.tuning.cache_max_size)
        wrapped = cachetools.cached(cache, condition=threading.Condition(), info=True)(look_up)
        self._caches[name] = wrapped
        return wrapped

    def log_caches(self) -> None:
        for name, cache in self._caches.items():
            info = cache.cache_info()
            log.debug("Cache of %s: %d hits, %d misses", name, info.hits, info.misses)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        log.info("%s", name)
        started = clock.monotonic()
        try:
            yield
        finally:
            log.debug("Phase '%s' took %.2f s", name, clock.monotonic() - started)
