"""Keeps a closed or full standard stream from stopping the command or changing its exit code."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, TextIO, cast

log = logging.getLogger(__name__)


@contextmanager
def tolerant_streams() -> Iterator[None]:
    _reserve_standard_descriptors()
    with ExitStack() as stack:
        # Python sets a stream to None if its descriptor was closed at startup.
        null = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8", errors="replace"))
        out = _TolerantStream(sys.stdout or null)
        err = _TolerantStream(sys.stderr or null)
        stack.enter_context(redirect_stdout(cast(TextIO, out)))
        stack.enter_context(redirect_stderr(cast(TextIO, err)))
        try:
            yield
        finally:
            out.flush()
            # A reader such as `head` closes the pipe on purpose.
            if out.error and not isinstance(out.error, BrokenPipeError):
                log.warning("Standard output could not be written: %s.", out.error.strerror)
            err.flush()


def _reserve_standard_descriptors() -> None:
    """A socket or file would otherwise get a closed stream's number, and receive what is written to /dev/stdout."""
    descriptor = os.open(os.devnull, os.O_RDWR)
    while descriptor <= 2:
        descriptor = os.open(os.devnull, os.O_RDWR)
    os.close(descriptor)


class _TolerantStream:
    """Discards all output after the first failed write."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding_on_error():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding_on_error():
            self._stream.flush()

    @contextmanager
    def _discarding_on_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = error
            # Python flushes the buffer again at exit, and exits 120 if that fails.
            with suppress(OSError), Path(os.devnull).open("wb") as null:
                os.dup2(null.fileno(), self._stream.fileno())
