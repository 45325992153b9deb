"""The one place that speaks HTTP to Soda and Collibra: timeouts, pacing, retries and counts."""

import base64
import json
import logging
import re
import ssl
import threading
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from tenacity import Retrying, retry_if_exception_type

from integration.config.schema import Config, Http
from integration.context import Context
from integration.errors import ClientError, ConfigError, ServiceError, SignInError, SyncError, TransientError
from integration.http.retry import Patience, RateLimiter, RateLimitError
from integration.util import clock

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_REASON_LENGTH = 400
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


class Credentials:
    """A fixed Authorization header. `secrets` are blanked in whatever a server says back."""

    def __init__(self, header: str, secrets: list[str], advice: str) -> None:
        self.secrets = secrets
        self.advice = advice
        self._header = header

    @classmethod
    def basic(cls, user: str, password: str, advice: str) -> "Credentials":
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        return cls(f"Basic {token}", [token, password], advice)

    def header(self, transport: "Transport") -> str:
        return self._header

    def discard(self, header: str) -> bool:
        """Forget a header that got a 401, and say whether another may work."""
        return False


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    params: Mapping[str, Any] | None = None
    body: Any = None
    form: Mapping[str, str] | None = None
    rate_limiter: RateLimiter | None = None
    # Whether sending it twice does no harm. If it may, the caller looks at what landed.
    repeatable: bool = True


class Transport:
    def __init__(self, service: str, base_url: str, credentials: Credentials, context: Context) -> None:
        self._service = service
        self._base_url = base_url
        self._credentials = credentials
        self._context = context
        self._session = _session(base_url, context.config)
        self._slots = threading.BoundedSemaphore(context.config.http.max_workers)
        self._first_call = threading.Lock()
        self._signed_in = False
        self._dead: SyncError | None = None

    def close(self) -> None:
        self._session.close()

    def send(self, call: Call) -> Any:
        """The reply's JSON. The first call goes alone, so that a wrong password is tried once."""
        if not self._signed_in:
            with self._first_call:
                if not self._signed_in:
                    return self._send_first(call)
        return self._retried(call, self._authorised)

    def send_unsigned(self, call: Call) -> Any:
        return self._retried(call, lambda again: self._exchange(again, None))

    def _send_first(self, call: Call) -> Any:
        try:
            reply = self._retried(call, self._authorised)
        except ClientError as error:
            if error.status == 403:
                # Some gateways say 403 for a wrong key, and no run can do without its first call.
                self._dead = SignInError(f"{error} {self._credentials.advice} Check the account's permissions too.")
                raise self._dead from None
            if error.status == 404:
                self._dead = ServiceError(f"{error}. Check base_url: there is no such API at {self._base_url}.")
                raise self._dead from None
            self._signed_in = True
            raise
        except ServiceError as error:
            self._dead = error
            raise
        self._signed_in = True
        return reply

    def _retried(self, call: Call, attempt: Callable[[Call], Any]) -> Any:
        if self._dead:
            raise self._dead
        patience = Patience(self._context)
        retrying = Retrying(
            retry=retry_if_exception_type((RateLimitError, TransientError) if call.repeatable else RateLimitError),
            wait=patience.wait,
            stop=patience.exhausted,
            sleep=self._context.cancel.sleep,
            reraise=True,
        )
        try:
            return retrying(attempt, call)
        except RateLimitError as error:
            limit = self._context.config.http.rate_limit_wait_seconds
            advice = f"The wait would pass {limit:g} s (http.rate_limit_wait_seconds). Raise that, or run again later."
            raise ServiceError(f"{error} {advice}", error.status) from None

    def _authorised(self, call: Call) -> Any:
        try:
            header = self._credentials.header(self)
            try:
                return self._exchange(call, header)
            except SignInError:
                if not (self._signed_in and self._credentials.discard(header)):
                    raise
            return self._exchange(call, self._credentials.header(self))
        except SignInError as error:
            self._dead = error
            raise

    def _exchange(self, call: Call, authorization: str | None) -> Any:
        label = f"{self._service}: {call.method} {call.path}"
        with call.rate_limiter.place() if call.rate_limiter else nullcontext(), self._slots:
            self._context.cancel.raise_if_cancelled()
            if self._dead:
                raise self._dead
            writes = call.method != "GET" and call.form is None
            self._context.count(self._service.lower(), *(["writes"] if writes else []))
            started = clock.monotonic()
            response = self._request(label, call, authorization)
            log.debug("%s -> %d in %.0f ms", label, response.status_code, (clock.monotonic() - started) * 1000)
        self._raise_for_status(label, response)
        if call.method == "DELETE" and not response.content:
            return None
        try:
            return json.loads(response.content)
        except (ValueError, RecursionError):
            advice = "Check base_url, and whether a sign-in page or a proxy stands in front of the service."
            raise ServiceError(f"{label} answered {response.status_code}, but not with JSON. {advice}") from None

    def _request(self, label: str, call: Call, authorization: str | None) -> requests.Response:
        timeout = self._context.config.http.timeout_seconds
        try:
            return self._session.request(
                call.method,
                self._base_url + call.path,
                params=call.params,
                json=call.body,
                data=call.form,
                headers={"Authorization": authorization} if authorization else None,
                timeout=(min(timeout, _CONNECT_SECONDS), timeout),
                allow_redirects=False,
            )
        except (requests.exceptions.InvalidHeader, UnicodeEncodeError):
            raise SignInError(f"{self._service}: the token has characters that a header cannot carry.") from None
        except (requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema):
            # The library's own message quotes the proxy's URL, password and all.
            advice = "Check base_url, HTTPS_PROXY and HTTP_PROXY. A password in a URL must be percent-encoded."
            raise ServiceError(f"{label}: the URL of the service or of the proxy cannot be used. {advice}") from None
        except requests.Timeout:
            raise TransientError(f"{label} got no reply in time (http.timeout_seconds is {timeout:g}).") from None
        except OSError as error:
            cause = self._scrubbed(str(getattr(error.args[0], "reason", error) if error.args else error))
            if "CERTIFICATE_VERIFY_FAILED" in cause:
                raise ServiceError(f"{label}: {cause}. Name your company's CA in http.ca_bundle.") from None
            raise TransientError(f"{label} failed on the way to {self._base_url}: {cause}") from None

    def _raise_for_status(self, label: str, response: requests.Response) -> None:
        status = response.status_code
        if status < 300:
            return
        # A query may hold a ticket, so it is not shown.
        target = re.split("[?#;]", response.headers.get("Location", ""))[0]
        if status == 401 or (status < 400 and "signin" in target):
            raise SignInError(f"{self._service} refused the credentials ({status}). {self._credentials.advice}")
        if status < 400:
            place = self._scrubbed(target) or "nowhere"
            raise ServiceError(f"{label} was redirected to {place}. Redirects are not followed: check base_url.")
        if status == 429:
            raise RateLimitError(f"{label} is rate limited (429).", response.headers.get("Retry-After"))
        reason = f"{status} {self._scrubbed(_server_reason(response))}".strip()
        raise (ClientError if status < 500 else TransientError)(f"{label} answered {reason}", status, reason)

    def _scrubbed(self, text: str) -> str:
        for secret in sorted(filter(None, self._credentials.secrets), key=len, reverse=True):
            text = text.replace(secret, "***")
        return " ".join(_URL_CREDENTIALS.sub("***@", text).split())[:_REASON_LENGTH]


def _server_reason(response: requests.Response) -> str:
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        return response.reason or ""
    code = body.get("errorCode") or body.get("code") or body.get("error")
    message = body.get("userMessage") or body.get("message") or body.get("titleMessage") or response.reason
    return f"{code}: {message}" if code else str(message)


class _Adapter(HTTPAdapter):
    """Trusts the company's CAs beside the usual ones: Collibra may need the first while Soda needs the second."""

    def __init__(self, http: Http) -> None:
        super().__init__(pool_maxsize=http.max_workers)
        self._trust = ssl.create_default_context(cafile=http.ca_bundle) if http.ca_bundle else None

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        # urllib3 adds the usual CAs to the context that it is given.
        return host, ({**pool, "ssl_context": self._trust} if self._trust else pool)


def _session(base_url: str, config: Config) -> requests.Session:
    session = requests.Session()
    try:
        session.mount(f"{urlsplit(base_url).scheme}://", _Adapter(config.http))
    except OSError:
        raise ConfigError(config.fault("http.ca_bundle", "This is not a readable file of PEM certificates.")) from None
    session.headers.update({"Accept": "application/json", "User-Agent": "soda-collibra-sync"})
    # A session cookie would make Collibra ask for a CSRF token.
    session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    # Take the proxy and CA variables once; left on, trust_env would also let ~/.netrc replace our header.
    settings = session.merge_environment_settings(base_url, {}, None, True, None)
    session.proxies, session.verify, session.trust_env = dict(settings["proxies"]), settings["verify"], False
    return session
