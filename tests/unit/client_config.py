"""The config for tests of the two clients. `responses` intercepts these hosts, so no socket is opened."""

from integration.config import load_config

SODA = "https://soda.example/api/v1"
COLLIBRA_HOST = "https://collibra.example"
COLLIBRA = f"{COLLIBRA_HOST}/rest/2.0"
_DOMAIN = "11111111-1111-4111-8111-111111111111"


def client_config(collibra=None, tuning=None):
    collibra = collibra or {"username": "sync", "password": "pass-word"}
    sections = {
        "soda": {"base_url": SODA, "api_key_id": "key-id", "api_key_secret": "key-secret"},
        "collibra": {"base_url": COLLIBRA_HOST, "domains": {"soda_collibra_default_domain": _DOMAIN}, **collibra},
        "http": {"max_workers": 2},
        "tuning": {"default_page_size": 10, **(tuning or {})},
    }
    return load_config(sections, environment={})
