import os
import shutil
import subprocess

import pytest

from tests.support import BANNER, ROOT

DEMO = f'*--demo) echo "{BANNER} /tmp/demo-report.html";;'


@pytest.mark.skipif(not shutil.which("buildah") or os.geteuid() != 0, reason="needs buildah and root")
def test_private_files_do_not_reach_the_build(tmp_path):
    context, copied = tmp_path / "checkout", tmp_path / "copied"
    shipped = ["config.yaml", "constants.py", "integration/api.py", "main.py"]
    private = [".env", "config-2.yaml", "integration/.env", "integration/soda/__pycache__/a.pyc", "k8s/secret.yaml"]
    for name in (*shipped, *private):
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        (context / name).touch()
    shutil.copy(ROOT / ".dockerignore", context)
    (context / "Dockerfile").write_text("FROM scratch\nCOPY . /\n")
    store = ["--storage-driver=vfs", f"--root={tmp_path}/graph", f"--runroot={tmp_path}/run"]

    subprocess.run(["buildah", *store, "build", "--isolation=chroot", f"--output={copied}", context], check=True)

    assert sorted(each.relative_to(copied).as_posix() for each in copied.rglob("*") if each.is_file()) == shipped


def run_script(program, **tools):
    """Runs the script with mocks of all three tools. Each value holds the branches of a shell `case`."""
    for name in ("docker", "podman", "buildah"):
        folder = program(name, f"case $* in {tools.get(name, 'info) exit 1;;')} esac")
    environment = {"PATH": f"{folder}{os.pathsep}{os.defpath}"}
    return subprocess.run([ROOT / "testing/test_docker_local.sh"], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("tool", ["docker", "podman"])
def test_the_script_uses_the_tool_that_works_and_restricts_its_containers(program, tmp_path, tool):
    ran = run_script(program, **{tool: DEMO})
    assert ran.returncode == 0
    assert f"OK: {tool} built" in ran.stdout
    runs = [call for call in (tmp_path / "calls").read_text().splitlines() if call.startswith("run")]
    assert len(runs) == 3
    assert all("--read-only" in call and "--network none" in call for call in runs)


@pytest.mark.parametrize(
    ("cases", "error"),
    [
        ("info) exit 1;;", "No container tool works"),
        ("build*) exit 1;;", "does not build"),
        ("*--demo) exit 1;;", "The demo failed"),
        ("", "reported no success"),
        (f"{DEMO} run*) exit 1;;", "The sync failed"),
        (f"{DEMO} *notify.sending) exit 1;;", "lacks the extra"),
    ],
)
def test_the_script_fails_when_a_step_does(program, cases, error):
    ran = run_script(program, buildah=cases)
    assert ran.returncode == 1
    assert error in ran.stderr
