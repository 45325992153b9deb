import os
import subprocess
import sys
from pathlib import Path

import pytest

from testing import replay_dockerfile
from testing.deploy import literal_secrets
from testing.deploy.image import build
from tests.support import BANNER, ROOT

DOCKERFILE = """\
FROM python:3.11-slim AS build
COPY main.py /app/
RUN python -m compileall -q /app \\
    && chmod -R a+rX /app
FROM python:3.11-slim
COPY --from=build /app /app
WORKDIR /app
USER 10001
ENTRYPOINT ["python", "main.py"]
"""
PROGRAM = f"""\
import os
open(os.environ["TMPDIR"] + "/demo-report.html", "w")
print("{BANNER}")
"""
DEMO = f'*--demo) echo "{BANNER} /tmp/demo-report.html";;'


def test_the_image_holds_the_program_and_nothing_that_lies_about(tmp_path):
    context = tmp_path / "checkout"
    shipped = ["config.yaml", "constants.py", "integration/cli.py", "main.py"]
    stray = [".env", "config-2.yaml", "integration/.env", "integration/soda/__pycache__/a.pyc", "k8s/secret.yaml"]
    for name in (*shipped, *stray, "requirements.txt", "testing/deploy/literal_secrets.py"):
        (context / name).parent.mkdir(parents=True, exist_ok=True)
        (context / name).touch()
    for name in ("Dockerfile", ".dockerignore"):
        (context / name).write_bytes((ROOT / name).read_bytes())

    image = build(context, tmp_path, Path(sys.executable), run_steps=False)

    files = sorted(each.relative_to(image.root).as_posix() for each in image.root.rglob("*") if each.is_file())
    assert files == [f"app/{name}" for name in shipped]
    assert (image.workdir, image.entrypoint, image.cmd) == ("/app", ["python", "main.py"], [])


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("collibra: {password: hunter2}", "collibra.password"),
        ("Soda: {API_KEY_SECRET: 'hunter2${X}'}", "soda.api_key_secret"),
        ("failed_rows: {token: hunter2}", "failed_rows.token"),
        ("collibra: {password: hunter2", "not valid YAML"),
    ],
)
def test_a_secret_in_the_config_stops_the_build_unseen(tmp_path, text, key):
    (tmp_path / "config.yaml").write_text(text)
    complaint = literal_secrets.main(tmp_path / "config.yaml")
    assert key in complaint
    assert "hunter2" not in complaint


def test_the_shipped_config_holds_no_secret():
    assert literal_secrets.main(ROOT / "config.yaml") is None


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("", "", ""),
        ("USER 10001", "", "USER is root"),
        ("a+rX", "o-r", "could not read /app"),
        ("COPY main.py", "COPY ignored.py", "missing or in .dockerignore"),
        ("--from=build /app", "--from=build /opt", "no folder of that stage"),
        ("compileall", "absent", "No module named absent"),
        ("WORKDIR /app", "VOLUME /app", "cannot follow"),
        ("RUN python", "RUN true", "runs only python, pip, chmod"),
        ("import os", "import os, yaml", "No module named 'yaml'"),
        ('os.environ["TMPDIR"]', '"."', "Permission denied"),
        ("/demo-report", "/other", "wrote no page"),
    ],
)
def test_the_replay_fails_on_what_would_break_an_image(tmp_path, capsys, old, new, fault):
    files = {"Dockerfile": DOCKERFILE, "main.py": PROGRAM, "ignored.py": "", ".dockerignore": "ignored.*"}
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace(old, new))
    assert replay_dockerfile.main([str(tmp_path)]) == (1 if fault else 0)
    assert fault in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cases", "fault"),
    [
        (f"*-u) echo 10001;; {DEMO}", ""),
        ("info) exit 1;;", "No Docker engine"),
        ("build*) exit 1;;", "does not build"),
        (f"*-u) echo 0;; {DEMO}", "runs as root"),
        ("*-u) echo 10001;; *--demo) exit 1;;", "The demo failed"),
        ("*-u) echo 10001;;", "reported no success"),
    ],
)
def test_the_docker_script_with_a_stand_in_for_docker(program, tmp_path, cases, fault):
    path = f"{program('docker', f'case $* in {cases} esac')}{os.pathsep}{os.defpath}"
    ran = subprocess.run([ROOT / "testing/test_docker_local.sh"], env={"PATH": path}, capture_output=True, text=True)
    assert (ran.returncode, "OK:" in ran.stdout) == ((1, False) if fault else (0, True))
    assert fault in ran.stderr
    runs = [call for call in (tmp_path / "calls").read_text().splitlines() if call.startswith("run")]
    assert all("--read-only" in call for call in runs)
