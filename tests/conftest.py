import logging
import os
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from integration.sandbox import Sandbox
from integration.util import clock
from tests.support import Tool

_OUR_VARIABLES = ("SODA_", "COLLIBRA_", "FAILED_ROWS_")
_REFERENCE = Path(os.environ["REFERENCE_DIR"]).resolve() if os.environ.get("REFERENCE_DIR") else None


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path):
    """No test sees the developer's credentials, .env or config.yaml, or leaves its own behind."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_OUR_VARIABLES)}
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(environment, no_proxy="127.0.0.1,localhost")
    monkeypatch.chdir(tmp_path)
    yield
    os.environ.clear()
    os.environ.update(before)
    for name in ("integration", "integration.audit", "integration.progress"):
        logging.getLogger(name).setLevel(logging.NOTSET)


class FakeTime:
    """Stands in for integration.clock: a sleep only moves it on."""

    def __init__(self):
        self.slept = 0.0
        self._start = datetime.now(UTC).replace(hour=9, minute=0, second=0, microsecond=0)
        self._seconds = 0.0
        self._lock = threading.Lock()

    def now(self):
        return self._start + timedelta(seconds=self._seconds)

    def monotonic(self):
        return self._seconds

    def sleep(self, seconds):
        with self._lock:
            self.slept += seconds
            self._seconds += max(seconds, 1e-6)

    def advance(self, **span):
        with self._lock:
            self._seconds += timedelta(**span).total_seconds()


@pytest.fixture
def fake_time(monkeypatch):
    time = FakeTime()
    for name in ("now", "monotonic", "sleep"):
        monkeypatch.setattr(clock, name, getattr(time, name))
    return time


@pytest.fixture
def sandbox(fake_time):
    with Sandbox(clock=fake_time.monotonic) as running:
        yield running


@pytest.fixture
def soda(sandbox):
    return sandbox.soda


@pytest.fixture
def collibra(sandbox):
    return sandbox.collibra


@pytest.fixture
def tool(sandbox, tmp_path):
    return Tool(sandbox, tmp_path)


@pytest.fixture
def reference():
    """The folder of vendor specifications and recordings, which the project does not ship."""
    if _REFERENCE is None:
        pytest.skip("REFERENCE_DIR is not set")
    return _REFERENCE
