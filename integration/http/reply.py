"""Sends one request and reads its reply within limits on time and size."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass

import requests

from integration.util.concurrency import CancelToken

MAX_REPLY_MIB = 64
# The deadline for a whole reply, as a multiple of the timeout for one read.
DEADLINE_FACTOR = 5
_CHUNK_BYTES = 2**20
_POLL_SECONDS = 0.25


class ReplyTooLargeError(Exception):
    """The body, after decompression, is over the size limit."""


class ReplyTooSlowError(Exception):
    """The reply was not complete at its deadline."""


@dataclass(frozen=True)
class Reply:
    status: int
    reason: str
    headers: Mapping[str, str]
    body: bytes


def fetch(send: Callable[[], requests.Response], timeout: float, cancel: CancelToken, grace_seconds: float) -> Reply:
    """Call `send`, which must pass `stream=True`, and read the body. After a cancellation, wait `grace_seconds`.

    A socket's timeout restarts with every byte, and a blocked read cannot be interrupted. The request therefore
    runs in a thread of its own, which the caller can stop waiting for.
    """
    download = _Download(send)
    # Sockets run on real time, so this does not use the replaceable clock.
    deadline = time.monotonic() + DEADLINE_FACTOR * timeout
    cancelled = False
    threading.Thread(target=download.run, daemon=True).start()
    try:
        while not wait([download.outcome], _POLL_SECONDS).done:
            if cancel.reason and not cancelled:
                cancelled = True
                deadline = min(deadline, time.monotonic() + grace_seconds)
            if time.monotonic() >= deadline:
                cancel.raise_if_cancelled()
                raise ReplyTooSlowError(f"did not finish its reply within {DEADLINE_FACTOR * timeout:g} s")
    except BaseException:
        download.abandon()
        raise
    return download.outcome.result()


class _Download:
    def __init__(self, send: Callable[[], requests.Response]) -> None:
        self.outcome: Future[Reply] = Future()
        self._send = send
        self._response: requests.Response | None = None
        self._abandoned = False

    def run(self) -> None:
        try:
            with self._send() as response:
                self._response = response
                if not self._abandoned:
                    self.outcome.set_result(_read(response))
        except BaseException as error:  # noqa: BLE001 - raised in the caller's thread
            self.outcome.set_exception(error)

    def abandon(self) -> None:
        """End the read of the body. If the headers are still arriving, the thread ends after them."""
        self._abandoned = True
        if self._response is not None:
            # These errors mean that the read has just ended.
            with suppress(OSError, RuntimeError, ValueError):
                self._response.raw.shutdown()


def _read(response: requests.Response) -> Reply:
    chunks, size = [], 0
    for chunk in response.iter_content(_CHUNK_BYTES):
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_REPLY_MIB * 2**20:
            chunks.clear()  # The traceback would keep them in memory.
            raise ReplyTooLargeError(f"answered {response.status_code} with a reply of more than {MAX_REPLY_MIB} MiB")
    body = b"".join(chunks)
    return Reply(status=response.status_code, reason=response.reason or "", headers=response.headers, body=body)
