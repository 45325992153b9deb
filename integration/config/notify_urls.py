"""What can be told about a notification URL without Apprise. No message here quotes a URL."""

import re

_BETWEEN_URLS = re.compile(r"[\s,;]+(?=[a-z0-9]+://)", re.IGNORECASE)
_MAIL_URL = re.compile(r"mailtos?://(?P<authority>[^/?#]*)(?P<path>[^?]*)(?P<query>.*)", re.IGNORECASE | re.DOTALL)
_UNENCODED = (
    "The password in this mail URL seems to contain @, #, / or ?. Write them as %40, %23, %2F and %3F."
    " Name recipients with ?to="
)


def split_urls(text: str) -> list[str]:
    """Read as one URL, the second would be sent to the first one's host as part of its path."""
    return _BETWEEN_URLS.split(text.strip(" \t\r\n,;"))


def is_mail_url(url: str) -> bool:
    return _MAIL_URL.fullmatch(url) is not None


def check_password(url: str) -> None:
    """Raises ValueError if a part of a mail URL's password would be read as its host."""
    if not (parts := _MAIL_URL.fullmatch(url)):
        return
    authority, path = parts["authority"], parts["path"]
    login, _, server = authority.rpartition("@")
    host, _, port = server.rpartition("]")[2].partition(":")
    has_bad_port = bool(port) and not port.isdecimal() and "@" in path + parts["query"]
    # An address in the path is a recipient, unless what comes before it does not look like a host.
    is_host = "." in host or host.lower() in ("localhost", "")
    ends_in_path = "@" in path and ":" in authority and (path.startswith("#") or not is_host or not server)
    # In user:12?x@host, the start of the password passes for a port, and the rest for the name of an option.
    ends_in_query = bool(port) and "@" in parts["query"].partition("=")[0]
    if "@" in login.partition(":")[2] or has_bad_port or ends_in_path or ends_in_query:
        raise ValueError(_UNENCODED)
