import sys
from pathlib import Path

import pytest

from testing.deploy import literal_secrets
from testing.deploy.image import build
from tests.support import ROOT


def test_the_image_holds_the_program_and_no_stray_file(tmp_path):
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
    error = literal_secrets.main(tmp_path / "config.yaml")
    assert key in error
    assert "hunter2" not in error


def test_the_shipped_config_holds_no_secret():
    assert literal_secrets.main(ROOT / "config.yaml") is None
