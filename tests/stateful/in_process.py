"""Makes a sandbox quick and repeatable: requests are function calls, and the tool and Collibra share a fake clock."""

import io
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from json import dumps
from urllib.parse import unquote, urlencode, urlsplit

import requests

from integration.history.database import Database
from integration.notify.causes import Failure
from integration.util import clock

START = datetime(2026, 3, 1, 9, tzinfo=UTC)


class Clock:
    seconds = 0.0

    def now(self):
        return START + timedelta(seconds=self.seconds)

    def monotonic(self):
        return self.seconds

    def sleep(self, seconds):
        self.seconds += max(seconds, 1e-6)

    def time_ns(self):
        return int(self.now().timestamp()) * 10**9


class Killed(BaseException):
    """Stands for SIGKILL: the tool catches only `Exception`."""


class Killer:
    """Once it has struck, the process can neither send a request nor use the history."""

    def __init__(self):
        self.disarm()

    def disarm(self):
        self.moment, self.countdown, self.has_struck = None, 0, False

    def passing(self, moment):
        if moment == self.moment:
            self.has_struck |= self.countdown == 0
            self.countdown -= 1
        if self.has_struck:
            raise Killed


class Receivers:
    """Stands for the mail server and a webhook."""

    def __init__(self):
        self.reset()

    def reset(self):
        # Each message is a recipient and the text. The webhook is the recipient "hook".
        self.messages, self.unreachable = [], set()

    def send(self, url, address, digest, http):
        KILLER.passing("send")
        is_hook = url.get_secret_value().startswith("json")
        recipient = "hook" if is_hook else address
        if recipient in self.unreachable or (not is_hook and "mail" in self.unreachable):
            return Failure("The server is unreachable", is_transient=True)
        self.messages.append((recipient, digest.message().text))
        return None


CLOCK = Clock()
RECEIVERS = Receivers()
KILLER = Killer()
_write_history = Database.write
_applications = {}
_start_thread = threading.Thread.start


def install(monkeypatch):
    for name in ("now", "monotonic", "sleep"):
        monkeypatch.setattr(clock, name, getattr(CLOCK, name))
    monkeypatch.setattr("integration.sandbox.collibra.store.time", CLOCK)
    monkeypatch.setattr("integration.sandbox.services.serve", _serve)
    monkeypatch.setattr(requests.Session, "request", _request)
    monkeypatch.setattr(threading.Thread, "start", _start)
    monkeypatch.setattr(Database, "write", _write)
    monkeypatch.setattr("integration.notify.sending.send", RECEIVERS.send)


def _write(database):
    KILLER.passing("record")
    return _write_history(database)


@contextmanager
def _serve(gateway, tls):
    host = f"{gateway.service.name}.invalid"
    _applications[host] = gateway
    yield f"https://{host}"


def _start(thread):
    """The tool reads each reply in a daemon thread, only so that it can stop waiting for a slow server."""
    if thread.daemon:
        thread.run()
    else:
        _start_thread(thread)


def _request(session, method, url, params=None, json=None, headers=None, **options):
    """Replaces `Session.request`, whose handling of cookies, proxies and URLs costs more than the sandbox's work."""
    KILLER.passing("read" if method == "GET" else "write")
    url = urlsplit(url)
    query = urlencode(params or {}, doseq=True)
    environ = {
        "CONTENT_TYPE": "" if json is None else "application/json",
        "HTTP_AUTHORIZATION": headers["Authorization"],
        "HTTP_HOST": url.netloc,
        "PATH_INFO": unquote(url.path, "latin-1"),
        "QUERY_STRING": query,
        "REQUEST_METHOD": method,
        "REQUEST_URI": f"{url.path}?{query}",
        "wsgi.input": io.BytesIO(b"" if json is None else dumps(json).encode()),
        "wsgi.url_scheme": url.scheme,
    }
    response = requests.Response()

    def start_response(status, reply_headers):
        code, _, response.reason = status.partition(" ")
        response.status_code = int(code)
        response.headers.update(reply_headers)

    response.raw = io.BytesIO(b"".join(_applications[url.netloc](environ, start_response)))
    return response
