"""Credentials that are sent in the Authorization header."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

# Posts a form to a path without credentials, and returns the reply's JSON.
PostForm = Callable[[str, Mapping[str, str]], Any]


class Credentials:
    """A fixed Authorization header. `secrets` are redacted from error messages, and `hint` follows a 401."""

    def __init__(self, header: str, secrets: list[str], hint: str) -> None:
        self.secrets = secrets
        self.hint = hint
        self._header = header

    @classmethod
    def basic(cls, user: str, password: str, hint: str) -> "Credentials":
        token = base64.b64encode(f"{user}:{password}".encode()).decode()
        return cls(f"Basic {token}", secrets=[token, password], hint=hint)

    def header(self, post_form: PostForm) -> str:
        return self._header

    def invalidate(self, header: str) -> bool:
        """Forget a header that was answered with a 401. Returns whether a new one may work."""
        return False
