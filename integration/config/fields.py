"""The kinds of value that a config holds, each as forgiving as it can be without guessing."""

import json
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, SecretStr

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def is_uuid(text: str) -> bool:
    return bool(_UUID.fullmatch(text))


def _folded(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _without_line_end(value: Any) -> Any:
    # `echo` leaves one in a Kubernetes Secret. Spaces may be part of a password.
    return value.strip("\r\n") if isinstance(value, str) else value


def _http_url(text: str) -> str:
    text = text.strip().rstrip("/")
    if not text:
        return text
    try:
        parts = urlsplit(text)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if not sound or parts.query or parts.fragment or re.search(r"\s", text):
        raise ValueError("Give a URL that starts with https://, with no spaces and no query")
    if "@" in parts.netloc:
        raise ValueError("Take the credentials out of the URL: they have keys of their own")
    return text


def _mapping(value: Any) -> Any:
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.strip() else {}
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("""This is not valid JSON. Write '{"name": "value"}', or a plain YAML map""") from None
    if not isinstance(value, dict):
        raise ValueError("""Give a map: '{"name": "value"}', or plain YAML""")
    return {str(key).strip(): entry for key, entry in value.items() if entry not in (None, "")}


def _listed(value: Any) -> Any:
    return [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def _collibra_root(url: str) -> str:
    return re.sub(r"(?i)/rest(/2\.0)?$", "", url)


def _soda_api(url: str) -> str:
    return url if not url or urlsplit(url).path else f"{url}/api/v1"


Folded = BeforeValidator(_folded)
Listed = BeforeValidator(_listed)
Mapped = BeforeValidator(_mapping)

Text = Annotated[str, AfterValidator(str.strip)]
# Any text: a junk id is the metamodel check's to report, and need not stop the run.
Id = Annotated[str, Folded]
Flag = Annotated[bool, Folded]
Secret = Annotated[SecretStr, BeforeValidator(_without_line_end)]
CollibraUrl = Annotated[str, AfterValidator(_http_url), AfterValidator(_collibra_root)]
SodaUrl = Annotated[str, AfterValidator(_http_url), AfterValidator(_soda_api)]
IdMap = Annotated[dict[str, Id], Mapped]
TextMap = Annotated[dict[str, Text], Mapped]
