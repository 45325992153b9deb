"""Reads both services, writes the generated config to a new file, and says what to do next."""

import os
import shlex
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import yaml

from integration.collibra.client import CollibraClient
from integration.commands.init.draft import draft_config
from integration.commands.init.lines import choices, file_text
from integration.commands.init.tenant import read_tenant
from integration.commands.verdict.command import assess
from integration.commands.verdict.steps import format_admin_list
from integration.config import Purpose, load_config
from integration.config.json_schema import SCHEMA_FILE, schema_text
from integration.config.schema import Config
from integration.errors import ConfigError
from integration.model import Dataset
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.util.concurrency import CancelToken
from integration.util.files import create_atomically


@dataclass(frozen=True, slots=True)
class Written:
    message: str
    # Whether a sync can run on the config as it is.
    usable: bool


def write_config(config: Config, given: str | None, cancel: CancelToken) -> Written:
    path = _free_path(given)
    with closing(CollibraClient(config, cancel)) as client:
        lines = draft_config(config, read_tenant(client), _soda_datasets(config, cancel))
        text = file_text(lines)
        _, verdict = assess(client, load_config(yaml.safe_load(text), Purpose.INIT))
    try:
        create_atomically(path, text.encode())
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None
    required = [line.blocks_sync for line in lines if line.blocks_sync]
    if required:
        step = f"A sync cannot run with this file, because nothing was found for {', '.join(required)}."
    else:
        option = f"--config {shlex.quote(str(path))}"
        step = (
            f"Next, test both services with: {option} --test-soda --test-collibra\n"
            f"Then try a write with --test-write, and preview a sync with: {option} --dry-run"
        )
    wrote = f"Wrote {path}. It holds no secret.\n{_write_schema(path.with_name(SCHEMA_FILE))}"
    paragraphs = [wrote, choices(lines), format_admin_list(verdict.admin_steps), step]
    return Written(message="\n\n".join(filter(None, paragraphs)), usable=not required)


def _write_schema(path: Path) -> str:
    """Only editors read this file, so a failure to write it is not an error."""
    try:
        create_atomically(path, schema_text().encode())
    except FileExistsError:
        return f"Kept {path}, the config's schema for editors. --print-schema prints the current one."
    except OSError as error:
        return f"Cannot write {path}, the config's schema for editors: {error.strerror}."
    return f"Wrote {path}, the config's schema for editors."


def _free_path(given: str | None) -> Path:
    if named := given or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip():
        if os.path.lexists(named):
            raise ConfigError(f"{named} exists, and --init overwrites no file. Name another with --config.")
        return Path(named)
    paths = (Path("config.yaml" if number == 1 else f"config-{number}.yaml") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _soda_datasets(config: Config, cancel: CancelToken) -> list[Dataset] | None:
    """None unless the environment says where Soda is: a key must not go to a region that we only guess."""
    soda = config.soda
    if not (soda.base_url and soda.api_key_id.get_secret_value() and soda.api_key_secret.get_secret_value()):
        return None
    with closing(SodaClient(config, cancel)) as client:
        return CloudSource(client).datasets()
