"""Runs the CronJob's command, with its environment and mounted files, as a process against the sandbox."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from integration.collibra.config_resolution import domain_keys
from integration.config import Config, load_config
from integration.config.loading import OVERRIDES
from integration.errors import ConfigError
from integration.sandbox import Sandbox, ids, shop
from testing.deploy import BANNER, ROOT, CheckFailed
from testing.deploy.image import Stage, build
from testing.deploy.launch import config_document, config_path, flags_of, take
from testing.deploy.manifests import Pod


def rehearse(pod: Pod, folder: Path) -> int:
    """Syncs twice, and returns how many checks then stand in the sandbox's catalog."""
    image = build(ROOT, folder, Path(sys.executable), run_steps=False)
    _mount(pod, image)
    command = _command(pod, image)
    with Sandbox() as sandbox:
        shop.stock(sandbox)
        environment = _environment(pod, image, sandbox)
        _furnish(sandbox, _sandboxed_config(image.path(config_path(pod)), environment))
        _run(command, image, environment)
        if not (assets := [*sandbox.collibra.assets_of(ids.METRIC), *sandbox.collibra.assets_of(ids.RULE)]):
            raise CheckFailed("The CronJob's command made no check asset.")
        sandbox.clear_log()
        _run(command, image, environment)
        if sandbox.writes():
            raise CheckFailed("A second run of the CronJob's command wrote again.")
        return len(assets)


def _mount(pod: Pod, image: Stage) -> None:
    files, document = dict(pod.files), config_document(pod, [])
    if any(
        [
            take(document, "http", "ca_bundle"),
            *(take(document, each, "location") for each in ("rejects", "failed_rows")),
        ]
    ):
        files[config_path(pod)] = yaml.safe_dump(document)
    for path, text in files.items():
        image.path(path).parent.mkdir(parents=True, exist_ok=True)
        image.path(path).write_text(text, encoding="utf-8")
    for mount in pod.mounts:
        if mount["mountPath"] not in files:
            image.path(mount["mountPath"]).mkdir(parents=True, exist_ok=True)


def _command(pod: Pod, image: Stage) -> list[str]:
    args = pod.args or image.cmd
    if flags_of(pod).metrics_pushgateway:
        # A rehearsal must not reach the real Pushgateway, and quiet its alert.
        pairs = zip(["", *args], args, strict=False)
        args = [word for before, word in pairs if "--metrics-pushgateway" not in (before, word.partition("=")[0])]
    return [image.rerooted(word) for word in (*image.entrypoint, *args)]


def _environment(pod: Pod, image: Stage, sandbox: Sandbox) -> dict[str, str]:
    """The pod's variables, with the sandbox's credentials under the names that the pod has, and always its URLs."""
    soda, collibra = sandbox.soda, sandbox.collibra
    credentials = {
        "soda.api_key_id": soda.api_key_id,
        "soda.api_key_secret": soda.api_key_secret,
        "collibra.username": collibra.username,
        "collibra.password": collibra.password,
        "collibra.client_id": collibra.client_id,
        "collibra.client_secret": collibra.client_secret,
        "collibra.token": collibra.jwt,
    }
    by_name = {name: value for key, value in credentials.items() for name in OVERRIDES[key]}
    own = {name: by_name.get(name, image.rerooted(value)) for name, value in pod.environment.items()}
    urls = {"SODA_BASE_URL": sandbox.soda_url, "COLLIBRA_BASE_URL": sandbox.collibra_url}
    return image.environment | own | urls | {"no_proxy": "127.0.0.1"}


def _sandboxed_config(path: Path, environment: dict[str, str]) -> Config:
    try:
        config = load_config(path, environment=environment)
    except ConfigError as error:
        raise CheckFailed(str(error)) from None
    for name, url in (("SODA_BASE_URL", config.soda.base_url), ("COLLIBRA_BASE_URL", config.collibra.base_url)):
        if url != environment[name] or urlsplit(url).hostname != "127.0.0.1":
            raise CheckFailed(f"Not run: the config does not let {name} point it at the sandbox on loopback.")
    if config.rejects.location or config.failed_rows.location:
        raise CheckFailed("Not run: it could reach rejects.location or failed_rows.location. Spell them in lower case.")
    return config


def _furnish(sandbox: Sandbox, config: Config) -> None:
    """Domain ids are each tenant's own, so the sandbox gets those that the config names."""
    for key, domain_id in domain_keys(config).items():
        if domain_id not in sandbox.collibra.domains:
            sandbox.collibra.add_domain(key, id=domain_id)


def _run(command: list[str], image: Stage, environment: dict[str, str]) -> None:
    ran = subprocess.run(command, cwd=image.path("."), env=environment, capture_output=True, encoding="utf-8")
    if ran.returncode or BANNER not in ran.stdout:
        raise CheckFailed(f"The CronJob's command ended with exit code {ran.returncode}:\n{ran.stdout}{ran.stderr}")
