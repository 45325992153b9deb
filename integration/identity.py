"""Derives the id of a check's asset. The derivation is a stored format, and must never change."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

IdScope = tuple[str, ...]

_COMPACT_JSON = json.JSONEncoder(separators=(",", ":"))
_PREFIX_LENGTH = len("00000000-0000")
_SODA_URL = re.compile(
    r"""(?P<origin>https?://(?P<host>[^/\s"'<>:]+)(?::\d+)?)"""
    r"""(?:/o/(?P<organisation>[^/\s"'<>?#]+))?"""
    # Sentence punctuation after a link is not part of the check's id.
    r"""(?:/checks/(?P<check>[^/\s"'<>?#&]+)(?<![.,;:!)\]]))?""",
    re.IGNORECASE,
)


def _digest(*parts: str) -> bytes:
    return hashlib.sha256(_COMPACT_JSON.encode(parts).encode()).digest()


@lru_cache(maxsize=256)
def scope_prefix(scope: IdScope) -> str:
    """Return the prefix that all asset ids in the scope share."""
    start = _digest(*scope)[:6].hex()
    return f"{start[:8]}-{start[8:]}"


def asset_id(scope: IdScope, check_id: str) -> str:
    rest = bytearray(_digest(*scope, check_id)[:10])
    rest[0] = 0x80 | rest[0] & 0x0F  # UUID version 8
    rest[2] = 0x80 | rest[2] & 0x3F  # RFC 9562 variant
    text = rest.hex()
    return f"{scope_prefix(scope)}-{text[:4]}-{text[4:8]}-{text[8:]}"


def derived_prefix(asset: str) -> str | None:
    """Return the scope prefix of an asset id, or None if this tool cannot have derived the id."""
    uuid_version = asset[_PREFIX_LENGTH + 1 : _PREFIX_LENGTH + 2]
    return asset[:_PREFIX_LENGTH] if uuid_version == "8" else None


def is_in_scan(asset: str, dataset: str, scope: IdScope) -> bool:
    """Whether an asset id is in a Soda Core scope. One without a table covers every table, so it needs the dataset."""
    table = dataset.removeprefix(f"{scope[1]}.")
    scopes = [scope] if len(scope) > 3 else [(*scope, table), (*scope, table.lower())]
    return derived_prefix(asset) in set(map(scope_prefix, scopes))


def cloud_home(url: str) -> tuple[IdScope, str] | None:
    """Return the scope of a Soda Cloud URL, and the base URL of that scope's checks."""
    found = _SODA_URL.match(url.strip())
    if not found:
        return None
    base_url = found["origin"]
    if found["organisation"]:
        base_url += f"/o/{found['organisation']}"
    return _cloud_scope(found), base_url


@dataclass(frozen=True, slots=True)
class CheckLink:
    """A URL of a check in Soda Cloud."""

    scope: IdScope
    check_id: str
    # The scope that the URL would have without its organisation.
    host_scope: IdScope

    def may_be_in(self, scope: IdScope) -> bool:
        """A URL can gain or lose its organisation, so only two different organisations rule a scope out."""
        return scope in (self.scope, self.host_scope) or self.scope == self.host_scope


def linked_checks(text: str) -> set[CheckLink]:
    return {
        CheckLink(scope=_cloud_scope(url), check_id=unquote(url["check"]), host_scope=("cloud", url["host"].lower()))
        for url in _SODA_URL.finditer(text)
        if url["check"]
    }


def _cloud_scope(found: re.Match[str]) -> IdScope:
    return "cloud", (found["organisation"] or found["host"]).lower()
