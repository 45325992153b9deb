"""`python -m integration.sandbox`: keeps both simulators running, and writes a config for them."""

import argparse
import shlex
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from integration.sandbox import settings, shop
from integration.sandbox.services import Sandbox
from integration.sandbox.web import Json, Refusal


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A long-running sandbox does not log request bodies, since nothing reads them.
    sandbox = Sandbox(rate_limits=not options.no_rate_limits, log_bodies=False)
    with suppress(KeyboardInterrupt), sandbox, tempfile.TemporaryDirectory() as folder:
        try:
            _prepare(sandbox, options, folder)
        except (ValueError, OSError, Refusal) as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        print(_stock_greeting(sandbox, folder) if options.stock else _greeting(sandbox, options.config), flush=True)
        while True:
            time.sleep(3600)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m integration.sandbox", description="Run simulators of Soda Cloud and Collibra on loopback."
    )
    parser.add_argument(
        "--recording",
        type=Path,
        metavar="FILE",
        help='serve this instead of the demo shop: a JSON object with the lists "datasets" and "checks"',
    )
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        default=Path("sandbox-config.yaml"),
        help="where to write the config (default: %(default)s)",
    )
    parser.add_argument(
        "--metamodel",
        type=Path,
        metavar="FILE",
        help='serve these Collibra types and assignments: a JSON object with the list "assetTypes"',
    )
    parser.add_argument(
        "--validate-assignments",
        action="store_true",
        help="make Collibra refuse attributes and relations whose types are not assigned",
    )
    parser.add_argument(
        "--stock",
        action="store_true",
        help="start before any set-up in Collibra, and print variables instead of a config",
    )
    parser.add_argument("--no-rate-limits", action="store_true", help="switch off Soda's rate limits")
    return parser


def _prepare(sandbox: Sandbox, options: argparse.Namespace, folder: str) -> None:
    recording, config_path = options.recording, options.config
    if not options.stock and not settings.may_overwrite(config_path):
        raise ValueError(f"{config_path} exists and the sandbox did not write it. Name another file with --config.")
    if recording:
        sandbox.soda.load(recording)
        sandbox.collibra.catalog_tables(sandbox.soda)
    else:
        shop.stock(sandbox)
        shop.add_governance(sandbox)
    config = sandbox.config() if recording else shop.demo_config(sandbox)
    if options.stock:
        sandbox.collibra.reset_to_stock()
    if options.metamodel:
        sandbox.collibra.load_metamodel(options.metamodel)
        config = _without_missing_attribute_types(sandbox, sandbox.rule_config())
    sandbox.collibra.enforce_assignments = options.validate_assignments
    if options.stock:
        return
    # The sandbox keeps nothing, so its history starts empty too, and is never the user's own.
    sandbox.write_config(config_path, config | {"history": {"url": f"sqlite:///{Path(folder, 'history.db')}"}})


def _without_missing_attribute_types(sandbox: Sandbox, config: Json) -> Json:
    configured = config["collibra"]["attribute_types"]
    config["collibra"]["attribute_types"] = {
        key: type_id for key, type_id in configured.items() if type_id in sandbox.collibra.attribute_types
    }
    return config


def _stock_greeting(sandbox: Sandbox, folder: str) -> str:
    soda, collibra = sandbox.soda, sandbox.collibra
    return (
        "Follow the README in another terminal, with these variables:\n\n"
        f"export COLLIBRA_BASE_URL={sandbox.collibra_url} COLLIBRA_USERNAME={collibra.username}"
        f" COLLIBRA_PASSWORD={collibra.password} \\\n"
        f"  SODA_BASE_URL={sandbox.soda_url} SODA_API_KEY_ID={soda.api_key_id}"
        f" SODA_API_KEY_SECRET={soda.api_key_secret} \\\n"
        f"  SODA_COLLIBRA_HISTORY_URL={shlex.quote(f'sqlite:///{folder}/history.db')}\n\n"
        f"The admin is {collibra.admin_username}, with the password {collibra.admin_password}."
        ' A community is "Data Governance Council".\n\n'
        "Press Ctrl-C to stop. Nothing is kept."
    )


def _greeting(sandbox: Sandbox, config_path: Path) -> str:
    soda = sandbox.soda
    command = "python main.py" if Path("main.py").exists() else "soda-collibra"
    return (
        f"Soda Cloud  {sandbox.soda_url}  ({len(soda.datasets)} datasets, {len(soda.checks)} checks)\n"
        f"Collibra    {sandbox.collibra_url}\n\n"
        "Sync against them from another terminal:\n\n"
        f"    {command} --config {shlex.quote(str(config_path))}\n\n"
        "Press Ctrl-C to stop. Nothing is kept."
    )


if __name__ == "__main__":
    sys.exit(main())
