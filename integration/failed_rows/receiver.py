"""`--receive-samples`: serves the endpoint until a signal comes."""

import ipaddress
import logging
import re
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from cheroot import wsgi

from integration.config import Config
from integration.errors import Cancelled, ConfigError, SyncError
from integration.failed_rows.endpoint import application
from integration.failed_rows.store import SampleStore
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 30
# Within the 30 seconds that Kubernetes gives a pod to stop.
_SHUTDOWN_SECONDS = 20


class _Server(wsgi.Server):
    max_request_header_size = 64 * 1024
    expiration_interval = 0.1  # Stopping waits for one such interval.

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # The server's own words may quote the request, and so the token or a row.
        if error := sys.exception():
            log.log(level, "A connection ended in %s.", type(error).__name__)


def serve(config: Config, say: Callable[[str], None]) -> None:
    settings = config.failed_rows
    if not settings.token.get_secret_value():
        advice = "The receiver needs a token. Write a long random one here, or set the variable FAILED_ROWS_TOKEN."
        raise ConfigError(config.fault("failed_rows.token", advice))
    keeper, cancel = SampleStore(config), CancelToken()
    keeper.store.create()  # Soda does not retry, so a bad location had better show now.
    server = _listen(config, keeper)
    thread = threading.Thread(target=server.serve, name="receiver")
    thread.start()
    before = {
        number: signal.signal(number, lambda *_: cancel.cancel("Stopped."))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        _announce(server, say)
        with suppress(Cancelled):
            while True:
                keeper.sweep()
                cancel.sleep(60)
    finally:
        # From here, a second signal ends the process at once.
        for number in before:
            signal.signal(number, signal.SIG_DFL)
        server.stop()
        thread.join()
        for number, handler in before.items():
            signal.signal(number, handler)


def _listen(config: Config, keeper: SampleStore) -> _Server:
    settings = config.failed_rows
    server = _Server(
        (settings.host, settings.port),
        application(settings, keeper),
        request_queue_size=128,
        timeout=_SILENCE_SECONDS,
        shutdown_timeout=_SHUTDOWN_SECONDS,
    )
    try:
        server.prepare()
    except (OSError, UnicodeError) as error:
        # The server keeps the cause only as text.
        cause = re.search(r"\[Errno -?\d+\] ([^)]+)", str(error))
        raise SyncError(
            f"Cannot listen on {settings.host} port {settings.port}: {cause[1] if cause else 'no such address'}."
            " Change failed_rows.host or failed_rows.port."
        ) from None
    return server


def _announce(server: _Server, say: Callable[[str], None]) -> None:
    host, port = server.bind_addr[:2]
    if not ipaddress.ip_address(host).is_loopback:
        log.warning("The receiver speaks plain HTTP beyond this machine. Put a TLS proxy in front of it.")
    say(f"Receiving failed-row samples at http://{f'[{host}]' if ':' in host else host}:{port}/")
