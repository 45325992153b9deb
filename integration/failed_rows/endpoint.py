"""The web application that takes samples. Neither its log nor its replies quote a row, the URL or the token."""

import hashlib
import hmac
import logging

from cheroot.errors import MaxSizeExceeded
from cheroot.server import ChunkedRFile
from flask import Flask, Response, request
from werkzeug.exceptions import BadRequest, HTTPException, RequestEntityTooLarge, ServiceUnavailable, Unauthorized

from integration.config.schema import FailedRows
from integration.failed_rows.payload import BadPayload, read_payload
from integration.failed_rows.store import SampleStore
from integration.storage import StorageError

log = logging.getLogger(__name__)

_MEGABYTE = 2**20
_SMALLEST_READ = 8192


def application(settings: FailedRows, keeper: SampleStore) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.register_error_handler(HTTPException, _refuse)

    @app.before_request
    def limit_size() -> None:
        # Before the method and the token: after any other refusal the server reads the whole body.
        if (request.content_length or 0) > settings.max_body_mb * _MEGABYTE:
            raise _too_large(settings)

    @app.post("/")
    @app.post("/<path:_anywhere>")
    def receive(_anywhere: str = "") -> Response:
        _require_token(settings.token.get_secret_value())
        try:
            sample = read_payload(_body(settings), max(settings.samples_limit, 1))
            receipt = keeper.keep(sample)
        except BadPayload as error:
            raise BadRequest(f"The body is not a sample. {error}") from None
        except RecursionError:
            raise BadRequest("The body is not a sample. It is nested too deeply.") from None
        except StorageError as error:
            raise ServiceUnavailable(f"The sample is not stored. {error}") from None
        log.info("%s: %s: %s", sample.origin.dataset or "No dataset", sample.origin.check, receipt.message)
        # Soda takes any status but 200 for a failure, also where the settings say to store nothing.
        return Response(receipt.message, mimetype="text/plain")

    return app


def _refuse(error: HTTPException) -> Response:
    log.warning("Refused a request from %s with %s: %s", request.remote_addr, error.code, error.description)
    reply = Response(error.description, error.code, error.get_headers(), mimetype="text/plain")
    if isinstance(error, Unauthorized):
        reply.headers["WWW-Authenticate"] = 'Basic realm="failed rows"'
    return reply


def _require_token(token: str) -> None:
    header = request.authorization
    offered = [request.args.get("token"), *((header.token, header.password, header.username) if header else ())]
    # Digests are all of one length, so the time taken tells nothing of the token's.
    if not any(hmac.compare_digest(_digest(each), _digest(token)) for each in offered if each):
        raise Unauthorized("The token is missing or wrong. Send failed_rows.token by Basic, Bearer or ?token=.")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()


def _body(settings: FailedRows) -> bytes:
    stream = request.environ["wsgi.input"]
    try:
        if not isinstance(stream, ChunkedRFile):
            return bytes(stream.read(request.content_length)) if request.content_length else b""
        return _unchunked(stream, settings.max_body_mb * _MEGABYTE)
    except (TimeoutError, ConnectionError, ValueError):
        raise BadRequest("The body did not arrive whole.") from None
    except (MaxSizeExceeded, OSError):  # The server's two ways of saying that the limit is passed.
        raise _too_large(settings) from None


def _unchunked(stream: ChunkedRFile, limit: int) -> bytes:
    # The server reads a chunk whole, so only its own limit stops a huge one. Flask's would come too late.
    stream.maxlen = limit
    # Any other size of read makes it copy a large chunk, or many small ones, over and over.
    body = b"".join(iter(lambda: stream.read(max(len(stream.buffer), _SMALLEST_READ)), b""))
    # Left unread, the closing line passes for the start of a request, and a worker waits for the rest.
    list(stream.read_trailer_lines())  # type: ignore[func-returns-value, call-overload]  # Its stub is wrong.
    return body


def _too_large(settings: FailedRows) -> RequestEntityTooLarge:
    return RequestEntityTooLarge(
        f"The body is larger than {settings.max_body_mb} MB. Sample fewer rows, or raise failed_rows.max_body_mb."
    )
