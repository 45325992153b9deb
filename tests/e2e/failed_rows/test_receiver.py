"""`--receive-samples` as a real process."""

import json
import signal
import socket
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import yaml

from tests.samples import LOCATION, PRIVATE, TOKEN, files, payload, post, table
from tests.support import command, finish, start_process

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
