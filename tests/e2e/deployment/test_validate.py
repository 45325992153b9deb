import re
import subprocess
import sys

from testing.deploy.manifests import BASE
from tests.support import ROOT


def test_the_script_passes_on_the_shipped_manifests_from_any_folder():
    ran = subprocess.run([sys.executable, ROOT / "testing/validate_k8s.py"], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_the_alerts_name_metrics_that_a_run_writes(tool, tmp_path):
    assert tool.command("--metrics-file", "run.prom").code == 0
    written = {line.split()[0] for line in (tmp_path / "run.prom").read_text().splitlines()}
    named = set(re.findall(r"soda_collibra_\w+\{.*?}", (BASE / "examples/alerts.yaml").read_text()))
    assert named
    assert named <= written
