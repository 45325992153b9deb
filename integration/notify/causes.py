"""Says why a message was not accepted. The words of a server or a library may quote the URL, so none is passed on."""

import smtplib
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass

import requests

from integration.http.retry import parse_retry_after


@dataclass(frozen=True, slots=True)
class Failure:
    cause: str
    # Whether another attempt within seconds may succeed.
    is_transient: bool = False
    # Whether it concerns this recipient or message alone. Otherwise it concerns the server.
    is_refusal: bool = False
    retry_after: float | None = None


INVALID_ADDRESS = Failure("The address is not valid", is_refusal=True)
# The message may have arrived, so it is not tried again within the run.
TIMED_OUT = Failure("The server timed out (http.timeout_seconds)")


def failure_of_reply(reply: requests.Response) -> Failure:
    status = reply.status_code
    if reply.ok:
        return Failure(f"The service answered with status {status}, but did not accept the message")
    is_transient = status in (408, 429) or status >= 500
    retry_after = parse_retry_after(reply.headers.get("Retry-After")) if is_transient else None
    return Failure(f"The service refused the message with status {status}", is_transient, not is_transient, retry_after)


def failure_of_error(error: BaseException) -> Failure:
    chain = list(_chain(error))

    def has(*kinds: type) -> bool:
        return any(isinstance(each, kinds) for each in chain)

    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return _smtp_failure("the address", min(code for code, _ in error.recipients.values()), is_refusal=True)
    if isinstance(error, smtplib.SMTPResponseException):
        refused = {smtplib.SMTPAuthenticationError: "the credentials", smtplib.SMTPSenderRefused: "the sender"}
        is_data = isinstance(error, smtplib.SMTPDataError)
        what = "the message" if is_data else refused.get(type(error), "the connection")
        return _smtp_failure(what, error.smtp_code, is_refusal=is_data)
    if isinstance(error, smtplib.SMTPNotSupportedError):
        missing = "STARTTLS" if "STARTTLS" in str(error) else "sign-in on this connection"
        return Failure(f"The mail server does not offer {missing}. Check the URL's scheme, port and mode")
    if isinstance(error, UnicodeError):
        return INVALID_ADDRESS
    if has(ssl.SSLCertVerificationError):
        return Failure("The server's certificate is not trusted, or is for another host (http.ca_bundle)")
    if has(TimeoutError, requests.Timeout):
        return TIMED_OUT
    if has(ssl.SSLError):
        return Failure("The TLS connection failed. Check that the port uses TLS", is_transient=True)
    if has(socket.gaierror):
        return Failure("The server is unreachable, because its name does not resolve", is_transient=True)
    if has(smtplib.SMTPServerDisconnected, ConnectionResetError):
        return Failure("The server closed the connection without an answer", is_transient=True)
    if has(OSError):
        server = "proxy" if has(requests.exceptions.ProxyError) else "server"
        return Failure(f"The {server} is unreachable", is_transient=True)
    return Failure(f"Unexpected {type(error).__name__}")


def _smtp_failure(what: str, code: int, is_refusal: bool) -> Failure:
    # With 421, a server says that it is shutting down.
    return Failure(f"The mail server refused {what} with status {code}", code < 500, is_refusal and code != 421)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
