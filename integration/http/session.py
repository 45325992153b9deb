"""A `requests` session that trusts http.ca_bundle and ignores redirects."""

import ssl
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from integration import __version__


class Session(requests.Session):
    def __init__(self, ca_bundle: str, connections: int) -> None:
        """Raises OSError if `ca_bundle` is not a file of certificates."""
        super().__init__()
        self.headers["User-Agent"] = f"soda-collibra-sync/{__version__}"
        adapter = TrustingAdapter(ca_bundle, connections)
        self.mount("http://", adapter)
        self.mount("https://", adapter)

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Find no target. Even with allow_redirects=False, requests would read a redirect's body without a limit."""


class TrustingAdapter(HTTPAdapter):
    """Trusts the company's CAs beside the usual ones: Collibra may need the first while Soda needs the second."""

    def __init__(self, ca_bundle: str, connections: int) -> None:
        super().__init__(pool_maxsize=connections)
        self._trust = ssl.create_default_context(cafile=ca_bundle) if ca_bundle else None

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        # urllib3 adds the usual CAs to the context that it is given.
        return host, ({**pool, "ssl_context": self._trust} if self._trust else pool)
