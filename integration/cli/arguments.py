"""Defines and validates the command-line arguments."""

import argparse
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NoReturn, TypeVar

from integration import __version__
from integration.cli.commands import COMMANDS, command_of, scope_of
from integration.commands.watch.schedule import FULL_EVERY
from integration.storage import Location, Url, file_location
from integration.util import clock
from integration.util.durations import parse_duration, parse_period, parse_since

T = TypeVar("T")

_ALWAYS_ALLOWED = ("verbose", "debug", "log_format")
_OUTPUT_FILES = ("report_json", "report_html", "report_csv", "metrics_file")
# Rules between two flags of one command.
_NEEDS = {"summary": "dry_run", "prune": "scan_results", "setup": "community"}
_EXCLUDES = {"since": "scan_results", "allow_owner_changes": "scan_results", "retire_leftovers": "scan_results"}
_EPILOG = """\
examples:
  %(prog)s --dry-run                    preview a sync
  %(prog)s --report-html report.html    sync, and write a page for stewards
  %(prog)s --watch 60s                  keep syncing what changes
  %(prog)s --explain orders             show why a dataset is or is not linked
  %(prog)s --history 30d                show what started failing and what was fixed

exit codes: 0 in sync; 1 failed; 2 bad usage or config; 3 finished, but needs attention"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nRun with --help to see every flag.\n")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    flags = parser.parse_args(arguments)
    if error := next(chain(_usage_errors(flags), _overwritten_files(flags)), None):
        parser.error(error)
    return flags


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        usage="%(prog)s [flags]",
        description="Syncs Soda checks into Collibra, and Collibra's owners back to Soda.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-c", "--config", type=_text, metavar="FILE", help="default: $SODA_COLLIBRA_CONFIG, else config.yaml")
    add("--version", action="version", version=f"soda-collibra-sync {__version__}")

    add = parser.add_argument_group("set up").add_argument
    add("--demo", action="store_true", help="show a sync on built-in simulators of both services")
    add("--setup", action="store_true", help="as a Collibra admin: create the domain, types and assignment for checks")
    add("--community", type=_text, metavar="NAME", help="with --setup: the community for the checks' domain")
    add("--init", action="store_true", help="write a config for the tenant, or print what an existing one lacks")
    add("--validate", action="store_true", help="check the config, without network or credentials")
    add("--print-schema", action="store_true", help="print the config's JSON Schema")
    add("--test-soda", action="store_true", help="sign in to Soda and count what would sync")
    add("--test-collibra", action="store_true", help="sign in to Collibra and check each configured id")
    add("--test-write", action="store_true", help="write to a temporary asset in Collibra, then delete it")
    add("--test-notify", action="store_true", help="send a test message to each notify URL, but not to role holders")

    add = parser.add_argument_group("sync", "Without any flag, all of Soda Cloud is synced once.").add_argument
    add("--dry-run", action="store_true", help="print the plan and write nothing")
    add("--summary", action="store_true", help="with --dry-run: print only the counts, removals and owner changes")
    add("--dataset", action="append", metavar="GLOB", help="only these datasets; removes no asset")
    add("--datasource", action="append", metavar="NAME", help="only these data sources; removes no asset")
    add("--since", type=_since, metavar="TIME", help="only what changed since 10m or a time; removes no asset")
    add("--allow-removals", type=_count, metavar="N", help="let a run or --uninstall remove up to N assets")
    add("--allow-owner-changes", type=_count, metavar="N", help="override owners.max_changes for up to N datasets")
    add("--retire-leftovers", action="store_true", help="apply removal.on_removed to the leftovers of Soda's script")

    add = parser.add_argument_group("keep running").add_argument
    add("--watch", type=_duration, metavar="INTERVAL", help="sync what changed at this interval, such as 60s")
    add("--full-every", type=_duration, metavar="INTERVAL", help="the interval of its full syncs; default: 1h")
    add("--heartbeat-file", type=_path, metavar="FILE", help="a file that it keeps touching, for a liveness probe")

    add = parser.add_argument_group("use Soda Core").add_argument
    add("--scan-results", nargs="+", action="extend", type=_path, metavar="FILE", help="publish Soda Core 3 results")
    add("--prune", action="store_true", help="with --scan-results: remove checks that the scan no longer has")
    add(
        "--expire-stale", action="store_true", help="clear stale passes, and retire checks that are no longer published"
    )
    add("--draft-contracts", type=_folder, metavar="DIR", help="write Soda v4 contracts from Collibra's metadata")
    add("--receive-samples", action="store_true", help="serve an endpoint for Soda's failed-row sampler")

    add = parser.add_argument_group("look into and undo").add_argument
    add("--explain", type=_text, metavar="NAME", help="print each decision about a check or dataset; writes nothing")
    add("--history", type=_period, metavar="PERIOD", help="report on 30d, or on dates such as 2026-10-01..2026-12-31")
    add("--restore-soda", type=_location, metavar="RUN", help="undo a run's changes in Soda, by its id or JSON report")
    sources = {"nargs": "?", "const": "cloud", "type": str.lower, "choices": ("cloud", "core")}
    add("--uninstall", **sources, help="delete the assets of Soda Cloud (the default) or Core")  # type: ignore[arg-type]

    add = parser.add_argument_group("output", "Each FILE can be a bucket URL, such as s3://bucket/a.html.").add_argument
    add("-v", "--verbose", action="store_true", help="log at info level, with timestamps")
    add("-d", "--debug", action="store_true", help="also log each request, the caches and stack traces")
    add("--log-format", type=str.lower, choices=("text", "json"), default="text", help="default: text")
    add("--report-json", type=_location, metavar="FILE", help="write the result, or a dry run's plan, as JSON")
    add("--report-html", type=_location, metavar="FILE", help="write the result as one page for stewards")
    add("--report-csv", type=_location, metavar="FILE", help="write one row for each check, for spreadsheets")
    add("--metrics-file", type=_location, metavar="FILE", help="write Prometheus metrics to a text file")
    add("--metrics-pushgateway", type=_text, metavar="URL", help="push Prometheus metrics to a Pushgateway")
    return parser


def _count(text: str) -> int | str:
    """Other text is passed on, so that the scope refuses it."""
    return int(text) if text.strip().isdecimal() else text


def _parsed_by(parse_text: Callable[[str], T]) -> Callable[[str], T]:
    """For a ValueError, argparse would drop the message and quote the value, which may have credentials."""

    def parse_value(text: str) -> T:
        try:
            return parse_text(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse_value


_duration = _parsed_by(parse_duration)
_since = _parsed_by(lambda text: parse_since(text, clock.now()))
_period = _parsed_by(lambda text: parse_period(text, clock.now()))


def _text(text: str) -> str:
    # An unset shell variable must not select the default, which could be another tenant's config.
    if not text.strip():
        raise argparse.ArgumentTypeError("this is empty")
    return text


def _path(text: str) -> Path:
    if text == "-":
        raise argparse.ArgumentTypeError("give a file; for a standard stream, /dev/stdout or /dev/stdin")
    # The shell does not expand the ~ in --flag=~/file.
    return Path(os.path.expanduser(_text(text)))  # noqa: PTH111 - pathlib's raises for an unknown user


def _location(text: str) -> Location:
    location = _parsed_by(file_location)(text)
    return location if isinstance(location, Url) else _path(location)


def _folder(text: str) -> Path:
    if "://" in text or text == "-":
        raise argparse.ArgumentTypeError("give a local folder")
    folder = _path(text)
    if os.path.isfile(folder):  # noqa: PTH113 - pathlib's raises for a name that is too long
        raise argparse.ArgumentTypeError(f"{folder} is a file: give a folder")
    return folder


def _usage_errors(flags: argparse.Namespace) -> Iterator[str]:
    # Compared by identity, because `--allow-removals 0` equals False.
    given = [name for name, value in vars(flags).items() if value is not None and value is not False]
    command = command_of(flags)
    for name in given:
        is_taken = name in (command.flag, *command.takes, *_ALWAYS_ALLOWED)
        if not is_taken and command.flag:
            yield f"{_flag(name)} is not allowed with {_flag(command.flag)}"
        elif name in _NEEDS and _NEEDS[name] not in given:
            yield f"{_flag(name)} needs {_flag(_NEEDS[name])}"
        elif not is_taken:
            yield f"{_flag(name)} needs {' or '.join(_flag(each.flag) for each in COMMANDS if name in each.takes)}"
        elif _EXCLUDES.get(name) in given:
            yield f"{_flag(name)} is not allowed with {_flag(_EXCLUDES[name])}"
    if flags.watch and flags.watch > (flags.full_every or FULL_EVERY):
        yield "--watch must not be longer than --full-every, which is 1h by default"
    for name, reason in scope_of(flags).errors():
        # The repeatable flags are singular.
        yield f"argument {_flag(name if hasattr(flags, name) else name[:-1])}: {reason}"


def _overwritten_files(flags: argparse.Namespace) -> Iterator[str]:
    """A report must overwrite neither an input nor another report."""
    flag_by_path = {os.path.realpath(path): "scan_results" for path in flags.scan_results or ()}
    config = flags.config or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip() or "config.yaml"
    flag_by_path[os.path.realpath(config)] = "config"
    for name in ("restore_soda", *_OUTPUT_FILES):
        path = getattr(flags, name)
        if not path or (isinstance(path, Path) and path.parent == Path("/dev")):
            continue
        target = path.text if isinstance(path, Url) else os.path.realpath(path)
        first = flag_by_path.setdefault(target, name)
        if first != name and name in _OUTPUT_FILES:
            yield f"{_flag(name)} would overwrite the file of {_flag(first)}: choose another path"


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
