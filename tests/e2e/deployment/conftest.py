import shutil

import pytest

from tests.support import ROOT


class Copy:
    """A copy of k8s/ to break."""

    def __init__(self, folder):
        self.folder = shutil.copytree(ROOT / "k8s", folder)

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")


@pytest.fixture
def k8s(tmp_path):
    return Copy(tmp_path / "k8s")


@pytest.fixture
def program(tmp_path):
    """Puts a shell script in tmp_path/bin. It logs its calls to tmp_path/calls."""

    def install(name, script):
        path = tmp_path / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\necho "$*" >> "{tmp_path}/calls"\n{script}\n')
        path.chmod(0o755)
        return path.parent

    return install
