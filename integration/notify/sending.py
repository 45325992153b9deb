"""Sends one message through Apprise. Only this module imports it, and only a config with `notify` loads this module.

Apprise reports only whether a message was sent. To learn the cause of a failure and to apply the `http` settings, this
module opens the connection to a mail server itself, and stands between Apprise's other services and `requests`.
"""

import logging
import smtplib
import ssl
import sys
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

import requests
from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode
from apprise.conversion import convert_between
from apprise.plugins.email import NotifyEmail
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.telegram import NotifyTelegram
from pydantic import SecretStr

from integration.config.schema import Http
from integration.http.session import TrustingAdapter
from integration.notify.causes import INVALID_ADDRESS, Failure, failure_of_error, failure_of_reply
from integration.notify.digest import Digest, Message
from integration.notify.recipients import OwnRecipients

# These log URLs, or parts of them, even as warnings.
_LOGGERS = ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.poolmanager", "urllib3.util.retry")
_METHODS = ("get", "post", "put", "patch", "delete")
# For the marks that Apprise puts around a title that it moves into the body.
_TITLE_MARGIN = 16


@dataclass
class _Exchange:
    http: Http
    failure: Failure | None = None


_exchange: ContextVar[_Exchange | None] = ContextVar("exchange", default=None)
_is_quiet = ContextVar("is_quiet", default=False)


def own_recipients(url: SecretStr) -> OwnRecipients | None:
    """None if Apprise does not accept the URL."""
    with _without_library_logs():
        try:
            service = _service(url)
        except Exception:  # noqa: BLE001 - Its text may quote the URL.
            return None
        if not isinstance(service, NotifyEmail):
            return OwnRecipients() if service is not None else None
        positions = tuple(map(str, range(len(_mail_recipients(service)))))
        is_explicit = bool(NotifyEmail.parse_url(url.get_secret_value())["targets"])  # type: ignore[no-untyped-call]
        return OwnRecipients(positions, is_explicit) if positions else None


def send(url: SecretStr, address: str, content: Digest | Message, http: Http) -> Failure | None:
    with _without_library_logs():
        try:
            # Apprise pauses between the messages of one instance, so each message gets its own.
            service = _service(url)
            assert service is not None
            for option, name in (("cto", "socket_connect_timeout"), ("rto", "socket_read_timeout")):
                if f"{option}=" not in url.get_secret_value().lower():
                    setattr(service, name, http.timeout_seconds)
            if isinstance(service, NotifyEmail):
                return _send_mail(service, address, content.message() if isinstance(content, Digest) else content, http)
            return _post(service, _fitted(content, service) if isinstance(content, Digest) else content, http)
        except Exception as error:  # noqa: BLE001 - Its text may quote the URL.
            return failure_of_error(error)


def _service(url: SecretStr) -> NotifyBase | None:
    return Apprise.instantiate(url.get_secret_value(), asset=AppriseAsset(async_mode=False))


def _mail_recipients(service: NotifyEmail) -> list[str]:
    """Each gets an e-mail of their own, so that a bad address makes no other repeat."""
    return list(dict.fromkeys([*(address for _, address in service.targets), *sorted(service.cc | service.bcc)]))


def _send_mail(service: NotifyEmail, address: str, message: Message, http: Http) -> Failure | None:
    address = _mail_recipients(service)[int(address)] if address.isdecimal() else address
    local, _, domain = address.partition("@")
    if not (local and domain and address.isprintable()) or set(local + domain) & set(' ,;:<>()"@'):
        return INVALID_ADDRESS
    is_html = service.resolve_format(NotifyFormat.HTML) == NotifyFormat.HTML
    (mail,) = NotifyEmail.prepare_emails(
        subject=message.title,
        body=message.mail_html if is_html else message.text,
        notify_format=NotifyFormat.HTML if is_html else NotifyFormat.TEXT,
        to=[(False, address)],
        # This header keeps out-of-office replies away.
        headers={"Auto-Submitted": "auto-generated", **service.headers},
        **{name: getattr(service, name) for name in ("from_addr", "reply_to", "smtp_host", "names", "pgp", "pgp_mode")},
    )
    with closing(_connect(service, http)) as server:
        if service.secure_mode == "starttls":
            server.starttls(context=_trust(service, http))
        if service.user and service.password:
            server.login(service.user, service.password)
        server.sendmail(str(service.from_addr[1]), mail.to_addrs, mail.body)
        # The message is accepted, whatever happens to the farewell.
        with suppress(OSError):
            server.quit()
    return None


def _connect(service: NotifyEmail, http: Http) -> smtplib.SMTP:
    host, port, timeout = service.smtp_host, service.port or 0, service.socket_connect_timeout
    if service.secure_mode == "ssl":
        return smtplib.SMTP_SSL(host, port, timeout=timeout, context=_trust(service, http))
    return smtplib.SMTP(host, port, timeout=timeout)


def _trust(service: NotifyEmail, http: Http) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if http.ca_bundle:
        context.load_verify_locations(http.ca_bundle)
    if not service.verify_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _body(message: Message, service: NotifyBase) -> tuple[str, NotifyFormat | None]:
    """Without a format, Apprise passes the text on as it is."""
    if service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.TEXT:
        return message.text, NotifyFormat.TEXT
    if isinstance(service, NotifyTelegram):
        # Apprise drops empty lines for Telegram, so the line between two checks gets a zero-width space.
        return message.html.replace("<br><br>", "<br>\u200b<br>"), NotifyFormat.HTML
    # Apprise escapes text for Markdown, which breaks its URLs, but turns HTML's links into Markdown's.
    return (message.text, None) if isinstance(service, NotifyGoogleChat) else (message.html, NotifyFormat.HTML)


def _fitted(digest: Digest, service: NotifyBase) -> Message:
    """The most that fits one message, with names before details. With several parts, a failed one would repeat all."""

    def overflows(message: Message) -> bool:
        body, given = _body(message, service)
        body = convert_between(given, service.resolve_format(given), body) if given else body  # type: ignore[no-untyped-call]
        return len(body) + len(message.title) + _TITLE_MARGIN > service.body_maxlen

    def most(message_with: Callable[[int], Message], limit: int) -> int:
        return bisect_left(range(1, limit + 1), True, key=lambda count: overflows(message_with(count)))

    in_full = 0 if overflows(digest.message(1, 1)) else 1
    shown = most(partial(digest.message, in_full=in_full), digest.size)
    return digest.message(shown, most(partial(digest.message, shown), shown))


def _post(service: NotifyBase, message: Message, http: Http) -> Failure | None:
    for module in (sys.modules[each.__module__] for each in type(service).__mro__):
        if getattr(module, "requests", None) is requests:
            module.requests = _Requests()  # type: ignore[attr-defined]
    body, given = _body(message, service)
    token = _exchange.set(exchange := _Exchange(http))
    try:
        options = {"notify_type": message.type, "body_format": given, "overflow": OverflowMode.TRUNCATE}
        is_sent = service.notify(body=body, title=message.title, **options)
    finally:
        _exchange.reset(token)
    return None if is_sent else exchange.failure or Failure("Apprise could not send the message", is_transient=True)


class _Requests:
    """Stands in for `requests` in the module of one of Apprise's services. Outside `_post`, it changes nothing."""

    def __getattr__(self, name: str) -> Any:
        return partial(self.request, name) if name in _METHODS and _exchange.get() else getattr(requests, name)

    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        if (exchange := _exchange.get()) is None:
            return requests.request(method, url, **options)
        try:
            with requests.Session() as session:
                if options.get("verify", True):
                    session.mount("https://", TrustingAdapter(exchange.http.ca_bundle, connections=1))
                reply = session.request(method, url, **options)
        except OSError as error:
            exchange.failure = failure_of_error(error)
            raise
        if not (reply.ok and exchange.failure):
            exchange.failure = failure_of_reply(reply)
        return reply


def _is_shown(_record: logging.LogRecord) -> bool:
    return not _is_quiet.get()


@contextmanager
def _without_library_logs() -> Iterator[None]:
    """Affects only this thread."""
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_is_shown)
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)
