"""The web application that receives samples. Its log and responses never contain a row, the URL or the token."""

import hashlib
import hmac
import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any
from wsgiref.types import StartResponse

from cheroot.errors import MaxSizeExceeded
from cheroot.server import ChunkedRFile
from werkzeug import Request, Response
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    MethodNotAllowed,
    RequestEntityTooLarge,
    ServiceUnavailable,
    Unauthorized,
)

from integration.config.schema import FailedRows
from integration.failed_rows.payload import BadPayload, read_payload
from integration.failed_rows.sample import Sample
from integration.failed_rows.store import SampleStore
from integration.storage import StorageError

log = logging.getLogger(__name__)

_MEGABYTE = 2**20
_SMALLEST_READ = 8192
_READ_SIZE = 65536
_LARGEST_BODIES_IN_MEMORY = 3


class Endpoint:
    """A WSGI application."""

    def __init__(self, settings: FailedRows, samples: SampleStore) -> None:
        self._settings = settings
        self._samples = samples
        self._max_body_bytes = settings.max_body_mb * _MEGABYTE
        self._body_bytes = ByteBudget(_LARGEST_BODIES_IN_MEMORY * self._max_body_bytes)
        # A parsed body is several times its size, and the allocator keeps that much memory for each thread that parses.
        self._parser = ThreadPoolExecutor(1, "parser")

    def __call__(self, environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._receive(request)
        except HTTPException as error:
            response = _error_response(request, error)
        return response(environ, start_response)

    def _receive(self, request: Request) -> Response:
        if (request.content_length or 0) > self._max_body_bytes:
            raise _too_large(self._settings)
        if request.method != "POST":
            raise MethodNotAllowed(["POST"])
        _require_token(request, self._settings.token.get_secret_value())
        try:
            sample = self._read_sample(request)
            receipt = self._samples.keep(sample)
        except BadPayload as error:
            raise BadRequest(f"The body is not a sample. {error}") from None
        except RecursionError:
            raise BadRequest("The body is not a sample. It is nested too deeply.") from None
        except StorageError as error:
            raise ServiceUnavailable(f"The sample is not stored. {error}") from None
        log.info("%s: %s: %s", sample.origin.dataset or "No dataset", sample.origin.check, receipt.message)
        # Soda treats any status but 200 as a failure, so return 200 even if the settings say to store nothing.
        return Response(receipt.message, mimetype="text/plain")

    def _read_sample(self, request: Request) -> Sample:
        # A chunked body does not declare its size.
        with self._body_bytes.reserve(request.content_length or self._max_body_bytes):
            body = _read_body(request, self._settings)
            return self._parser.submit(read_payload, body, max(self._settings.samples_limit, 1)).result()


def _error_response(request: Request, error: HTTPException) -> Response:
    log.warning("Refused a request from %s with %s: %s", request.remote_addr, error.code, error.description)
    reply = Response(error.description, error.code, error.get_headers(), mimetype="text/plain")
    if isinstance(error, Unauthorized):
        reply.headers["WWW-Authenticate"] = 'Basic realm="failed rows"'
    return reply


def _require_token(request: Request, token: str) -> None:
    _scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    offered = [request.args.get("token"), credentials.strip()]
    if request.authorization:
        offered += [request.authorization.password, request.authorization.username]
    # Digests have a fixed length, so the comparison time does not reveal the token's length.
    if not any(hmac.compare_digest(_digest(each), _digest(token)) for each in offered if each):
        raise Unauthorized("The token is missing or wrong. Send failed_rows.token by Basic, Bearer or ?token=.")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()


def _read_body(request: Request, settings: FailedRows) -> bytes | bytearray:
    stream = request.environ["wsgi.input"]
    try:
        if isinstance(stream, ChunkedRFile):
            return _read_chunked(stream, settings.max_body_mb * _MEGABYTE)
        # cheroot makes several copies of what one call reads.
        body = bytearray()
        while part := stream.read(_READ_SIZE):
            body += part
        return body
    except (TimeoutError, ConnectionError, ValueError):
        raise BadRequest("The body is incomplete.") from None
    except (MaxSizeExceeded, OSError):  # cheroot raises either one when the size limit is exceeded.
        raise _too_large(settings) from None


def _read_chunked(stream: ChunkedRFile, limit: int) -> bytes:
    # cheroot buffers each chunk in full, so only its own limit stops a huge one. Werkzeug's limit applies too late.
    stream.maxlen = limit
    # With any other read size, cheroot repeatedly copies its buffer, which takes quadratic time.
    body = b"".join(iter(lambda: stream.read(max(len(stream.buffer), _SMALLEST_READ)), b""))
    # Closing the connection with an unread trailer would reset it, and the sender could miss the response.
    list(stream.read_trailer_lines())  # type: ignore[func-returns-value, call-overload]  # Its stub is wrong.
    return body


def _too_large(settings: FailedRows) -> RequestEntityTooLarge:
    return RequestEntityTooLarge(
        f"The body is larger than {settings.max_body_mb} MB. Sample fewer rows, or raise failed_rows.max_body_mb."
    )


class ByteBudget:
    def __init__(self, total: int) -> None:
        self._available = total
        self._released = threading.Condition()

    @contextmanager
    def reserve(self, size: int) -> Iterator[None]:
        """Wait until `size` bytes are available. A small request does not queue behind a large one that waits."""
        with self._released:
            self._released.wait_for(lambda: self._available >= size)
            self._available -= size
        try:
            yield
        finally:
            with self._released:
                self._available += size
                self._released.notify_all()
