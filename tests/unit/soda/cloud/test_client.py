"""The Soda client against canned replies."""

import base64
import json

import pytest
import responses

from integration.errors import ClientError, InconsistentListingError, ServiceError, SignInError, TransientError
from integration.soda.cloud.client import SodaClient
from integration.util.concurrency import CancelToken
from tests.unit.client_config import SODA, client_config

LOGIN = f"{SODA}/test-login"
BASIC = "Basic " + base64.b64encode(b"key-id:key-secret").decode()


@pytest.fixture
def http():
    with responses.RequestsMock() as mock:
        yield mock


@pytest.fixture
def client(http, fake_time):
    return SodaClient(client_config(), CancelToken())


def page(numbers, total, **fields):
    return {"content": [{"id": str(number)} for number in numbers], "totalElements": total, **fields}


def serve_pages(http, route, page_by_number):
    def answer(request):
        return 200, {}, json.dumps(page_by_number(int(request.params["page"])))

    http.add_callback("GET", SODA + route, answer)


def number_of(item):
    return int(item["id"])


@pytest.mark.parametrize("fields", [{"totalPages": 3}, {}], ids=["with totalPages", "without"])
def test_a_listing_reads_each_page_once_and_keeps_the_order(http, client, fields):
    serve_pages(http, "/checks", lambda n: page(range(25)[n * 10 : n * 10 + 10], 25, **fields))

    listing = client.listing("/checks", number_of, filters={"datasetId": "a&b"})

    assert (listing.items, listing.is_complete(25)) == (list(range(25)), True)
    queries = sorted((call.request.params for call in http.calls), key=lambda query: query["page"])
    assert queries == [{"datasetId": "a&b", "page": number, "size": "10"} for number in "012"]


def test_a_listing_whose_total_changes_is_incomplete(http, client):
    serve_pages(http, "/checks", [page(range(10), 12), page([10], 11)].__getitem__)

    listing = client.listing("/checks", number_of)

    assert (len(listing.items), listing.is_complete(11)) == (11, False)


def test_a_listing_that_shrinks_is_not_read_to_its_former_end(http, client):
    serve_pages(http, "/checks", lambda n: page([], 1, totalPages=1) if n else page([7], 1, totalPages=500))

    assert client.listing("/checks", number_of).items == [7]
    assert len(http.calls) < 10


@pytest.mark.parametrize("route", ["/checks", "/datasets", "/users", "/attributes"])
@pytest.mark.parametrize(
    ("pages", "numbers", "cause"),
    [(2**31 - 1, [], "2,147,483,647 pages"), (9000, [], "empty pages"), (9000, [1], "the same page")],
)
def test_an_endless_listing_is_an_error_that_names_the_cause(http, client, route, pages, numbers, cause):
    http.get(SODA + route, json=page(numbers, pages * 10, totalPages=pages))

    with pytest.raises(ServiceError, match=cause):
        client.listing(route, number_of)
    assert len(http.calls) < 10


def test_an_incomplete_directory_is_read_again_without_waiting(http, client, fake_time):
    http.get(f"{SODA}/users", json=page([1, 1], 2))
    http.get(f"{SODA}/users", json=page([1, 2], 2))

    assert client.directory("/users", "id") == [{"id": "1"}, {"id": "2"}]
    assert fake_time.slept == 0


def test_a_directory_that_stays_incomplete_is_an_error(http, client):
    http.get(f"{SODA}/users", json=page([1, 1], 2))

    with pytest.raises(InconsistentListingError, match="changed each time"):
        client.directory("/users", "id")
    assert len(http.calls) == 4


@pytest.mark.parametrize("status", [429, 503])
def test_only_the_page_that_failed_is_requested_again(http, client, status):
    http.get(f"{SODA}/checks", json=page(range(10), 11))
    http.get(f"{SODA}/checks", status=status)
    http.get(f"{SODA}/checks", json=page([10], 11))

    assert client.listing("/checks", number_of).items == list(range(11))
    assert [call.request.params["page"] for call in http.calls] == ["0", "1", "1"]


@pytest.mark.parametrize("status", [429, 503])
def test_an_update_is_sent_again_with_a_new_body(http, client, status):
    http.post(f"{SODA}/datasets/a%2Fb", status=status)
    http.post(f"{SODA}/datasets/a%2Fb", json={"id": "a/b"})
    bodies = [{"attributes": {"team": "Sales"}}, {"attributes": {"team": "Finance"}}]

    assert client.update_dataset("a/b", iter(bodies).__next__) == {"id": "a/b"}
    assert [json.loads(call.request.body) for call in http.calls] == bodies


def test_a_retry_after_beyond_the_limit_fails_without_waiting(http, client, fake_time):
    http.get(LOGIN, status=429, headers={"Retry-After": "301"})

    with pytest.raises(ServiceError, match=r"exceed 300 s \(http.rate_limit_wait_seconds\)") as raised:
        client.organisation()
    assert (raised.value.status, len(http.calls), fake_time.slept) == (429, 1, 0)


def test_a_persistent_5xx_is_raised_after_the_retries(http, client):
    http.get(LOGIN, status=503, json={"message": "Down for maintenance"})

    with pytest.raises(TransientError, match="Soda: GET /test-login answered 503 Down for maintenance"):
        client.organisation()
    assert len(http.calls) == 4


def test_the_api_key_is_sent_as_basic_authentication_whatever_netrc_says(http, client, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine soda.example login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    http.get(LOGIN, json={"organisationName": "Shop"})

    assert client.organisation() == "Shop"
    assert http.calls[0].request.headers["Authorization"] == BASIC


@pytest.mark.parametrize("status", [401, 403])
def test_a_refused_api_key_is_sent_only_once(http, client, status):
    http.get(LOGIN, status=status)

    for _ in range(2):
        with pytest.raises(SignInError, match="Check SODA_API_KEY_ID and SODA_API_KEY_SECRET"):
            client.organisation()
    assert len(http.calls) == 1


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('{"code": "invalid_owner", "message": "No such\\n user"}', "400 invalid_owner: No such user"),
        (json.dumps({"message": f"key-id key-secret {BASIC}"}), "400 *** *** Basic ***"),
        ("<html>Refused</html>", "400 Bad Request"),
        ("[]", "400 Bad Request"),
    ],
    ids=["json", "secrets", "html", "list"],
)
def test_the_reason_for_a_refused_update_comes_from_the_body(http, client, body, reason):
    http.post(f"{SODA}/datasets/1", status=400, body=body)

    with pytest.raises(ClientError) as raised:
        client.update_dataset("1", {})
    assert (raised.value.status, raised.value.reason, len(http.calls)) == (400, reason, 1)
