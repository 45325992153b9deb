"""`--receive-samples` as a real process."""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import yaml

from tests.samples import LOCATION, PRIVATE, TOKEN, files, payload, post, table
from tests.support import ROOT, command, finish, start_process

MEGABYTE = 2**20


def config(**settings):
    path = Path("receiver.yaml")
    path.write_text(yaml.safe_dump({"failed_rows": {"location": LOCATION, "port": 0, **settings}}))
    return path


@contextmanager
def receiver(**settings):
    process = start_process(
        "--config", config(**settings), "--receive-samples", "--debug", env={"FAILED_ROWS_TOKEN": TOKEN}
    )
    try:
        yield process, process.stdout.readline().split()[-1]
    finally:
        process.kill()
        process.wait()


def in_chunks(body, size):
    return (body[start : start + size] for start in range(0, len(body), size))


def test_it_serves_on_loopback_and_logs_no_token_or_row():
    with receiver() as (process, url):
        replies = [
            requests.post(f"{url}?token={TOKEN}", json=json.dumps(payload())),
            requests.post(url, data=in_chunks(json.dumps(payload()).encode(), 7), auth=("soda", TOKEN)),
            requests.post(f"{url}{TOKEN}?token={TOKEN}x", json=payload()),
            requests.get(f"{url}?token={TOKEN}"),
        ]
        process.send_signal(signal.SIGINT)
        ran = finish(process)

    assert url.startswith("http://127.0.0.1:")
    assert [reply.status_code for reply in replies] == [200, 200, 401, 405]
    assert (ran.code, len(files("*.csv"))) == (0, 2)
    assert "Stored 1 of 1 rows" in ran.err
    assert not any(secret in ran.text for secret in (TOKEN, PRIVATE, "Traceback"))


def test_a_body_past_the_limit_is_refused_however_it_is_sent():
    body = json.dumps(payload()).encode()
    with receiver(max_body_mb=1) as (_, url):
        for large in (body.ljust(MEGABYTE + 1), body.ljust(8 * MEGABYTE)):
            for data in (large, in_chunks(large, 4096), in_chunks(large, len(large))):
                reply = requests.post(url, data=data, auth=("soda", TOKEN))
                assert (reply.status_code, files()) == (413, [])
                assert "max_body_mb" in reply.text

        # The reply comes without waiting for the body, whatever the method.
        for method in ("PUT", "GET", "OPTIONS"):
            with closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as connection:
                connection.request(method, "/", headers={"Content-Length": 2 * MEGABYTE})
                assert connection.getresponse().status == 413

        assert requests.post(url, data=body.ljust(MEGABYTE), auth=("soda", TOKEN)).status_code == 200


def start_upload(url, head):
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port), timeout=10)
    connection.sendall(head.encode())
    return connection


def test_slow_uploads_without_a_token_are_refused_before_their_body_and_delay_no_sample():
    with receiver() as (_, url), ExitStack() as stack:
        head = "POST / HTTP/1.1\r\nHost: receiver\r\nContent-Length: 1000000\r\n\r\n{"
        uploads = [stack.enter_context(start_upload(url, head)) for _ in range(10)]
        for _ in range(10):
            stack.enter_context(start_upload(url, "POST / HTTP/1.1\r\nHost: unfinished"))

        reply = requests.post(url, json=payload(), auth=("soda", TOKEN), timeout=10)

        assert reply.status_code == 200
        assert [upload.recv(12) for upload in uploads] == [b"HTTP/1.1 401"] * 10


@pytest.mark.parametrize("rest", ["X-Unfinished: ", "Content-Length: 1000000\r\n\r\n"], ids=["headers", "body"])
def test_a_sender_that_never_pauses_is_disconnected_at_the_deadline(rest):
    program = (
        "from integration.failed_rows import receiver; receiver._REQUEST_DEADLINE_SECONDS = 0.2;"
        "from integration.cli import main; main()"
    )
    arguments = [sys.executable, "-c", program, "--config", config(token=TOKEN).absolute(), "--receive-samples"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            url = process.stdout.readline().split()[-1]
            with start_upload(url, f"POST /?token={TOKEN} HTTP/1.1\r\nHost: receiver\r\n{rest}") as upload:
                for _ in range(200):
                    upload.sendall(b" ")
                    disconnected, _, _ = select.select([upload], [], [], 0.05)
                    if disconnected:
                        break
        finally:
            process.kill()

    assert disconnected


@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak memory from /proc.")
def test_large_samples_at_once_are_all_stored_within_a_memory_cap():
    rows = [[number, f"{number:0100}"] for number in range(60_000)]
    body = json.dumps(json.dumps(payload(rows=rows))).encode()

    def peak_megabytes(process):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    with receiver(max_body_mb=7) as (process, url), ThreadPoolExecutor(16) as senders:
        at_start = peak_megabytes(process)
        replies = senders.map(lambda _: requests.post(url, data=body, auth=("soda", TOKEN), timeout=60), range(16))

        assert [reply.status_code for reply in replies] == [200] * 16
        assert peak_megabytes(process) - at_start < 190
    assert len(files("*.csv")) == 16


def test_a_request_in_flight_at_sigterm_is_finished():
    body = json.dumps(payload()).encode()
    with receiver() as (process, url), closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("POST", f"/?token={TOKEN}", headers={"Content-Length": len(body), "Expect": "100-continue"})
        assert connection.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"

        process.terminate()
        with pytest.raises(requests.ConnectionError):
            while True:
                requests.get(url, timeout=30)
        connection.send(body)

        assert connection.getresponse().status == 200
        assert finish(process).code == 0
    assert table() == [["id", "email"], ["1", PRIVATE]]


def test_old_samples_go_without_any_request():
    post(payload(scan_time="2020-01-01"))
    assert files()

    with receiver(retention_days=30) as (process, _):
        process.terminate()
        finish(process)

    assert files() == []


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ({}, 2, "FAILED_ROWS_TOKEN"),
        ({"token": TOKEN, "location": ""}, 2, "failed_rows.location"),
        ({"token": TOKEN, "location": "nowhere://samples"}, 2, "failed_rows.location"),
        ({"token": TOKEN, "location": "receiver.yaml"}, 1, "failed_rows.location cannot be used"),
    ],
)
def test_it_does_not_start_with_settings_that_would_lose_samples(settings, code, message):
    ran = command("--config", config(**settings), "--receive-samples")

    assert (ran.code, ran.out) == (code, "")
    assert message in ran.err


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        ran = command("--config", config(token=TOKEN, port=port), "--receive-samples")

    assert ran.code == 1
    assert f"port {port}: Address already in use" in ran.err
