"""`python -m integration.sandbox`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import requests
import yaml

from integration.api import run_sync
from integration.sandbox import ids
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


def test_it_serves_a_metamodel_with_validation(reference):
    process = start("--metamodel", str(reference / "recorded" / "collibra-metamodel.json"), "--validate-assignments")
    try:
        assert "checks" in process.stdout.readline()
        config = yaml.safe_load(Path("sandbox-config.yaml").read_text())["collibra"]
        url, auth = config["base_url"] + "/rest/2.0", (config["username"], config["password"])
        rule = {"name": "Rule", "typeId": ids.RULE, "domainId": ids.DEFAULT_DOMAIN}
        [created] = requests.post(url + "/assets/bulk", json=[rule], auth=auth, timeout=10).json()
        value = {"assetId": created["id"], "typeId": ids.PASSING_FRACTION, "value": 100}
        reply = requests.post(url + "/attributes/bulk", json=[value], auth=auth, timeout=10)
    finally:
        process.terminate()
        finish(process)

    assert "not assigned" in reply.json()["userMessage"]
    assert ids.LAST_RUN_DATE not in config["attribute_types"].values()


def test_a_file_that_is_not_a_metamodel_is_an_error():
    Path("other.json").write_text("[]")

    assert finish(start("--metamodel", "other.json")).code == 2
