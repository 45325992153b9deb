"""Keeps every pytest suite under testing/ away from the developer's own history."""

import pytest


@pytest.fixture(scope="session", autouse=True)
def _history_of_session_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SODA_COLLIBRA_HISTORY_URL", raising=False)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def _history_of_the_test(monkeypatch, tmp_path_factory):
    """A later sandbox can get the same port, and would then be the same tenant in a shared history."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
