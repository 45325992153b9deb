"""The web application that receives samples. Its log and responses never contain a row, the URL or the token."""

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


def application(settings: FailedRows, samples: SampleStore) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.register_error_handler(HTTPException, _error_response)

    @app.before_request
    def limit_size() -> None:
        # Checked before the method and the token, because after any other error the server reads the whole body.
        if (request.content_length or 0) > settings.max_body_mb * _MEGABYTE:
            raise _too_large(settings)

    @app.post("/")
    @app.post("/<path:_path>")
    def receive(_path: str = "") -> Response:
        _require_token(settings.token.get_secret_value())
        try:
            sample = read_payload(_read_body(settings), max(settings.samples_limit, 1))
            receipt = samples.keep(sample)
        except BadPayload as error:
            raise BadRequest(f"The body is not a sample. {error}") from None
        except RecursionError:
            raise BadRequest("The body is not a sample. It is nested too deeply.") from None
        except StorageError as error:
            raise ServiceUnavailable(f"The sample is not stored. {error}") from None
        log.info("%s: %s: %s", sample.origin.dataset or "No dataset", sample.origin.check, receipt.message)
        # Soda treats any status but 200 as a failure, so return 200 even if the settings say to store nothing.
        return Response(receipt.message, mimetype="text/plain")

    return app


def _error_response(error: HTTPException) -> Response:
    log.warning("Refused a request from %s with %s: %s", request.remote_addr, error.code, error.description)
    reply = Response(error.description, error.code, error.get_headers(), mimetype="text/plain")
    if isinstance(error, Unauthorized):
        reply.headers["WWW-Authenticate"] = 'Basic realm="failed rows"'
    return reply


def _require_token(token: str) -> None:
    header = request.authorization
    offered = [request.args.get("token")]
    if header:
        offered += [header.token, header.password, header.username]
    # Digests have a fixed length, so the comparison time does not reveal the token's length.
    if not any(hmac.compare_digest(_digest(each), _digest(token)) for each in offered if each):
        raise Unauthorized("The token is missing or wrong. Send failed_rows.token by Basic, Bearer or ?token=.")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()


def _read_body(settings: FailedRows) -> bytes:
    stream = request.environ["wsgi.input"]
    try:
        if isinstance(stream, ChunkedRFile):
            return _read_chunked(stream, settings.max_body_mb * _MEGABYTE)
        if not request.content_length:
            return b""
        return bytes(stream.read(request.content_length))
    except (TimeoutError, ConnectionError, ValueError):
        raise BadRequest("The body is incomplete.") from None
    except (MaxSizeExceeded, OSError):  # cheroot raises either one when the size limit is exceeded.
        raise _too_large(settings) from None


def _read_chunked(stream: ChunkedRFile, limit: int) -> bytes:
    # cheroot buffers each chunk in full, so only its own limit stops a huge one. Flask's limit applies too late.
    stream.maxlen = limit
    # With any other read size, cheroot repeatedly copies its buffer, which takes quadratic time.
    body = b"".join(iter(lambda: stream.read(max(len(stream.buffer), _SMALLEST_READ)), b""))
    # An unread trailer would be parsed as the start of another request, and block a worker.
    list(stream.read_trailer_lines())  # type: ignore[func-returns-value, call-overload]  # Its stub is wrong.
    return body


def _too_large(settings: FailedRows) -> RequestEntityTooLarge:
    return RequestEntityTooLarge(
        f"The body is larger than {settings.max_body_mb} MB. Sample fewer rows, or raise failed_rows.max_body_mb."
    )
