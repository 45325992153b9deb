import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from integration.http.redaction import redact

SECRET = 'p@ss w/rd+"é\\😀&=;~end'


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        quote(SECRET),
        quote(SECRET, safe=""),
        quote_plus(SECRET),
        quote_plus(SECRET).lower().replace("~", "%7e"),
        quote(quote(SECRET)),
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        json.dumps(SECRET)[1:-1].replace("/", "\\/").replace("&", "\\u0026"),
        b64(SECRET),
        quote_plus(b64(SECRET)),
    ],
)
def test_a_secret_is_redacted_in_each_encoding(form):
    assert redact(f"got <{form}>.", ["", SECRET]) == "got <***>."


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
@pytest.mark.parametrize("secret", [SECRET, quote_plus(SECRET)])
def test_a_secret_is_redacted_within_a_basic_header(user, secret):
    before, after = redact(b64(f"{user}:{secret}"), [SECRET]).split("***")

    assert len(before) <= len(b64(f"{user}:"))
    assert len(after.rstrip("=")) <= 1


def test_other_text_is_unchanged():
    assert redact("The password p@ss is wrong: 100%", [SECRET]) == "The password p@ss is wrong: 100%"
