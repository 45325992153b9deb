"""Sends messages through Apprise. Only this module imports it, and only a config with `notify` loads this module."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode
from apprise.plugins.email import NotifyEmail
from pydantic import SecretStr

from integration.sync.notify.digest import Message
from integration.sync.notify.recipients import Recipient
from integration.util import clock

# Mail providers allow an account only a few connections at once.
_WORKERS = 3
# After this many, a URL's other recipients fail at once, since each would wait for the same server.
_MAX_TIMEOUTS = 3
# These log URLs, or parts of them, even as warnings.
_LOGGERS = ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.poolmanager")


def is_valid(url: SecretStr) -> bool:
    with _without_library_logs():
        try:
            return _service(url) is not None
        except Exception:  # noqa: BLE001 - Its text may quote the URL.
            return False


def send(messages: Mapping[Recipient, Message]) -> list[str]:
    """Try every message, and describe each that failed. Neither Apprise's nor a server's words are passed on."""
    timeouts = Counter[SecretStr]()

    def failure_of(recipient: Recipient) -> str:
        if timeouts[recipient.url] >= _MAX_TIMEOUTS:
            return "The server timed out for other recipients"
        # Apprise pauses between the messages of one instance, so each recipient gets its own.
        service = _service(recipient.url)
        if service is None or (recipient.address and not _redirect(service, recipient.address)):
            return "The address is not valid"
        started = clock.monotonic()
        if _deliver(service, messages[recipient]):
            return ""
        if clock.monotonic() - started < min(service.request_timeout):
            return "The service refused the message or could not be reached"
        timeouts[recipient.url] += 1
        return "The service timed out"

    def attempt(recipient: Recipient) -> str:
        try:
            reason = failure_of(recipient)
        except Exception as error:  # noqa: BLE001 - Its text may quote the URL.
            reason = f"Unexpected {type(error).__name__}"
        return reason and f"{recipient.name} was not notified. {reason}."

    with _without_library_logs(), ThreadPoolExecutor(_WORKERS) as pool:
        return list(filter(None, pool.map(attempt, messages)))


def _service(url: SecretStr) -> NotifyBase | None:
    text = url.get_secret_value().strip()
    service = Apprise.instantiate(text, asset=AppriseAsset(async_mode=False))
    if service is not None and not isinstance(service, NotifyEmail) and "overflow=" not in text.lower():
        # By default a message over the service's limit is sent whole, and refused.
        service.overflow_mode = OverflowMode.SPLIT
    return service


def _redirect(service: NotifyBase, address: str) -> bool:
    """Make `address` the only recipient. False if it is not exactly one address."""
    local, _, domain = address.partition("@")
    is_one_address = local and domain and address.isprintable() and not set(local + domain) & set(' ,;:<>()"@')
    if not is_one_address or not isinstance(service, NotifyEmail):
        return False
    service.targets, service.cc, service.bcc = [(False, address)], set(), set()
    return True


def _deliver(service: NotifyBase, message: Message) -> bool:
    # Apprise escapes text for Markdown, which breaks its URLs, but turns HTML's links into Markdown's.
    takes_text = service.resolve_format() == NotifyFormat.TEXT
    body, body_format = (message.text, NotifyFormat.TEXT) if takes_text else (message.html, NotifyFormat.HTML)
    return bool(Apprise(service).notify(body, message.title, body_format=body_format))


@contextmanager
def _without_library_logs() -> Iterator[None]:
    def drop(record: logging.LogRecord) -> bool:
        return False

    for name in _LOGGERS:
        logging.getLogger(name).addFilter(drop)
    try:
        yield
    finally:
        for name in _LOGGERS:
            logging.getLogger(name).removeFilter(drop)
