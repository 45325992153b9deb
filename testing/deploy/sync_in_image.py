"""Runs inside the image, in its working directory: syncs a sandbox on loopback twice, and checks the history."""

import json
import os
import subprocess
import sys
from pathlib import Path

from integration.sandbox import Sandbox, ids, shop

CONFIG = Path("/tmp/sandbox-config.yaml")
REPORT = Path("/tmp/report.json")
# The manifests mount their volume on this file's folder.
HISTORY = Path("/var/lib/soda-collibra-sync/history.db")


def run(*flags: str) -> dict:
    """Returns the JSON report."""
    command = [sys.executable, "main.py", "--config", CONFIG, "--report-json", REPORT, *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return json.loads(REPORT.read_bytes())


def check_history() -> None:
    if not HISTORY.exists() or not run("--history", "1d")["counts"]["failing_at_end"]:
        sys.exit(f"The syncs recorded no failing check in {HISTORY}.")
    # The image's user cannot write to /app, which stands in for a read-only root filesystem without a volume.
    os.environ["XDG_STATE_HOME"] = "/app"
    if sum("history" in warning["message"] for warning in run()["warnings"]) != 1:
        sys.exit("A sync that cannot write its history must give one warning about it.")


def main() -> None:
    if os.getuid() == 0:
        sys.exit("The image runs as root.")
    if os.access(".", os.W_OK):
        sys.exit("The image's user can modify the program.")
    # Docker passes the client's proxy settings to every container.
    os.environ["no_proxy"] = "127.0.0.1"
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        sandbox.write_config(CONFIG, sandbox.config())
        run()
        assets = sandbox.collibra.assets_of(ids.METRIC)
        if not assets:
            sys.exit("The sync created no check asset.")
        sandbox.clear_log()
        run()
        if sandbox.writes():
            sys.exit("The second sync wrote again.")
        check_history()
    print(f"OK: user {os.getuid()} synced {len(assets)} checks into the sandbox, and a second run wrote nothing.")


if __name__ == "__main__":
    main()
