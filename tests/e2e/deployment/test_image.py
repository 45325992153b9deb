import os
import subprocess

import pytest

from testing import replay_dockerfile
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


@pytest.mark.parametrize(
    ("old", "new", "error"),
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
def test_the_replay_fails_on_what_would_break_an_image(tmp_path, capsys, old, new, error):
    files = {"Dockerfile": DOCKERFILE, "main.py": PROGRAM, "ignored.py": "", ".dockerignore": "ignored.*"}
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace(old, new))
    assert replay_dockerfile.main([str(tmp_path)]) == (1 if error else 0)
    assert error in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cases", "error"),
    [
        (f"*-u) echo 10001;; {DEMO}", ""),
        ("info) exit 1;;", "No Docker engine"),
        ("build*) exit 1;;", "does not build"),
        (f"*-u) echo 0;; {DEMO}", "runs as root"),
        ("*-u) echo 10001;; *--demo) exit 1;;", "The demo failed"),
        ("*-u) echo 10001;;", "reported no success"),
    ],
)
def test_the_docker_script_with_a_fake_docker(program, tmp_path, cases, error):
    path = f"{program('docker', f'case $* in {cases} esac')}{os.pathsep}{os.defpath}"
    ran = subprocess.run([ROOT / "testing/test_docker_local.sh"], env={"PATH": path}, capture_output=True, text=True)
    assert (ran.returncode, "OK:" in ran.stdout) == ((1, False) if error else (0, True))
    assert error in ran.stderr
    runs = [call for call in (tmp_path / "calls").read_text().splitlines() if call.startswith("run")]
    assert all("--read-only" in call for call in runs)
