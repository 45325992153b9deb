"""The HTTP transport for Soda and Collibra: authentication, timeouts, error mapping and request counts."""

import json
import logging
import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from http.client import IncompleteRead
from http.cookiejar import DefaultCookiePolicy
from typing import Any

import requests

from integration.config.schema import Config
from integration.errors import ClientError, ConfigError, ServiceError, SignInError, SyncError, TransientError
from integration.http.auth import Credentials
from integration.http.decoding import NotJsonError, UnreadableJsonError, decode_json
from integration.http.rate_limit import RateLimiter
from integration.http.redaction import redact
from integration.http.reply import Reply, ReplyTooLargeError, ReplyTooSlowError, fetch
from integration.http.retry import RateLimitError, RetryPolicy
from integration.http.session import Session
from integration.util import clock
from integration.util.concurrency import CancelToken

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_REASON_LENGTH = 400
_TRACE_HEADER = "X-Soda-Trace-Id"
_TRACE_LENGTH = 100
# A longer error body is not searched for a message.
_MAX_ERROR_BYTES = 2**20
# How long a cancelled run waits for a write's reply, so that it can report the write.
_WRITE_GRACE_SECONDS = 10
_PAGE_PARAMETERS = ("page", "offset", "cursor")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, Any] | None = None
    body: Any = None
    # Makes the body of each attempt after the wait for the rate limit, for a body that must be up to date.
    make_body: Callable[[], Any] | None = None
    form: Mapping[str, str] | None = None
    rate_limiter: RateLimiter | None = None
    # Only an idempotent call is retried after a transient error. Otherwise the caller must read the state first.
    idempotent: bool = True
    # Decodes a reply of the expected shape, and returns None for any other.
    decoder: Callable[[bytes], Any] | None = None

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and self.form is None


class Transport:
    def __init__(
        self,
        service: str,
        base_url: str,
        credentials: Credentials,
        config: Config,
        retry: RetryPolicy,
        cancel: CancelToken,
        *,
        replace_invalid_text: bool = False,
    ) -> None:
        # The requests sent so far, under the service's name in lower case and under "writes".
        self.requests: Counter[str] = Counter()
        self._service = service
        self._base_url = base_url
        self._credentials = credentials
        self._timeout = config.http.timeout_seconds
        self._retry = retry
        self._cancel = cancel
        self._replace_invalid_text = replace_invalid_text
        self._session = _session(base_url, config)
        self._connections = threading.BoundedSemaphore(config.http.max_workers)
        self._count_lock = threading.Lock()
        self._first_call_lock = threading.Lock()
        self._authenticated = False
        # After this error no request can succeed, so none is sent.
        self._fatal_error: SyncError | None = None
        self._is_first_call = True
        cancel.on_reset(self._forget_run)

    def _forget_run(self) -> None:
        self.requests.clear()
        self._fatal_error = None
        self._is_first_call = True

    def close(self) -> None:
        self._session.close()

    def send(self, call: Call) -> Any:
        """Return the reply's JSON. A run's first call is sent alone, so that a wrong password is tried only once."""
        if self._is_first_call:
            with self._first_call_lock:
                if self._is_first_call:
                    try:
                        if self._authenticated:
                            return self._with_retries(call, self._send_authenticated)
                        return self._send_first(call)
                    finally:
                        self._is_first_call = False
        return self._with_retries(call, self._send_authenticated)

    def _post_form(self, path: str, form: Mapping[str, str]) -> Any:
        return self._with_retries(Call("POST", path, form=form), lambda call: self._exchange(call, None))

    def _send_first(self, call: Call) -> Any:
        try:
            reply = self._with_retries(call, self._send_authenticated)
        except ClientError as error:
            if error.status == 403:
                # Some gateways answer 403 for a wrong key, and every run needs its first call.
                self._fatal_error = SignInError(
                    f"{error} {self._credentials.hint} Check the account's permissions too."
                )
                raise self._fatal_error from None
            if error.status == 404:
                self._fatal_error = ServiceError(f"{error}. Check base_url: there is no such API at {self._base_url}.")
                raise self._fatal_error from None
            self._authenticated = True
            raise
        except ServiceError as error:
            self._fatal_error = error
            raise
        self._authenticated = True
        return reply

    def _with_retries(self, call: Call, attempt: Callable[[Call], Any]) -> Any:
        if self._fatal_error:
            raise self._fatal_error
        retry_on: tuple[type[ServiceError], ...] = (RateLimitError,)
        if call.idempotent:
            retry_on += (TransientError,)
        return self._retry.run(lambda: attempt(call), retry_on)

    def _send_authenticated(self, call: Call) -> Any:
        try:
            header = self._credentials.header(self._post_form)
            try:
                return self._exchange(call, header)
            except SignInError:
                if not (self._authenticated and self._credentials.invalidate(header)):
                    raise
            return self._exchange(call, self._credentials.header(self._post_form))
        except SignInError as error:
            self._fatal_error = error
            raise

    def _exchange(self, call: Call, authorization: str | None) -> Any:
        label = f"{self._service}: {call.method} {call.path}"
        rate_limit = call.rate_limiter.slot() if call.rate_limiter else nullcontext()
        with rate_limit:
            call = replace(call, body=call.make_body()) if call.make_body else call
            with self._connections:
                self._cancel.raise_if_cancelled()
                if self._fatal_error:
                    raise self._fatal_error
                self._count(call)
                started = clock.monotonic()
                reply = self._request(label, call, authorization)
                log.debug("%s -> %d in %.0f ms", label, reply.status, (clock.monotonic() - started) * 1000)
        self._raise_for_status(label, reply)
        if call.method == "DELETE" and not reply.body:
            return None
        try:
            return decode_json(reply.body, replace_invalid_text=self._replace_invalid_text, decoder=call.decoder)
        except NotJsonError:
            hint = "Check base_url, and whether a sign-in page or a proxy is in front of the service."
            raise ServiceError(
                f"{label}{self._page(call)} answered {reply.status}, but not with JSON. {hint}"
            ) from None
        except UnreadableJsonError as error:
            raise ServiceError(f"{label}{self._page(call)} answered with JSON that cannot be read: {error}.") from None

    def _page(self, call: Call) -> str:
        """Which page of a listing the call asks for, as a suffix for its label."""
        params = call.params or {}
        for name in _PAGE_PARAMETERS:
            if name in params:
                return f" ({name}={self._redact(str(params[name]))})"
        return ""

    def _count(self, call: Call) -> None:
        with self._count_lock:
            self.requests[self._service.lower()] += 1
            if call.is_write:
                self.requests["writes"] += 1

    def _request(self, label: str, call: Call, authorization: str | None) -> Reply:
        timeout = self._timeout
        send = partial(
            self._session.request,
            call.method,
            self._base_url + call.path,
            params=call.params,
            json=call.body,
            data=call.form,
            headers={"Authorization": authorization} if authorization else None,
            timeout=(min(timeout, _CONNECT_SECONDS), timeout),
            allow_redirects=False,
            stream=True,
        )
        try:
            return fetch(send, timeout, self._cancel, grace_seconds=_WRITE_GRACE_SECONDS if call.is_write else 0)
        except ReplyTooLargeError as error:
            raise ServiceError(f"{label}{self._page(call)} {error}. Check any proxy in front of it.") from None
        except ReplyTooSlowError as error:
            raise TransientError(f"{label} {error} (http.timeout_seconds is {timeout:g}).") from None
        except (requests.exceptions.InvalidHeader, UnicodeEncodeError):
            raise SignInError(f"{self._service}: the token has characters that a header cannot carry.") from None
        except (requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema):
            # The library's own message quotes the proxy's URL, password and all.
            hint = "Check base_url, HTTPS_PROXY and HTTP_PROXY. A password in a URL must be percent-encoded."
            raise ServiceError(f"{label}: the URL of the service or of the proxy cannot be used. {hint}") from None
        except requests.Timeout:
            raise TransientError(f"{label} got no reply in time (http.timeout_seconds is {timeout:g}).") from None
        except OSError as error:
            cause = self._redact(_root_cause(error))
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise ServiceError(f"{label}: {cause}. Name your company's CA in http.ca_bundle.") from None
            if isinstance(error, requests.exceptions.ProxyError):
                cause = f"the proxy cannot be used: {cause}"
            raise TransientError(f"{label} failed on the way to {self._base_url}: {cause}") from None

    def _raise_for_status(self, label: str, reply: Reply) -> None:
        status = reply.status
        if status < 300:
            return
        location = reply.headers.get("Location", "")
        trace = self._trace(reply)
        if status == 401 or (status < 400 and "signin" in _without_query(location)):
            raise SignInError(f"{self._service} refused the credentials ({status}){trace}. {self._credentials.hint}")
        if status < 400:
            place = _without_query(self._redact(location)) or "nowhere"
            raise ServiceError(f"{label} was redirected to {place}{trace}. Redirects are not followed: check base_url.")
        if status == 429:
            raise RateLimitError(f"{label} is rate limited (429){trace}.", reply.headers.get("Retry-After"))
        reason = f"{status} {self._redact(_server_reason(reply))}".strip()
        if status < 500:
            raise ClientError(f"{label} answered {reason}", status, reason, trace)
        raise TransientError(f"{label} answered {reason}", status, reason, trace)

    def _trace(self, reply: Reply) -> str:
        """The id under which Soda logged the request, as a suffix for an error."""
        trace_id = "".join(filter(str.isprintable, self._redact(reply.headers.get(_TRACE_HEADER, ""))))
        return f" ({_TRACE_HEADER}: {trace_id[:_TRACE_LENGTH]})" if trace_id else ""

    def _redact(self, text: str) -> str:
        return " ".join(redact(text, self._credentials.secrets).split())[:_REASON_LENGTH]


def _root_cause(error: BaseException) -> str:
    """requests and urllib3 wrap an error in several others, whose text is a tuple of Python objects."""
    wrapped = [each for each in (*error.args, error.__cause__) if isinstance(each, BaseException)]
    if wrapped:
        return _root_cause(wrapped[0])
    if isinstance(error, IncompleteRead):
        return "the connection closed before the response was complete"
    return str(error) or type(error).__name__


def _without_query(url: str) -> str:
    """A query may hold a ticket, so it is not shown."""
    return re.split("[?#;]", url)[0]


def _server_reason(reply: Reply) -> str:
    if len(reply.body) > _MAX_ERROR_BYTES:
        return reply.reason
    try:
        body = decode_json(reply.body, replace_invalid_text=True)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        return reply.reason
    code = body.get("errorCode") or body.get("code") or body.get("error")
    message = body.get("userMessage") or body.get("message") or body.get("titleMessage") or reply.reason
    # JSON, unlike repr(), escapes a secret in a way that the redaction recognises.
    parts = [part if isinstance(part, str) else json.dumps(part) for part in (code, message) if part]
    return ": ".join(parts)


def _session(base_url: str, config: Config) -> requests.Session:
    try:
        session = Session(config.http.ca_bundle, config.http.max_workers)
    except OSError:
        raise ConfigError(
            config.error_message("http.ca_bundle", "This is not a readable file of PEM certificates.")
        ) from None
    session.headers["Accept"] = "application/json"
    # A session cookie would make Collibra ask for a CSRF token.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    # Take the proxy and CA variables once; left on, trust_env would also let ~/.netrc replace our header.
    settings = session.merge_environment_settings(base_url, {}, None, True, None)
    session.proxies, session.verify, session.trust_env = dict(settings["proxies"]), settings["verify"], False
    return session
