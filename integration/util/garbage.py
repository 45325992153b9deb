"""Makes the cyclic garbage collector run less often for a while."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_PER_COLLECTION = 500_000


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Imports and runs build many long-lived objects and few cycles, so frequent collections find almost nothing."""
    before = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*before)
