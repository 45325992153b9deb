import pytest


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
