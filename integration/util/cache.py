"""Thread-safe LRU caches for look-ups."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import cachetools

log = logging.getLogger(__name__)
T = TypeVar("T")


class Cache:
    """Keeps results from one run to the next. A failed look-up is not kept."""

    def __init__(self, max_size: int) -> None:
        cache: cachetools.LRUCache[Hashable, Any] = cachetools.LRUCache(max_size)
        memoize = cachetools.cached(cache, key=lambda key, _: key, condition=threading.Condition())
        self._get: Any = memoize(lambda _, compute: compute())

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        return cast(T, self._get(key, compute))

    def clear(self) -> None:
        self._get.cache_clear()


@contextmanager
def cached(name: str, max_size: int, compute: Callable[[str], T]) -> Iterator[Callable[[str], T]]:
    """A cache for one step of a run, which logs its hits and misses."""
    cache: cachetools.LRUCache[Any, T] = cachetools.LRUCache(max_size)
    wrapped: Any = cachetools.cached(cache, condition=threading.Condition(), info=True)(compute)
    yield wrapped
    info = wrapped.cache_info()
    log.debug("Cache of %s: %d hits, %d misses", name, info.hits, info.misses)
