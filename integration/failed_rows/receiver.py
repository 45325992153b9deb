"""`--receive-samples`: serves the endpoint until SIGINT or SIGTERM."""

import ipaddress
import logging
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from cheroot import wsgi
from cheroot.server import HTTPConnection

from integration.config import Config
from integration.errors import Cancelled, ConfigError, SyncError
from integration.failed_rows.endpoint import Endpoint
from integration.failed_rows.store import SampleStore
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)

_CONNECTIONS = 64
_IDLE_TIMEOUT_SECONDS = 30
_REQUEST_DEADLINE_SECONDS = 120
# Within the 30 seconds that Kubernetes gives a pod to stop.
_SHUTDOWN_SECONDS = 20


class _Connection(HTTPConnection):
    def communicate(self) -> bool:
        # The idle timeout alone would never end a sender of one byte a second.
        deadline = threading.Timer(_REQUEST_DEADLINE_SECONDS, self._disconnect)
        deadline.daemon = True
        deadline.start()
        try:
            return bool(super().communicate())  # type: ignore[no-untyped-call]
        finally:
            deadline.cancel()

    def _disconnect(self) -> None:
        log.warning("Closed a request from %s after %s seconds.", self.remote_addr, _REQUEST_DEADLINE_SECONDS)
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)


class _Server(wsgi.Server):
    ConnectionClass = _Connection
    # To keep a connection open, cheroot would read the whole body of a request that was refused.
    keep_alive_conn_limit = 0
    max_request_header_size = 64 * 1024
    expiration_interval = 0.1  # Stopping waits for one such interval.

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # cheroot's message may quote the request, including the token or a row, so only the error type is logged.
        if error := sys.exception():
            log.log(level, "A connection ended in %s.", type(error).__name__)


def serve(config: Config, say: Callable[[str], None]) -> None:
    settings = config.failed_rows
    if not settings.token.get_secret_value():
        hint = "The receiver needs a token. Write a long random one here, or set the variable FAILED_ROWS_TOKEN."
        raise ConfigError(config.error_message("failed_rows.token", hint))
    samples = SampleStore(config)
    cancel = CancelToken()
    samples.store.create()  # Soda does not retry, so detect an unusable location at startup.
    server = _listen(config, samples)
    thread = threading.Thread(target=server.serve, name="receiver")
    thread.start()
    previous_handlers = {
        number: signal.signal(number, lambda *_: cancel.cancel("Stopped."))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        _announce(server, say)
        with suppress(Cancelled):
            while True:
                samples.sweep()
                cancel.sleep(60)
    finally:
        # From here, a second signal ends the process at once.
        for number in previous_handlers:
            signal.signal(number, signal.SIG_DFL)
        server.stop()
        thread.join()
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def _listen(config: Config, samples: SampleStore) -> _Server:
    settings = config.failed_rows
    server = _Server(
        (settings.host, settings.port),
        Endpoint(settings, samples),
        numthreads=_CONNECTIONS,
        request_queue_size=128,
        timeout=_IDLE_TIMEOUT_SECONDS,
        shutdown_timeout=_SHUTDOWN_SECONDS,
    )
    try:
        server.prepare()
    except (OSError, UnicodeError) as error:
        # cheroot provides the cause only in the message text.
        cause = re.search(r"\[Errno -?\d+\] ([^)]+)", str(error))
        raise SyncError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause[1] if cause else 'no such address'}."
            " Change failed_rows.host or failed_rows.port."
        ) from None
    return server


def _announce(server: _Server, say: Callable[[str], None]) -> None:
    host, port = server.bind_addr[:2]
    if not ipaddress.ip_address(host).is_loopback:
        log.warning("The receiver accepts plain HTTP from other machines. Put a TLS proxy in front of it.")
    url_host = f"[{host}]" if ":" in host else host
    say(f"Receiving failed-row samples at http://{url_host}:{port}/")
