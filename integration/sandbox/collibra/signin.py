"""Basic authentication, OAuth client credentials and bearer tokens."""

from integration.sandbox.collibra.state import State
from integration.sandbox.web import Call, Refusal, Reply


def authenticate(state: State, call: Call) -> None:
    scheme, _, token = call.authorization.partition(" ")
    state.is_admin_calling = call.signs_in_as(state.admin_username, state.admin_password)
    if (
        state.is_admin_calling
        or call.signs_in_as(state.username, state.password)
        or (scheme, token) == ("Bearer", state.jwt)
    ):
        return
    if scheme != "Bearer" or token not in state.token_expiries:
        raise Refusal(401, "authenticationFailed", "The credentials are missing or wrong.")
    if state.clock() >= state.token_expiries[token]:
        raise Refusal(401, "expiredToken", "The token has expired.")


def issue_token(state: State, call: Call) -> Reply:
    """The token endpoint returns errors in the OAuth 2.0 format."""
    if call.media_type != "application/x-www-form-urlencoded" or not isinstance(call.body, dict):
        return Reply(400, {"error": "invalid_request"})
    if call.body.get("grant_type") != "client_credentials":
        return Reply(400, {"error": "unsupported_grant_type"})
    if "scope" in call.body:
        return Reply(400, {"error": "invalid_scope"})
    if (call.body.get("client_id"), call.body.get("client_secret")) != (state.client_id, state.client_secret):
        return Reply(401, {"error": "invalid_client"})
    token = f"sandbox-access-token-{len(state.token_expiries) + 1}"
    state.token_expiries[token] = state.clock() + state.token_lifetime
    return Reply(200, {"access_token": token, "token_type": "Bearer", "expires_in": state.token_lifetime})
