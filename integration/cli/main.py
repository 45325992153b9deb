"""The entry point: parses the flags, runs their command, and returns its exit code."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from dotenv import dotenv_values

from integration.cli.arguments import parse
from integration.cli.commands import command_of
from integration.cli.invocation import Invocation
from integration.cli.streams import tolerant_streams
from integration.cli.terminal import Terminal


def main(arguments: Sequence[str] | None = None, constants: object = None, home: Path | None = None) -> int:
    """`constants` is the class in constants.py, and `home` the folder of main.py."""
    with tolerant_streams():
        return _run_command(parse(arguments), constants, home)


def _run_command(flags: argparse.Namespace, constants: object, home: Path | None) -> int:
    dotenv_error = None if flags.demo else _load_dotenv()
    debug = flags.debug or os.environ.get("SODA_COLLIBRA_DEBUG", "").strip().lower() in ("true", "1", "yes")
    terminal = Terminal(debug, flags.verbose, flags.log_format == "json")
    invocation = Invocation(flags, terminal, constants, home, dotenv_error)
    try:
        return int(command_of(flags).run(invocation))
    except Exception as error:  # noqa: BLE001 - reported, and counted in the exit code
        return int(invocation.report_error(error))


def _load_dotenv() -> str | None:
    """Fill unset variables from .env in the working folder. Returns the error, if it cannot be read."""
    if not os.path.lexists(".env"):
        return None
    try:
        for name, value in dotenv_values(".env", encoding="utf-8-sig").items():
            if value and not os.environ.get(name, "").strip():
                os.environ[name] = value
    except OSError as error:
        return f"Cannot read .env: {error.strerror}."
    except ValueError:
        return ".env is not UTF-8 text. Save it as UTF-8."
    return None
