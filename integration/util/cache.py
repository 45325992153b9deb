"""A thread-safe LRU cache for look-ups, which logs its hits and misses."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import cachetools

log = logging.getLogger(__name__)
T = TypeVar("T")


@contextmanager
def cached(name: str, max_size: int, look_up: Callable[[str], T]) -> Iterator[Callable[[str], T]]:
    cache: cachetools.LRUCache[Any, T] = cachetools.LRUCache(max_size)
    wrapped: Any = cachetools.cached(cache, condition=threading.Condition(), info=True)(look_up)
    yield wrapped
    info = wrapped.cache_info()
    log.debug("Cache of %s: %d hits, %d misses", name, info.hits, info.misses)
