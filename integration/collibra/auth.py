"""Authentication with Collibra: OAuth client credentials, a bearer token, or a password."""

import threading

from integration.config.schema import Collibra
from integration.errors import ClientError, ServiceError, SignInError
from integration.http.auth import Credentials, PostForm
from integration.util import clock
from integration.util.json_values import as_map, as_number, as_text

_TOKEN_PATH = "/rest/oauth/v2/token"
_RENEW_AFTER = 0.9
_ASSUMED_LIFETIME = 300
# A process that keeps running must not collect every token that it ever had.
_REDACTED_TOKENS = 10


def credentials(settings: Collibra) -> Credentials:
    if settings.client_id:
        return _OAuth(settings.client_id, settings.client_secret.get_secret_value())
    if token := settings.token.get_secret_value().strip():
        return Credentials(f"Bearer {token}", [token], "Check COLLIBRA_TOKEN: it may have expired.")
    hint = "Check COLLIBRA_USERNAME and COLLIBRA_PASSWORD."
    return Credentials.basic(settings.username, settings.password.get_secret_value(), hint)


class _OAuth(Credentials):
    def __init__(self, client_id: str, secret: str) -> None:
        super().__init__("", [secret], "Check COLLIBRA_CLIENT_ID and COLLIBRA_CLIENT_SECRET.")
        self._form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": secret}
        self._renew_at = float("-inf")
        self._lock = threading.Lock()

    def header(self, post_form: PostForm) -> str:
        with self._lock:
            if clock.monotonic() >= self._renew_at:
                self._renew(post_form)
            return self._header

    def invalidate(self, header: str) -> bool:
        with self._lock:
            if header == self._header:
                self._renew_at = float("-inf")
        return True

    def _renew(self, post_form: PostForm) -> None:
        asked_at = clock.monotonic()
        try:
            reply = as_map(post_form(_TOKEN_PATH, self._form))
        except ClientError as error:
            raise SignInError(f"Collibra gave no OAuth token ({error.reason}). {self.hint}") from None
        token = as_text(reply.get("access_token"))
        if token is None:
            raise ServiceError(f"Collibra: POST {_TOKEN_PATH} answered without an access_token.")
        self.secrets[1:] = [*self.secrets[1:], token][-_REDACTED_TOKENS:]
        self._header = f"Bearer {token}"
        self._renew_at = asked_at + _RENEW_AFTER * (as_number(reply.get("expires_in")) or _ASSUMED_LIFETIME)
