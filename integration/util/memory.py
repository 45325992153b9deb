"""Tunes the garbage collector and the allocator of the command's process. The Python API changes neither."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS_PER_COLLECTION = 500_000
# The parameters of glibc's mallopt(3).
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MIB = 2**20


def reuse_reply_buffers() -> None:
    """By default, glibc keeps a heap for each thread and asks the kernel anew for the buffer of almost every reply."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 4 * _MIB)
        mallopt(_M_TRIM_THRESHOLD, 32 * _MIB)


@contextmanager
def rare_garbage_collection() -> Iterator[None]:
    """Imports and runs build many long-lived objects and few cycles, so frequent collections find almost nothing."""
    before = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    try:
        yield
    finally:
        # These two calls move every object to the oldest generation. Otherwise the next allocation would scan them all.
        gc.freeze()
        gc.unfreeze()
        gc.set_threshold(*before)
