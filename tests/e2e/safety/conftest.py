import pytest

from tests.support import Tool


@pytest.fixture
def tool(sandbox, tmp_path):
    """A real process must not sit through its retries."""
    quick = Tool(sandbox, tmp_path)
    quick.set("http.retry_delay_seconds", 0)
    return quick
