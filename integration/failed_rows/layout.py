"""The file names of stored samples, and the URLs that link to them."""

import hashlib
import posixpath
import re
import secrets
from urllib.parse import quote

from integration.config.schema import FailedRows
from integration.storage import REASON, Store

# Only files with such names are read or removed.
FILE_NAME = re.compile(rf"(?P<stem>(?P<tag>[0-9a-f]{{12}})_[0-9a-f]{{16}})(?:\.csv|{re.escape(REASON)})")
_PLACEHOLDER = re.compile(r"\{\s*(path|folder|file)\s*\}", re.IGNORECASE)


def open_store(settings: FailedRows) -> Store:
    return Store("failed_rows.location", settings.location, "_failedrows")


def tag(check_name: str) -> str:
    """Return the file name prefix for a check, so that its samples can be found from a listing alone."""
    return hashlib.sha256(" ".join(check_name.split()).encode(errors="replace")).hexdigest()[:12]


def new_stem(check_name: str) -> str:
    return f"{tag(check_name)}_{secrets.token_hex(8)}"


def template_is_sound(template: str) -> bool:
    return not re.search(r"[{}]", _PLACEHOLDER.sub("", template))


def address(store: Store, template: str, file: str) -> str:
    if not template or not template_is_sound(template):
        return store.address(file)
    values = {"path": file, "folder": posixpath.dirname(file), "file": posixpath.basename(file)}
    return _PLACEHOLDER.sub(lambda found: quote(values[found[1].lower()]), template)
