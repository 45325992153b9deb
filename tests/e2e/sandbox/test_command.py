"""`python -m integration.sandbox`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from integration.api import run_sync
from tests.support import ROOT, finish


def start(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "integration.sandbox", *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, "PYTHONPATH": str(ROOT)},
    )


def test_it_serves_a_recording_and_writes_a_config_for_it(soda):
    check = soda.add_check(soda.add_dataset("orders"), "Has rows")
    Path("recording.json").write_text(json.dumps({"datasets": list(soda.datasets.values()), "checks": [check]}))
    process = start("--recording", "recording.json")
    try:
        assert "1 checks" in process.stdout.readline()
        counts = run_sync("sandbox-config.yaml").counts
    finally:
        process.terminate()

    assert (counts["checks_created"], counts["table_relations_created"]) == (1, 1)
    assert finish(process).code == 0


def test_it_overwrites_nobodys_config():
    Path("mine.yaml").write_text("mine: true")

    ran = finish(start("--config", "mine.yaml"))

    assert (ran.code, Path("mine.yaml").read_text()) == (2, "mine: true")
