"""A keep-alive HTTP server on a free loopback port, quick to start and stop."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from wsgiref.types import WSGIApplication

from cheroot import wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

Tls = tuple[str | PathLike[str], str | PathLike[str]]

_HOST = "127.0.0.1"
_log = logging.getLogger(__name__)


class _Server(wsgi.Server):
    expiration_interval = 0.005  # Stopping waits for one such interval.
    keep_alive_conn_limit = 256

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # Clients that hang up or distrust the certificate are routine here; only a crash has a traceback.
        _log.log(level if traceback else logging.DEBUG, msg, exc_info=traceback)


@contextmanager
def serve(application: WSGIApplication, tls: Tls | None) -> Iterator[str]:
    """Serve until the block ends, and yield the URL."""
    # The timeout outlasts Soda's rate window, so a client that waits it out finds its connection alive.
    server = _Server((_HOST, 0), application, numthreads=24, request_queue_size=128, timeout=300, shutdown_timeout=1)
    if tls:
        server.ssl_adapter = BuiltinSSLAdapter(fspath(tls[0]), fspath(tls[1]))
    server.prepare()
    thread = threading.Thread(target=server.serve, name="sandbox", daemon=True)
    thread.start()
    try:
        yield f"{'https' if tls else 'http'}://{_HOST}:{server.bind_addr[1]}"
    finally:
        server.stop()
        thread.join()
