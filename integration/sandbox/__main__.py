"""`python -m integration.sandbox`: keeps both simulators running, and writes a config for them."""

import argparse
import shlex
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from integration.sandbox import settings, shop
from integration.sandbox.services import Sandbox
from integration.sandbox.web import Refusal


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A long-running sandbox does not log request bodies, since nothing reads them.
    with suppress(KeyboardInterrupt), Sandbox(rate_limits=not options.no_rate_limits, log_bodies=False) as sandbox:
        try:
            _prepare(sandbox, options.recording, options.config)
        except (ValueError, OSError, Refusal) as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
        print(_greeting(sandbox, options.config), flush=True)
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
    parser.add_argument("--no-rate-limits", action="store_true", help="switch off Soda's rate limits")
    return parser


def _prepare(sandbox: Sandbox, recording: Path | None, config_path: Path) -> None:
    if not settings.may_overwrite(config_path):
        raise ValueError(f"{config_path} exists and the sandbox did not write it. Name another file with --config.")
    if recording:
        sandbox.soda.load(recording)
        sandbox.collibra.catalog_tables(sandbox.soda)
    else:
        shop.stock(sandbox)
    sandbox.write_config(config_path, sandbox.config() if recording else shop.config(sandbox))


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
