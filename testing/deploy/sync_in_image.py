"""Runs inside the image, in its working directory: starts the sandbox on loopback and syncs it twice."""

import os
import subprocess
import sys
from pathlib import Path

from integration.sandbox import Sandbox, ids, shop

CONFIG = Path("/tmp/sandbox-config.yaml")


def sync() -> None:
    subprocess.run([sys.executable, "main.py", "--config", CONFIG], check=True, stdout=subprocess.DEVNULL)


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
        sync()
        assets = sandbox.collibra.assets_of(ids.METRIC)
        if not assets:
            sys.exit("The sync created no check asset.")
        sandbox.clear_log()
        sync()
        if sandbox.writes():
            sys.exit("The second sync wrote again.")
    print(f"OK: user {os.getuid()} synced {len(assets)} checks into the sandbox, and a second run wrote nothing.")


if __name__ == "__main__":
    main()
