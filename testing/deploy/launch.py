"""How the product would read the pod's flags and config."""

import argparse
import io
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from integration.cli.arguments import parse
from integration.config.yaml_file import read_yaml
from integration.errors import ConfigError
from testing.deploy import CheckFailed
from testing.deploy.manifests import Json, Pod, absolute


def flags_of(pod: Pod) -> argparse.Namespace:
    complaint = io.StringIO()
    try:
        with redirect_stderr(complaint), redirect_stdout(io.StringIO()):
            return parse(pod.args)
    except SystemExit:
        raise CheckFailed(f"args: {complaint.getvalue().partition('error: ')[2].strip() or 'no sync'}") from None


def config_path(pod: Pod) -> str:
    return absolute(flags_of(pod).config or pod.environment.get("SODA_COLLIBRA_CONFIG") or "config.yaml")


def config_document(pod: Pod, warnings: list[str]) -> Json:
    path = config_path(pod)
    if path not in pod.files:
        raise CheckFailed(f"No config is mounted at {path}.")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "config.yaml")
        copy.write_text(pod.files[path], encoding="utf-8")
        try:
            return read_yaml(copy, warnings)
        except ConfigError as error:
            raise CheckFailed(str(error).replace(str(copy), path)) from None


def take(document: Json, section: str, key: str) -> str:
    """Remove a setting that names a place in the pod, which this machine does not have, and return it."""
    settings = document.get(section)
    return str(settings.pop(key, None) or "") if isinstance(settings, dict) else ""
