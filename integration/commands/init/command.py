"""Reads both services, and writes a new config or says what an existing one lacks."""

import os
import shlex
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from integration.collibra.client import CollibraClient
from integration.commands.init.draft import additions, config_with_draft, draft_config, file_text
from integration.commands.init.settings import Setting, yaml_lines
from integration.commands.init.tenant import read_tenant
from integration.commands.verdict.command import assess
from integration.commands.verdict.steps import format_admin_list
from integration.config.json_schema import SCHEMA_FILE, schema_text
from integration.config.loading import DEFAULT_CONFIG, check_config, named_config
from integration.config.schema import Config
from integration.errors import ConfigError
from integration.model import Dataset
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.util.concurrency import CancelToken
from integration.util.files import create_atomically
from integration.util.text import printable


@dataclass(frozen=True, slots=True)
class Written:
    message: str
    # Whether a sync can run on the config as it is.
    usable: bool


def run_init(config: Config, path: Path, is_existing: bool, cancel: CancelToken) -> Written:
    """Unless the file exists, `config` has only what the environment sets."""
    with closing(CollibraClient(config, cancel)) as client:
        tenant = read_tenant(client, config if is_existing else None)
        draft = draft_config(config, tenant, _soda_datasets(config, cancel))
        drafted = config_with_draft(config, is_existing, tenant)
        resolved, verdict = assess(client, drafted)
    if is_existing:
        paragraphs = [_comparison(path, additions(draft, config, tenant.model), bool(resolved.errors))]
    else:
        choices = (f"  - {printable(each)}" for each in dict.fromkeys(draft) if isinstance(each, str))
        paragraphs = [_write(path, file_text(draft, tenant.model)), "\n".join(["Choices to check:", *choices])]
    step = f"Next, preview a sync with: --config {shlex.quote(str(path))} --dry-run"
    required = (each for each in draft if isinstance(each, Setting) and each.is_required)
    missing = [each.key[-1] for each in required if ".".join(each.key) not in resolved.found and not each.id]
    invalid = list(resolved.errors) if is_existing else []
    if missing:
        step = f"A sync cannot run with this file, because nothing was found for {', '.join(missing)}."
    elif invalid:
        step = f"These settings need your own correction, and --test-collibra says why: {printable(', '.join(invalid))}"
    message = "\n\n".join([*paragraphs, format_admin_list(verdict.admin_steps), step])
    return Written(message, usable=not (missing or invalid))


def config_to_init(given: str | None) -> tuple[Path, bool]:
    """The file, and whether it exists. Unless it is named, one that is no usable config is passed over."""
    if named := named_config(given):
        return Path(named), os.path.lexists(named)
    with suppress(ConfigError):
        check_config(DEFAULT_CONFIG)
        return Path(DEFAULT_CONFIG), True
    paths = (Path(DEFAULT_CONFIG if number == 1 else f"config-{number}.yaml") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path)), False


def _comparison(path: Path, lacking: list[Setting], has_errors: bool) -> str:
    if not lacking and has_errors:
        return f"{path} is unchanged."
    if not lacking:
        return f"{path} already uses everything that was found. It is unchanged."
    return "\n".join([f"{path} is unchanged. Add or change these lines in it:", *yaml_lines(lacking)])


def _write(path: Path, text: str) -> str:
    try:
        create_atomically(path, text.encode())
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None
    return f"Wrote {path}. It holds no secret.\n{_write_schema(path.with_name(SCHEMA_FILE))}"


def _write_schema(path: Path) -> str:
    """Only editors read this file, so a failure to write it is not an error."""
    try:
        create_atomically(path, schema_text().encode())
    except FileExistsError:
        return f"Kept {path}, the config's schema for editors. --print-schema prints the current one."
    except OSError as error:
        return f"Cannot write {path}, the config's schema for editors: {error.strerror}."
    return f"Wrote {path}, the config's schema for editors."


def _soda_datasets(config: Config, cancel: CancelToken) -> list[Dataset]:
    """There are none unless the config says where Soda is: a key must not go to a region that we only guess."""
    soda = config.soda
    if not (soda.base_url and soda.api_key_id.get_secret_value() and soda.api_key_secret.get_secret_value()):
        return []
    with closing(SodaClient(config, cancel)) as client:
        return CloudSource(client).datasets()
