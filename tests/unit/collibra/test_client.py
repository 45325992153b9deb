"""The Collibra client against canned replies."""

import base64
import json
from urllib.parse import parse_qsl

import pytest
import responses

from integration.collibra.client import CollibraClient
from integration.collibra.rows import AssetRow
from integration.errors import ClientError, InconsistentListingError, ServiceError, SignInError, TransientError
from integration.util.concurrency import CancelToken
from tests.unit.client_config import COLLIBRA, COLLIBRA_HOST, client_config

USER = "/users/current"
BULK = "/attributes/bulk"
TOKEN_URL = f"{COLLIBRA_HOST}/rest/oauth/v2/token"
BASIC = "Basic " + base64.b64encode(b"sync:pass-word").decode()
BEARER = {"token": "fixed-token"}
OAUTH = {"client_id": "sync", "client_secret": "hunter2 +/=&é"}


@pytest.fixture
def http(fake_time):
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        yield mock


@pytest.fixture
def client(http):
    return client_with(None)


def client_with(credentials):
    return CollibraClient(client_config(credentials), CancelToken())


def page(numbers, **fields):
    return {"results": [{"id": str(number)} for number in numbers], **fields}


def numbers_of(rows):
    return [int(row["id"]) for row in rows]


def authorizations(http):
    """The header of each request in order. A token request has none."""
    return [call.request.headers.get("Authorization") for call in http.calls]


def issue_tokens(http):
    for token in ("first", "second", "third"):
        http.post(TOKEN_URL, json={"access_token": token, "expires_in": 100})


def test_a_cursor_listing_follows_the_cursor_past_empty_pages_and_drops_repeated_rows(http, client):
    for each in (page([1, 2], nextCursor="a"), page([], nextCursor="b"), page([2, 3])):
        http.get(f"{COLLIBRA}/assets", json=each)

    assert numbers_of(client.rows("/assets")) == [1, 2, 3]
    assert [call.request.params.get("cursor", "") for call in http.calls] == ["", "a", "b"]
    assert {(call.request.params["limit"], call.request.params["sortField"]) for call in http.calls} == {("10", "ID")}


@pytest.mark.parametrize("route", ["/assets", "/attributes"])
def test_a_count_and_a_single_page_have_the_required_sort_field(http, client, route):
    http.get(COLLIBRA + route, json=page([1], total=1))

    assert (client.count(route, {}, cap=5), numbers_of(client.first_rows(route, {}, limit=5))) == (1, [1])
    assert [call.request.params["sortField"] for call in http.calls] == ["ID", "ID"]


def test_every_listing_and_count_of_assets_includes_the_meta_domains(http, client):
    http.get(f"{COLLIBRA}/assets", json=page([1], total=1))

    list(client.rows("/assets"))
    list(client.pages("/assets", {}, AssetRow))
    client.first_rows("/assets", {}, limit=5)
    client.count("/assets", {}, cap=5)

    assert [call.request.params["excludeMeta"] for call in http.calls] == ["false"] * 4


def test_an_offset_listing_is_read_up_to_its_total(http, client):
    for numbers in (range(10), range(10, 20), [20]):
        http.get(f"{COLLIBRA}/users", json=page(numbers, total=21))

    assert numbers_of(client.rows("/users")) == list(range(21))
    assert [call.request.params["offset"] for call in http.calls] == ["0", "10", "20"]


@pytest.mark.parametrize(
    ("route", "page_by_number", "cause"),
    [
        ("/assets", lambda n: page([], nextCursor=f"c{n}"), "pages were empty"),
        ("/assets", lambda n: page([], nextCursor="c"), "same cursor twice"),
        ("/assets", lambda n: page([1], nextCursor="c"), "same cursor twice"),
        ("/assets", lambda n: page([1], nextCursor="ab"[n % 2]), "same cursor twice"),
        ("/assets", lambda n: page([1], nextCursor=f"c{n}"), "only repeated earlier rows"),
        ("/assets", lambda n: page(range(10), total=11), "does not page by cursor"),
        ("/users", lambda n: page([1], total=None), "only repeated earlier rows"),
        ("/users", lambda n: page([n], total=2**31 - 1), "2,147,483,647 rows"),
    ],
)
def test_a_listing_that_cannot_be_completed_is_an_error_that_names_the_cause(
    http, client, route, page_by_number, cause
):
    for number in range(51):
        http.get(COLLIBRA + route, json=page_by_number(number))
    # A client that reads on gets another error, so the test fails instead of hanging.
    http.get(COLLIBRA + route, status=400)

    with pytest.raises(ServiceError, match=cause):
        list(client.rows(route))


def serve_shifting_listing(http, shifts):
    for last in (*[9] * shifts, 10):
        http.get(f"{COLLIBRA}/users", json=page(range(10), total=11))
        http.get(f"{COLLIBRA}/users", json=page([last], total=11))


def test_an_offset_listing_that_shifts_is_read_again_without_waiting(http, client, fake_time):
    serve_shifting_listing(http, 3)

    assert (numbers_of(client.rows("/users")), fake_time.slept) == (list(range(11)), 0)


@pytest.mark.parametrize(("shifts", "reread"), [(4, True), (1, False)])
def test_an_offset_listing_that_shifts_in_every_attempt_is_an_error(http, client, shifts, reread):
    serve_shifting_listing(http, shifts)

    with pytest.raises(InconsistentListingError, match="changed each time"):
        client.rows("/users", reread=reread)


@pytest.mark.parametrize("status", [429, 503])
def test_only_the_page_that_failed_is_requested_again(http, client, status):
    for reply in ({"json": page([1], nextCursor="a")}, {"status": status}, {"json": page([2])}):
        http.get(f"{COLLIBRA}/assets", **reply)

    assert numbers_of(client.rows("/assets")) == [1, 2]
    assert [call.request.params.get("cursor", "") for call in http.calls] == ["", "a", "a"]


@pytest.mark.parametrize("method", ["POST", "PATCH", "DELETE"])
def test_a_throttled_write_is_sent_again(http, client, method):
    http.add(method, COLLIBRA + BULK, status=429, headers={"Retry-After": "0"})
    http.add(method, COLLIBRA + BULK, json=[])

    client.write(method, BULK, [{"value": 100}])

    assert [json.loads(call.request.body) for call in http.calls] == [[{"value": 100}]] * 2


@pytest.mark.parametrize(("method", "calls"), [("POST", 1), ("DELETE", 1), ("PATCH", 4)])
def test_only_a_write_that_is_idempotent_is_repeated_after_a_5xx(http, client, method, calls):
    http.add(method, COLLIBRA + BULK, status=502)

    with pytest.raises(TransientError):
        client.write(method, BULK, [{}])
    assert len(http.calls) == calls


@pytest.mark.parametrize(("credentials", "header"), [(None, BASIC), (BEARER, "Bearer fixed-token")])
def test_the_credentials_are_sent_whatever_netrc_says(http, tmp_path, monkeypatch, credentials, header):
    (tmp_path / "netrc").write_text("machine collibra.example login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    http.get(COLLIBRA + USER, json={})

    client_with(credentials).get(USER)

    assert authorizations(http) == [header]


def test_no_session_cookie_is_sent_back(http, client):
    http.get(COLLIBRA + USER, json={}, headers={"Set-Cookie": "JSESSIONID=1; Path=/"})

    client.get(USER)
    client.get(USER)

    assert "Cookie" not in http.calls[1].request.headers


@pytest.mark.parametrize(("credentials", "variable"), [(None, "COLLIBRA_PASSWORD"), (BEARER, "COLLIBRA_TOKEN")])
@pytest.mark.parametrize(
    "refusal",
    [{"status": 401}, {"status": 403}, {"status": 302, "headers": {"Location": "/signin?next=1"}}],
    ids=["401", "403", "sign-in page"],
)
def test_refused_credentials_are_sent_only_once(http, credentials, variable, refusal):
    http.get(COLLIBRA + USER, **refusal)
    client = client_with(credentials)

    for _ in range(2):
        with pytest.raises(SignInError, match=variable):
            client.get(USER)
    assert len(http.calls) == 1


def test_credentials_do_not_follow_a_redirect(http, client):
    http.get(COLLIBRA + USER, status=302, headers={"Location": "https://other.example/elsewhere?ticket=abc"})

    with pytest.raises(ServiceError, match=r"redirected to https://other\.example/elsewhere\. "):
        client.get(USER)
    assert len(http.calls) == 1


def test_an_oauth_token_is_reused_and_then_renewed_before_it_expires(http, fake_time):
    issue_tokens(http)
    http.get(COLLIBRA + USER, json={})
    client = client_with(OAUTH)

    for seconds in (0, 89, 10):
        fake_time.advance(seconds=seconds)
        client.get(USER)

    assert authorizations(http) == [None, "Bearer first", "Bearer first", None, "Bearer second"]
    assert dict(parse_qsl(http.calls[0].request.body)) == {"grant_type": "client_credentials", **OAUTH}


def test_a_revoked_oauth_token_is_renewed_and_the_write_is_sent_again(http):
    issue_tokens(http)
    for status in (201, 401, 201):
        http.post(COLLIBRA + BULK, status=status, json=[])
    client = client_with(OAUTH)

    client.write("POST", BULK, [1])
    client.write("POST", BULK, [2])

    assert authorizations(http) == [None, "Bearer first", "Bearer first", None, "Bearer second"]
    assert json.loads(http.calls[-1].request.body) == [2]


def test_a_renewed_oauth_token_that_is_refused_is_not_renewed_again(http):
    issue_tokens(http)
    for status in (200, 401):
        http.get(COLLIBRA + USER, status=status, json={})
    client = client_with(OAUTH)
    client.get(USER)

    with pytest.raises(SignInError, match="COLLIBRA_CLIENT_SECRET"):
        client.get(USER)
    assert authorizations(http) == [None, "Bearer first", "Bearer first", None, "Bearer second"]


def test_a_refused_token_request_is_reported_without_the_secret(http):
    http.add_callback("POST", TOKEN_URL, lambda request: (400, {}, json.dumps({"message": request.body})))

    with pytest.raises(SignInError, match=r"no OAuth token .*client_secret=\*\*\*\)") as raised:
        client_with(OAUTH).get(USER)
    assert "hunter2" not in str(raised.value)
    assert len(http.calls) == 1


def test_a_token_reply_without_a_token_is_an_error(http):
    http.post(TOKEN_URL, json={"expires_in": 100})

    with pytest.raises(ServiceError, match="without an access_token"):
        client_with(OAUTH).get(USER)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('{"errorCode": "invalid", "userMessage": "Too long", "titleMessage": "Error"}', "400 invalid: Too long"),
        ('{"titleMessage": "Error"}', "400 Error"),
        (json.dumps({"userMessage": f"pass-word {BASIC}"}), "400 *** Basic ***"),
        ("<html>Refused</html>", "400 Bad Request"),
    ],
    ids=["message", "title", "secrets", "html"],
)
def test_the_reason_for_a_refused_write_comes_from_the_body(http, client, body, reason):
    http.post(COLLIBRA + BULK, status=400, body=body)

    with pytest.raises(ClientError) as raised:
        client.write("POST", BULK, [{}])
    assert (raised.value.status, raised.value.reason, len(http.calls)) == (400, reason, 1)


def test_a_url_pasted_from_the_browser_is_named_as_the_cause(http):
    http.get(f"{COLLIBRA_HOST}/apps/rest/2.0{USER}", status=404)

    with pytest.raises(ServiceError, match=rf"Check base_url: there is no such API at {COLLIBRA_HOST}/apps\.$"):
        client_with({**BEARER, "base_url": f"{COLLIBRA_HOST}/apps/"}).get(USER)


def test_a_missing_resource_is_none(http, client):
    http.get(f"{COLLIBRA}/domains/1", json={"id": "1"})
    http.get(f"{COLLIBRA}/domains/2", status=404)

    assert [client.find("/domains/1"), client.find("/domains/2")] == [{"id": "1"}, None]


def test_a_reply_that_is_not_the_resource_is_named(http, client):
    http.get(f"{COLLIBRA}/domains/1", json={"results": []})

    with pytest.raises(ServiceError, match="did not answer with a resource"):
        client.find("/domains/1")


def test_text_from_collibra_has_no_lone_surrogates(http, client):
    http.get(COLLIBRA + USER, body=b'{"userName": "a\xff\\ud800"}')

    assert client.get(USER) == {"userName": "a\ufffd\ufffd"}
