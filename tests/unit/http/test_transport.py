"""The transport and the retry policy that both clients share. `responses` opens no socket."""

import logging
import random
import threading
from datetime import timedelta
from email.utils import format_datetime
from types import SimpleNamespace

import pytest
import requests
import responses
from urllib3.exceptions import IncompleteRead, ProtocolError

from integration.collibra.client import CollibraClient
from integration.errors import Cancelled, ServiceError, SignInError, TransientError
from integration.soda.cloud.client import SodaClient
from integration.util.concurrency import CancelToken
from tests.unit.client_config import COLLIBRA, SODA, client_config

LOGIN = f"{SODA}/test-login"


@pytest.fixture
def http():
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        yield mock


@pytest.fixture
def settings(fake_time):
    return SimpleNamespace(config=client_config(), cancel=CancelToken())


def log_in_after(http, settings, *replies):
    for reply in (*replies, {"json": {"organisationName": "Shop"}}):
        http.get(LOGIN, **reply)
    return SodaClient(settings.config, settings.cancel).organisation()


def throttled(retry_after):
    return {"status": 429, "headers": {"Retry-After": retry_after}}


@pytest.mark.parametrize(
    "fault",
    [
        *({"status": status} for status in (500, 502, 503, 504)),
        {"body": requests.ConnectionError()},
        {"body": requests.ReadTimeout()},
        {"body": requests.exceptions.ChunkedEncodingError()},
    ],
)
def test_a_transient_error_is_retried_with_timeouts(http, settings, fault):
    assert log_in_after(http, settings, fault, fault, fault) == "Shop"
    assert [call.request.req_kwargs["timeout"] for call in http.calls] == [(10, 60)] * 4


@pytest.mark.parametrize("status", [400, 401, 403, 404, 408, 409, 422])
def test_no_other_4xx_is_retried(http, settings, status):
    with pytest.raises(SignInError if status in (401, 403) else ServiceError, match=str(status)):
        log_in_after(http, settings, {"status": status})
    assert len(http.calls) == 1


@pytest.mark.parametrize(("header", "seconds"), [("17", 17), (" 90.5 ", 90.5), ("0", 0)])
def test_retry_after_in_seconds_is_honoured(http, settings, fake_time, header, seconds):
    assert log_in_after(http, settings, throttled(header)) == "Shop"
    assert fake_time.slept == pytest.approx(seconds)


def test_retry_after_as_a_date_is_honoured(http, settings, fake_time):
    log_in_after(http, settings, throttled(format_datetime(fake_time.now() + timedelta(seconds=40), usegmt=True)))

    assert fake_time.slept == pytest.approx(40)


@pytest.mark.parametrize("header", ["", "soon", "-5", "0", "1 Jan 99999999999999999999 00:00:00 GMT"])
def test_endless_429s_outlast_the_window_and_then_end(http, settings, fake_time, header):
    http.get(LOGIN, **throttled(header))

    with pytest.raises(ServiceError, match="rate_limit_wait_seconds"):
        SodaClient(settings.config, settings.cancel).organisation()
    assert 60 < fake_time.slept <= 300
    assert len(http.calls) < 20


def test_429s_do_not_use_up_the_retries_for_errors(http, settings):
    assert log_in_after(http, settings, *[{"status": 429}, {"status": 500}] * 3) == "Shop"


@pytest.mark.parametrize(
    ("cycle", "cause", "calls", "shortest"),
    [
        ([throttled("75"), {"status": 503}], "answered 503", 8, 307),
        ([{"status": 503}, throttled("100")], "answered 503", 7, 307),
        ([throttled("200"), {"status": 503}], "rate_limit_wait_seconds", 3, 201),
        ([throttled("60"), throttled("60"), {"status": 503}], "rate_limit_wait_seconds", 8, 303),
        ([throttled("0"), {"status": 503}], "answered 503", 8, 7),
    ],
)
def test_alternating_429s_and_errors_end_within_the_documented_time(
    http, settings, fake_time, cycle, cause, calls, shortest
):
    with pytest.raises(ServiceError, match=cause):
        log_in_after(http, settings, *cycle * 10)
    assert len(http.calls) == calls
    assert shortest <= fake_time.slept <= 308.75


def test_backoff_doubles_up_to_30_seconds_and_each_failure_is_logged(http, settings, caplog):
    caplog.set_level(logging.INFO, "integration")
    http.get(LOGIN, status=503)

    with pytest.raises(TransientError):
        SodaClient(client_config(tuning={"max_retries": 6}), settings.cancel).organisation()

    waits = [record.args[1] for record in caplog.records]
    assert all(base < wait <= 1.25 * base for base, wait in zip([1, 2, 4, 8, 16, 30, 30], waits, strict=True))
    assert [record.name for record in caplog.records] == ["integration.http.retry"] * 2 + ["integration.progress"] * 5


def test_jitter_does_not_use_the_global_random_generator(http, settings):
    before = random.getstate()

    assert log_in_after(http, settings, {"status": 429}, {"status": 503}) == "Shop"
    assert random.getstate() == before


@pytest.mark.parametrize("status", [429, 503])
def test_cancellation_ends_a_wait(http, settings, fake_time, status):
    http.add_callback("GET", LOGIN, lambda _: settings.cancel.cancel("Stop.") or (status, {"Retry-After": "200"}, ""))

    with pytest.raises(Cancelled):
        SodaClient(settings.config, settings.cancel).organisation()
    assert fake_time.slept == 0


@pytest.mark.parametrize("body", ["", "<html>Sign in</html>", "[]", "{}", "null", '{"content": null}'])
def test_what_is_no_listing_is_an_error_and_never_an_empty_list(http, settings, body):
    http.get(f"{SODA}/checks", body=body)
    http.get(f"{COLLIBRA}/assets", body=body)

    with pytest.raises(ServiceError, match="base_url"):
        SodaClient(settings.config, settings.cancel).listing("/checks", dict)
    with pytest.raises(ServiceError, match="base_url"):
        list(CollibraClient(settings.config, settings.cancel).rows("/assets"))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(http, settings, status):
    with pytest.raises(ServiceError, match=r"redirected to https://\*\*\*@other.example/in\."):
        log_in_after(http, settings, {"status": status, "headers": {"Location": "https://a:b@other.example/in?t=1"}})
    assert len(http.calls) == 1


def test_a_service_sees_at_most_max_workers_calls_however_many_threads_ask(http, settings):
    pair, inside, peaks = threading.Barrier(2, timeout=30), [], []

    def answer(request):
        inside.append(request)
        pair.wait()
        peaks.append(len(inside))
        pair.wait()
        inside.remove(request)
        return 200, {}, "{}"

    http.get(f"{COLLIBRA}/users/current", json={})
    http.add_callback("GET", f"{COLLIBRA}/roles", answer)
    client = CollibraClient(settings.config, settings.cancel)
    client.get("/users/current")

    client.tasks.map(client.get, ["/roles"] * 40, workers=10)

    assert set(peaks) == {2}


@pytest.mark.parametrize(
    ("body", "cause"),
    [("[" * 1_000_000, "nested too deeply"), ('{"content": [', "malformed or incomplete")],
    ids=["deep", "incomplete"],
)
def test_a_page_that_cannot_be_parsed_is_named_with_the_cause(http, settings, body, cause):
    http.get(f"{SODA}/checks", body=body)

    with pytest.raises(ServiceError, match=rf"GET /checks \(page=0\) .*{cause}") as raised:
        SodaClient(settings.config, settings.cancel).listing("/checks", dict)
    assert "base_url" not in str(raised.value)


def test_a_response_that_breaks_off_is_reported_in_words(http, settings):
    cause = ProtocolError("Connection broken", IncompleteRead(10, 90))
    http.get(LOGIN, body=requests.exceptions.ChunkedEncodingError(cause))

    with pytest.raises(ServiceError, match="closed before the response was complete") as raised:
        SodaClient(settings.config, settings.cancel).organisation()
    assert "IncompleteRead" not in str(raised.value)


def test_a_secret_is_redacted_before_the_error_is_shortened(http, settings):
    with pytest.raises(ServiceError, match=r"x\*\*\*$"):
        log_in_after(http, settings, {"status": 400, "json": {"message": "x" * 392 + "key%2Dsecret"}})
