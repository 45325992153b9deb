"""Tests against the real Soda and Dagster packages, each run in an environment that has them."""

import os
import tempfile
from pathlib import Path

import pytest

from integration.sandbox import Sandbox
from tests.support import Tool

# Soda Core 3 reads its telemetry setting on import, so this cannot wait for a fixture.
_home = tempfile.TemporaryDirectory(prefix="ecosystem-home-")
Path(_home.name, ".soda").mkdir()
Path(_home.name, ".soda", "config.yml").write_text("send_anonymous_usage_stats: false\n")
Path(_home.name, "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
for _name in [name for name in os.environ if name.startswith(("SODA_", "COLLIBRA_", "FAILED_ROWS_"))]:
    del os.environ[_name]
os.environ.update(
    HOME=_home.name,
    USERPROFILE=_home.name,
    DAGSTER_HOME=_home.name,
    DAGSTER_DISABLE_TELEMETRY="1",
    SODA_CORE_TELEMETRY_ENABLED="false",
    no_proxy="127.0.0.1,localhost",
)


def pytest_unconfigure():
    _home.cleanup()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def sandbox():
    with Sandbox() as running:
        yield running


@pytest.fixture
def collibra(sandbox):
    return sandbox.collibra


@pytest.fixture
def tool(sandbox, tmp_path):
    """Its config has no Soda Cloud settings."""
    tool = Tool(sandbox, tmp_path)
    del tool.config["soda"]
    return tool
