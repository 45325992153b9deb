"""Servers whose replies are too slow, too large or too revealing. Each process has a cap on memory and time."""

import json
import resource
import signal
import socketserver
import ssl
import sys
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from itertools import repeat
from pathlib import Path

import pytest
import trustme

from integration.errors import SyncError
from integration.report import metrics
from integration.sync.result import RunResult
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from tests.e2e.safety.scene import constants

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="prlimit needs Linux")

MIB = 2**20
TRICKLES = {
    "status": b"HTTP/1.1 200 ",
    "headers": b"HTTP/1.1 200 OK\r\nX-Padding: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        self.server.asked.set()
        with suppress(OSError):
            for chunk in self.server.answer(body):
                self.wfile.write(chunk)

    do_GET = do_POST


@contextmanager
def serving(answer, tls=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        server.answer, server.paths, server.asked = answer, [], threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_address[1]}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def trickle():
    ended = threading.Event()

    def answer_with(part):
        def answer(_body):
            yield TRICKLES[part]
            while not ended.wait(0.01):
                yield b"x"

        return answer

    yield answer_with
    ended.set()


def use_oauth(tool, url, secret="client-secret"):
    tool.config["collibra"].update(base_url=url, username="", password="", client_id="sync", client_secret=secret)


@contextmanager
def capped(tool, *arguments):
    # Each malloc arena reserves address space that it does not use.
    with tool.start(*arguments, env={"MALLOC_ARENA_MAX": "2"}) as process:
        resource.prlimit(process.pid, resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(("part", "service"), [("status", "soda"), ("headers", "token"), ("body", "soda")])
def test_a_trickling_reply_ends_at_the_deadline(tool, trickle, part, service):
    tool.set("http.timeout_seconds", 0.3)
    with serving(trickle(part)) as server:
        if service == "token":
            use_oauth(tool, server.url)
        else:
            tool.set("soda.base_url", f"{server.url}/api/v1")
        # A hang would otherwise block the whole suite.
        watchdog = threading.Timer(30, signal.raise_signal, [signal.SIGINT])
        watchdog.start()
        ran = tool.command(
            "--test-soda" if service == "soda" else "--test-collibra", constants=constants(MAX_RETRIES=0)
        )
        watchdog.cancel()

    assert ran.code == 1
    assert "did not finish its reply within 1.5 s (http.timeout_seconds is 0.3)" in ran.text


def test_a_trickling_pushgateway_ends_at_the_deadline(trickle, monkeypatch):
    monkeypatch.setattr(metrics, "_TIMEOUT_SECONDS", 0.3)
    result = RunResult(scope=Scope())

    with serving(trickle("body")) as server, pytest.raises(SyncError, match=r"Pushgateway did not .* within 1\.5 s"):
        metrics.push_metrics(result, server.url, ca_bundle="", cancel=CancelToken())


@pytest.mark.parametrize(("part", "service"), [("status", "token"), ("body", "soda"), ("headers", "gateway")])
def test_sigterm_does_not_wait_for_a_trickling_reply(tool, trickle, part, service):
    with serving(trickle(part)) as server:
        arguments = []
        if service == "token":
            use_oauth(tool, server.url)
        elif service == "soda":
            tool.set("soda.base_url", f"{server.url}/api/v1")
        else:
            arguments = ["--metrics-pushgateway", server.url]
        with capped(tool, *arguments) as process:
            assert server.asked.wait(60)
            process.terminate()
            _, err = process.communicate(timeout=9)

    # The sync has finished by the time of the push, so only its metrics are lost.
    assert process.returncode == (3 if service == "gateway" else 1)
    assert "Stopped by SIGTERM" in err


def gigabyte(status):
    return lambda _: [b"HTTP/1.1 %d X\r\nLocation: /other\r\n\r\n" % status, *repeat(b" " * MIB, 1024)]


def gzipped_gigabyte(_body):
    compressor = zlib.compressobj(wbits=31)
    # After a full flush, a block does not depend on the earlier ones, so it can be repeated.
    first, block = (compressor.compress(b" " * MIB) + compressor.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return [b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + first + block * 1023]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (gigabyte(200), "more than 64 MiB"),
        (gigabyte(302), "more than 64 MiB"),
        (gigabyte(503), "more than 64 MiB"),
        (gzipped_gigabyte, "more than 64 MiB"),
        (lambda _: [b"HTTP/1.1 200 OK\r\n\r\n[", *repeat(b"{}," * MIB, 20), b"{}]"], "more than 3,000,000 values"),
    ],
    ids=["page", "redirect", "error", "gzip", "values"],
)
def test_a_huge_reply_fails_without_a_retry(tool, answer, cause):
    with serving(answer) as server:
        tool.set("soda.base_url", f"{server.url}/api/v1")
        with capped(tool) as process:
            _, err = process.communicate(timeout=30)

    assert (process.returncode, len(server.paths)) == (1, 1)
    assert cause in err


def test_a_token_endpoint_that_echoes_the_form_reveals_no_secret(tool):
    def echo(body):
        return [b"HTTP/1.1 400 Bad\r\n\r\n", json.dumps({"message": body.decode()}).encode()]

    with serving(echo) as server:
        use_oauth(tool, server.url, secret="hunter2 +/=&é")
        ran = tool.command("--debug", "--report-json", "report.json")

    for text in (ran.text, Path("report.json").read_text()):
        assert "client_secret=***" in text
        assert "hunter2" not in text


@pytest.mark.parametrize("trusted_by", ["ca_bundle", "default", "nothing"])
def test_the_pushgateway_is_verified_with_the_ca_bundle_and_the_default_cas(tool, monkeypatch, trusted_by):
    issuer, other = trustme.CA(), trustme.CA()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    for name in ("ca_bundle", "default"):
        (issuer if name == trusted_by else other).cert_pem.write_to_path(f"{name}.pem")
    tool.set("http.ca_bundle", "ca_bundle.pem")
    # This replaces certifi's file. REQUESTS_CA_BUNDLE takes another path through requests.
    monkeypatch.setattr("requests.adapters.DEFAULT_CA_BUNDLE_PATH", "default.pem")
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)

    with serving(lambda _: [b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"], tls) as server:
        ran = tool.command("--metrics-pushgateway", server.url)

    trusted = trusted_by != "nothing"
    assert len(server.paths) == int(trusted)
    assert ("was not delivered" in ran.err) != trusted
