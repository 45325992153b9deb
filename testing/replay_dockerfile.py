"""Without Docker: follows the Dockerfile's steps in a clean folder, and runs the demo through its entry point.

It needs the package index, as a build does. It does not check the base image or Docker's own reading of the file.
"""

import argparse
import os
import platform
import shutil
import stat
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from testing.deploy import BANNER, ROOT, CheckFailed
from testing.deploy.image import Stage, build


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("context", nargs="?", type=Path, default=ROOT, help="default: this checkout")
    context = parser.parse_args(arguments).context.resolve()
    try:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # An empty Python, so that no package of this machine can make up for one that the image lacks.
            venv.create(folder / "base", symlinks=True)
            image = build(context, folder, folder / "base/bin/python")
            _check_user(image)
            _run_demo(image)
    except (CheckFailed, OSError) as error:
        print(f"FAILED: {error}", file=sys.stderr)
        return 1
    print(f"OK: the steps work and the demo runs read-only, with Python {platform.python_version()} for {image.base}.")
    return 0


def _check_user(image: Stage) -> None:
    user = image.user.partition(":")[0]
    if not user.isdecimal() or int(user) == 0:
        raise CheckFailed(f"Dockerfile: USER is {user}. Kubernetes needs a number other than 0.")
    for path in image.path(".").rglob("*"):
        if not path.stat().st_mode & stat.S_IROTH:
            raise CheckFailed(f"Dockerfile: USER {user} could not read /{path.relative_to(image.root)}.")


def _run_demo(image: Stage) -> None:
    if not image.entrypoint:
        raise CheckFailed("Dockerfile: the last stage has no ENTRYPOINT.")
    subprocess.run(["chmod", "-R", "a-w", image.root], check=True)
    image.path("/tmp").chmod(0o700)
    # File modes bind root only once it gives up this capability.
    bound = [shutil.which("setpriv") or "setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*(bound if os.geteuid() == 0 else ()), *map(image.rerooted, image.entrypoint), "--demo"]
    ran = subprocess.run(command, cwd=image.path("."), env=image.environment, capture_output=True, encoding="utf-8")
    if ran.returncode or BANNER not in ran.stdout:
        raise CheckFailed(f"The demo ended with exit code {ran.returncode}:\n{ran.stdout}{ran.stderr}")
    if not image.path("/tmp/demo-report.html").exists():
        raise CheckFailed(f"The demo wrote no page to /tmp:\n{ran.stderr}")


if __name__ == "__main__":
    sys.exit(main())
