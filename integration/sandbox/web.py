"""The request and reply values that both simulators work with."""

import base64
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import parse_qs
from wsgiref.types import WSGIEnvironment

Json = dict[str, Any]

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_INTEGER = re.compile(r"-?[0-9]{1,10}")
_SIGN_IN_PAGE = b"<!doctype html><html><head><title>Sign in</title></head><body><form></form></body></html>"


class Refusal(Exception):
    """An error response. Each service renders it in its own error format."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message


def invalid(message: str) -> Refusal:
    return Refusal(400, "invalidRequest", message)


def as_uuid(value: object, name: str) -> str:
    if not isinstance(value, str) or not _UUID.fullmatch(value):
        raise invalid(f"{name} must be one UUID, not {value!r}.")
    return value if value.islower() else value.lower()


class Query(dict[str, list[str]]):
    """Query parameters, with readers that refuse malformed values."""

    def allow_only(self, names: Collection[str]) -> None:
        if unknown := sorted(name for name in self if name not in names):
            raise invalid(f"Unknown query parameter: {', '.join(unknown)}.")

    def text(self, name: str) -> str | None:
        values = self.get(name, [])
        if len(values) > 1:
            raise invalid(f"{name} may be given only once.")
        return values[0] if values else None

    def integer(self, name: str, default: int, lowest: int, highest: int = 2**31 - 1) -> int:
        text = self.text(name)
        if text is None:
            return default
        if not _INTEGER.fullmatch(text) or not lowest <= int(text) <= highest:
            raise invalid(f"{name} must be an integer from {lowest} to {highest}, not {text!r}.")
        return int(text)

    def choice(self, name: str, default: str, options: Collection[str]) -> str:
        text = self.text(name)
        if text is not None and text not in options:
            raise invalid(f"{name} must be one of {', '.join(options)}, not {text!r}.")
        return text or default

    def flag(self, name: str, default: bool) -> bool:
        return self.choice(name, str(default).lower(), ("true", "false", "True", "False")).lower() == "true"

    def uuid(self, name: str) -> str | None:
        text = self.text(name)
        return None if text is None else as_uuid(text, name)

    def uuids(self, name: str) -> list[str]:
        return list(dict.fromkeys(as_uuid(text, name) for text in self.get(name, [])))


@dataclass(slots=True)
class Call:
    """One request. Its body is parsed JSON, a parsed form, the bytes when it is neither, or None."""

    method: str
    path: str
    query: Query
    body: Any
    media_type: str
    authorization: str
    url_length: int

    @classmethod
    def read(cls, environ: WSGIEnvironment) -> "Call":
        media_type = environ.get("CONTENT_TYPE", "").partition(";")[0].strip().lower()
        return cls(
            method=environ["REQUEST_METHOD"],
            path=environ["PATH_INFO"],
            query=Query(parse_qs(environ["QUERY_STRING"], keep_blank_values=True)),
            body=_parse_body(environ["wsgi.input"].read(), media_type),
            media_type=media_type,
            authorization=environ.get("HTTP_AUTHORIZATION", ""),
            url_length=len(f"{environ['wsgi.url_scheme']}://{environ.get('HTTP_HOST', '')}{environ['REQUEST_URI']}"),
        )

    def json(self) -> Any:
        if self.media_type != "application/json":
            raise Refusal(415, "unsupportedMediaType", "The body must be sent as application/json.")
        if isinstance(self.body, bytes):
            raise invalid("The body is not valid JSON.")
        return self.body

    def signs_in_as(self, user: str, password: str) -> bool:
        return self.authorization == "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def _parse_body(raw: bytes, media_type: str) -> Any:
    if not raw:
        return None
    try:
        if media_type == "application/x-www-form-urlencoded":
            return {name: values[0] for name, values in parse_qs(raw.decode()).items()}
        return json.loads(raw, parse_constant=_refuse_constant)
    except ValueError:
        return raw


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


@dataclass(slots=True)
class Reply:
    """One reply. The counts of items feed the latency model."""

    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)
    items_read: int = 0
    items_written: int = 0

    def encode(self) -> tuple[list[tuple[str, str]], bytes]:
        if self.body is None:
            kind, content = {}, b""
        elif isinstance(self.body, bytes):
            kind, content = {"Content-Type": "text/html; charset=utf-8"}, self.body
        else:
            kind = {"Content-Type": "application/json"}
            content = json.dumps(self.body, separators=(",", ":"), check_circular=False).encode()
        return list({**kind, "Content-Length": str(len(content)), **self.headers}.items()), content


def sign_in_page() -> Reply:
    return Reply(200, _SIGN_IN_PAGE)


class Service(Protocol):
    """What the HTTP server needs from a simulator."""

    name: str

    def answer(self, call: Call) -> Reply:
        """Handle the request, or raise a Refusal."""

    def error(self, refusal: Refusal) -> Reply:
        """Render a Refusal in this vendor's error format."""

    def assets_written(self, call: Call) -> set[str]:
        """The assets that a call would change, for detecting concurrent writes."""
