import logging
import os
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from integration.sandbox import Sandbox
from integration.util import clock
from tests.databases import new_database
from tests.support import ManifestCopy, Tool

_PRODUCT_VARIABLES = ("SODA_", "COLLIBRA_", "FAILED_ROWS_")
_REFERENCE = Path(os.environ["REFERENCE_DIR"]).resolve() if os.environ.get("REFERENCE_DIR") else None


@pytest.fixture(scope="session", autouse=True)
def _clean_environment():
    """No test sees the developer's credentials or sends sandbox requests through a proxy."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_PRODUCT_VARIABLES):
                patch.delenv(name)
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        # Without cached bytecode, every subprocess compiles the package again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture(autouse=True)
def _isolated(monkeypatch, tmp_path, tmp_path_factory):
    """No test sees the developer's .env, config.yaml or history, or leaves files, variables or log levels behind."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    before = dict(os.environ)
    monkeypatch.chdir(tmp_path)
    yield
    for name in os.environ.keys() - before.keys():
        del os.environ[name]
    os.environ.update(before)
    for name in ("integration", "integration.audit", "integration.progress"):
        logging.getLogger(name).setLevel(logging.NOTSET)


class FakeTime:
    """Replaces integration.util.clock. Sleeping advances the time without waiting."""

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
    # The order of writes is seeded with the time. It must not depend on the day on which the tests run.
    start = time.now()
    monkeypatch.setattr("integration.sync.apply.plan._seed", lambda now: (now - start).total_seconds())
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


@pytest.fixture(params=["sqlite", "postgresql"])
def history_url(request, tool, tmp_path):
    """An empty database of each kind, which the tool is set to use."""
    with new_database(request.param, tmp_path) as url:
        tool.set("history.url", url)
        yield url


@pytest.fixture(scope="session")
def reference():
    """The folder of vendor specifications and recordings, which the project does not ship."""
    if _REFERENCE is None:
        pytest.skip("REFERENCE_DIR is not set")
    return _REFERENCE


@pytest.fixture
def k8s(tmp_path):
    return ManifestCopy(tmp_path / "k8s")
