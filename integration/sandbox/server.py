"""A keep-alive HTTP server on a free loopback port.

Every end-to-end test starts two of these, so it has no thread pool to fill and no polling interval to wait for.
"""

import io
import logging
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from os import PathLike
from typing import Any
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

Tls = tuple[str | PathLike[str], str | PathLike[str]]

_HOST = "127.0.0.1"
_STOP_TIMEOUT_SECONDS = 1
_log = logging.getLogger(__name__)


class _Handler(BaseHTTPRequestHandler):
    """Passes each request of one connection to the application, which must set Content-Length."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # Buffering sends the headers and the body together.
    server: Any

    def _answer(self) -> None:
        try:
            chunks = self.server.application(self._environ(), self._start_response)
        except OSError:
            raise
        except Exception:  # noqa: BLE001
            _log.exception("The sandbox failed to answer a request.")
            self.send_error(500)
        else:
            self.wfile.writelines(chunks)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _answer

    def _environ(self) -> WSGIEnvironment:
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return {
            **{"HTTP_" + name.upper().replace("-", "_"): value for name, value in self.headers.items()},
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "PATH_INFO": unquote(path, "latin-1"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "REQUEST_URI": self.path,
            "wsgi.input": io.BytesIO(body),
            "wsgi.url_scheme": self.server.scheme,
        }

    def _start_response(self, status: str, headers: list[tuple[str, str]]) -> None:
        code, _, reason = status.partition(" ")
        self.send_response(int(code), reason)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """The sandbox keeps its own request log."""


class _Server:
    """Runs one thread per connection."""

    def __init__(self, application: WSGIApplication, tls: Tls | None) -> None:
        self.application = application
        self.scheme = "http"
        self._listener = socket.create_server((_HOST, 0), backlog=128)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self._listener = context.wrap_socket(self._listener, server_side=True, do_handshake_on_connect=False)
            self.scheme = "https"
        self.port: int = self._listener.getsockname()[1]
        self._connections: dict[socket.socket, threading.Thread] = {}
        self._stopping = False
        self._acceptor = threading.Thread(target=self._accept, name="sandbox", daemon=True)
        self._acceptor.start()

    def stop(self) -> None:
        self._stopping = True
        # Closing a listener does not interrupt accept() on every platform, but a connection does.
        with socket.create_connection((_HOST, self.port)):
            self._acceptor.join()
        self._listener.close()
        for connection, thread in self._connections.copy().items():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
            thread.join(_STOP_TIMEOUT_SECONDS)

    def _accept(self) -> None:
        while True:
            try:
                connection, address = self._listener.accept()
            except (ConnectionError, ssl.SSLError):
                continue  # The client hung up while it was waiting.
            if self._stopping:
                connection.close()
                return
            thread = threading.Thread(target=self._handle, args=(connection, address), name="sandbox", daemon=True)
            self._connections[connection] = thread
            thread.start()

    def _handle(self, connection: socket.socket, address: tuple[str, int]) -> None:
        try:
            _Handler(connection, address, self)  # type: ignore[arg-type]
        except OSError as error:
            # Clients that hang up or distrust the certificate are routine here, as are injected disconnections.
            _log.debug("Closed a connection: %s", error)
        finally:
            del self._connections[connection]
            connection.close()


@contextmanager
def serve(application: WSGIApplication, tls: Tls | None) -> Iterator[str]:
    """Serve until the block ends, and yield the URL."""
    server = _Server(application, tls)
    try:
        yield f"{server.scheme}://{_HOST}:{server.port}"
    finally:
        server.stop()
