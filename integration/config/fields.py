"""Field types for the config. Each names its converter, which normalises its input where that is unambiguous."""

import json
import re
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlsplit

from integration.config.conversion import Converter, convert_all, to_flag, to_folded_text, to_text, to_tuple

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


class SecretText:
    """Text that repr() and str() do not show."""

    def __init__(self, text: str) -> None:
        self._text = text

    def get_secret_value(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return "**********"

    def __bool__(self) -> bool:
        return bool(self._text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SecretText) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)


def _secret(value: Any) -> SecretText:
    if hasattr(value, "get_secret_value"):
        return SecretText(value.get_secret_value())
    # `echo` leaves a trailing newline in a Kubernetes Secret. Spaces are kept, since a password may contain them.
    return SecretText(to_text(value).strip("\r\n"))


def _text(value: Any) -> str:
    return to_text(value).strip()


def _http_url(value: Any) -> str:
    text = _text(value).rstrip("/")
    if not text:
        return text
    try:
        parts = urlsplit(text)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or parts.query or parts.fragment or re.search(r"\s", text):
        raise ValueError("Give a URL that starts with https://, with no spaces and no query")
    if "@" in parts.netloc:
        raise ValueError("Remove the credentials from the URL: they have their own config keys")
    return text


def _to_map(convert: Converter, value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else {}
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("""This is not valid JSON. Write '{"name": "value"}', or a plain YAML map""") from None
    if not isinstance(value, dict):
        raise ValueError("""Give a map: '{"name": "value"}', or plain YAML""")
    entries = {str(key).strip(): entry for key, entry in value.items() if entry not in (None, "")}
    return convert_all((key, convert, entry) for key, entry in entries.items())


def _texts(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        value = [part for part in value.split(",") if part.strip()]
    return to_tuple(_text, value)


def _one_or_more_ids(value: Any) -> tuple[str, ...]:
    if isinstance(value, dict):
        raise ValueError("Give an id, or a list of ids")
    ids = value if isinstance(value, list | tuple) else str(value).split(",")
    return to_tuple(to_folded_text, [each for each in ids if each is not None and str(each).strip()])


def _collibra_root(value: Any) -> str:
    return re.sub(r"(?i)/rest(/2\.0)?$", "", _http_url(value))


def _soda_api(value: Any) -> str:
    url = _http_url(value)
    if url and not urlsplit(url).path:
        return f"{url}/api/v1"
    return url


def _required_text(value: Any) -> str:
    if not _text(value):
        raise ValueError("This is missing or empty")
    return _text(value)


Text = Annotated[str, _text]
TextOrFlag = Annotated[str, lambda value: str(value).lower() if isinstance(value, bool) else _text(value)]
Texts = Annotated[tuple[str, ...], _texts]
RequiredText = Annotated[str, _required_text]
# Any text is accepted. The metamodel check reports an invalid id, which need not stop the run.
Id = Annotated[str, to_folded_text]
RequiredId = Annotated[str, lambda value: _required_text(value).lower()]
Ids = Annotated[tuple[str, ...], _one_or_more_ids]
Flag = Annotated[bool, to_flag]
Secret = Annotated[SecretText, _secret]
CollibraUrl = Annotated[str, _collibra_root]
SodaUrl = Annotated[str, _soda_api]
IdMap = Annotated[dict[str, str], partial(_to_map, to_folded_text)]
TextMap = Annotated[dict[str, str], partial(_to_map, _text)]
TextsMap = Annotated[dict[str, tuple[str, ...]], partial(_to_map, _texts)]
