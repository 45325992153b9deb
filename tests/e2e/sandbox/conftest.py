import pytest
import requests


@pytest.fixture
def call(sandbox, collibra):
    def send(method, route, body=None, **params):
        url, auth = f"{sandbox.collibra_url}/rest/2.0{route}", (collibra.username, collibra.password)
        return requests.request(method, url, json=body, params=params, auth=auth, timeout=10)

    return send
