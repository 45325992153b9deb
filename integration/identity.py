"""The id of a check's asset. This derivation is a stored format: see docs/how-it-works.md."""

import hashlib
import json
import re
from functools import lru_cache
from urllib.parse import unquote

Scope = tuple[str, ...]

_PREFIX_LENGTH = len("00000000-0000")
_SODA_URL = re.compile(
    r"""(?P<origin>https?://(?P<host>[^/\s"'<>:]+)(?::\d+)?)"""
    r"""(?:/o/(?P<organisation>[^/\s"'<>?#]+))?"""
    # The punctuation of a sentence around a link is no part of the check's id.
    r"""(?:/checks/(?P<check>[^/\s"'<>?#&]+)(?<![.,;:!)\]]))?""",
    re.IGNORECASE,
)


def _digest(*parts: str) -> bytes:
    return hashlib.sha256(json.dumps(parts, separators=(",", ":")).encode()).digest()


@lru_cache(maxsize=256)
def scope_prefix(scope: Scope) -> str:
    """How the id of every asset in the scope starts."""
    start = _digest(*scope)[:6].hex()
    return f"{start[:8]}-{start[8:]}"


def asset_id(scope: Scope, check_id: str) -> str:
    rest = bytearray(_digest(*scope, check_id)[:10])
    rest[0] = 0x80 | rest[0] & 0x0F  # UUID version 8
    rest[2] = 0x80 | rest[2] & 0x3F  # RFC 9562 variant
    text = rest.hex()
    return f"{scope_prefix(scope)}-{text[:4]}-{text[4:8]}-{text[8:]}"


def derived_prefix(asset: str) -> str | None:
    """The scope prefix of an id that this tool could have derived."""
    return asset[:_PREFIX_LENGTH] if asset[_PREFIX_LENGTH + 1 : _PREFIX_LENGTH + 2] == "8" else None


def cloud_home(url: str) -> tuple[Scope, str] | None:
    """The scope that a Soda Cloud URL names, and the URL under which that scope's checks are."""
    found = _SODA_URL.match(url.strip())
    if not found:
        return None
    organisation = found["organisation"]
    return _cloud_scope(found), found["origin"] + (f"/o/{organisation}" if organisation else "")


def linked_checks(text: str) -> set[tuple[Scope, str, bool]]:
    """Each check that a link attribute points at: its scope, its id, and whether an organisation is named."""
    links = (found for found in _SODA_URL.finditer(text) if found["check"])
    return {(_cloud_scope(found), unquote(found["check"]), bool(found["organisation"])) for found in links}


def _cloud_scope(found: re.Match[str]) -> Scope:
    return "cloud", (found["organisation"] or found["host"]).lower()
