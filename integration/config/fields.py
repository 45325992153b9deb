"""Pydantic field types for the config. Each normalises its input where that is unambiguous."""

import json
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def _strip_and_lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _strip_newlines(value: Any) -> Any:
    # `echo` leaves a trailing newline in a Kubernetes Secret. Spaces are kept, since a password may contain them.
    return value.strip("\r\n") if isinstance(value, str) else value


def _http_url(text: str) -> str:
    text = text.strip().rstrip("/")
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


def _parse_mapping(value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else {}
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("""This is not valid JSON. Write '{"name": "value"}', or a plain YAML map""") from None
    if not isinstance(value, dict):
        raise ValueError("""Give a map: '{"name": "value"}', or plain YAML""")
    return {str(key).strip(): entry for key, entry in value.items() if entry not in (None, "")}


def _split_commas(value: Any) -> Any:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _one_or_more_ids(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("Give an id, or a list of ids")
    ids = value if isinstance(value, list | tuple) else str(value).split(",")
    return [each for each in ids if each is not None and str(each).strip()]


def _collibra_root(url: str) -> str:
    return re.sub(r"(?i)/rest(/2\.0)?$", "", url)


def _soda_api(url: str) -> str:
    if url and not urlsplit(url).path:
        return f"{url}/api/v1"
    return url


def _entries(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        raise ValueError("Give a list: start each entry with a dash")
    return value


def _entry(value: Any) -> Any:
    if not isinstance(value, dict):
        raise ValueError("Give each entry as a map of keys and values")
    return {str(key).strip().lower(): each for key, each in value.items() if each not in (None, "")}


def _required_text(text: str) -> str:
    if not text.strip():
        raise ValueError("This is empty")
    return text.strip()


Entries = BeforeValidator(_entries)
Entry = BeforeValidator(_entry)
Folded = BeforeValidator(_strip_and_lower)
Listed = BeforeValidator(_split_commas)
Mapped = BeforeValidator(_parse_mapping)

Text = Annotated[str, AfterValidator(str.strip)]
RequiredText = Annotated[str, AfterValidator(_required_text)]
# Any text is accepted. The metamodel check reports an invalid id, which need not stop the run.
Id = Annotated[str, Folded]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_one_or_more_ids)]
Flag = Annotated[bool, Folded]
Secret = Annotated[SecretStr, BeforeValidator(_strip_newlines)]
CollibraUrl = Annotated[str, AfterValidator(_http_url), AfterValidator(_collibra_root)]
SodaUrl = Annotated[str, AfterValidator(_http_url), AfterValidator(_soda_api)]
IdMap = Annotated[dict[str, Id], Mapped]
TextMap = Annotated[dict[str, Text], Mapped]
