"""Runs the tool against a sandbox through its public surfaces."""

import io
import logging
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from integration.api import run_sync
from integration.cli import main
from integration.sandbox import ids

ROOT = Path(__file__).parent.parent
CUSTOM_MAPPING = "soda.attributes.custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"
BANNER = "INTEGRATION COMPLETED SUCCESSFULLY"


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


def command(*arguments, constants=None):
    """The command, in this process, so that it runs on the fake time."""
    out, err, root = io.StringIO(), io.StringIO(), logging.getLogger()
    handlers, root.handlers = root.handlers, []
    try:
        with redirect_stdout(out), redirect_stderr(err):
            code = main([str(each) for each in arguments], constants)
    except SystemExit as stop:
        code = stop.code
    finally:
        root.handlers = handlers
    return Ran(code, out.getvalue(), err.getvalue())


def start_process(*arguments, env=None):
    return subprocess.Popen(
        [sys.executable, ROOT / "main.py", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
    )


def finish(process):
    out, err = process.communicate(timeout=120)
    return Ran(process.returncode, out, err)


def warnings_of(result):
    return "\n".join("\n".join([each["message"], *each["cases"]]) for each in result.to_dict()["warnings"])


class Tool:
    """Each way of running clears the sandbox's request log first."""

    def __init__(self, sandbox, folder):
        self.sandbox = sandbox
        self.config = sandbox.config()
        self._path = folder / "sandbox-config.yaml"

    def set(self, key, value):
        *sections, name = key.split(".")
        place = self.config
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value

    def config_file(self):
        return self.sandbox.write_config(self._path, self.config)

    def sync(self, **options):
        self.sandbox.clear_log()
        return run_sync(self.config, **options)

    def command(self, *arguments, constants=None):
        self.sandbox.clear_log()
        return command("--config", self.config_file(), *arguments, constants=constants)

    def start(self, *arguments, env=None):
        self.sandbox.clear_log()
        return start_process("--config", self.config_file(), *arguments, env=env)

    def process(self, *arguments, env=None):
        """`python main.py` as a real process, on real time."""
        return finish(self.start(*arguments, env=env))

    def assets(self):
        return self.sandbox.collibra.assets_of(ids.METRIC)

    def asset(self, display_name):
        (found,) = [asset for asset in self.assets() if asset.display_name == display_name]
        return found

    def values(self, display_name, type_id):
        return self.sandbox.collibra.values(self.asset(display_name).id, type_id)

    def related(self, display_name, type_id=ids.COMPLIES_TO):
        return self.sandbox.collibra.related(self.asset(display_name).id, type_id)

    def assert_in_sync(self):
        """Another run succeeds and writes nothing."""
        result = self.sync()
        assert result.ok, str(result)
        assert [(each.method, each.path, each.body) for each in self.sandbox.writes()] == []


class ManifestCopy:
    """A copy of k8s/ that a test may edit."""

    def __init__(self, folder):
        self.folder = shutil.copytree(ROOT / "k8s", folder)

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
