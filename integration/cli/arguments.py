"""Defines and validates the command-line arguments."""

import argparse
import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from integration import __version__
from integration.storage import Location, Url, file_location
from integration.sync.options import Options, invalid_options
from integration.util import clock
from integration.util.durations import parse_duration, parse_since

_FULL_EVERY = timedelta(hours=1)
_TESTS = ("test_soda", "test_collibra", "test_write", "test_notify")
_COMMANDS = ("demo", "init", *_TESTS, "receive_samples", "draft_contracts", "validate", "print_schema")
_OUTPUT_FILES = ("report_json", "report_html", "report_csv", "metrics_file")
_RUN_FLAGS = (
    "dry_run",
    "explain",
    "dataset",
    "datasource",
    "since",
    "watch",
    "allow_removals",
    "allow_owner_changes",
    "retire_leftovers",
    "metrics_pushgateway",
)
_CLOUD_SYNC_FLAGS = ("since", "watch", "allow_owner_changes")
# Given to a loop, these would override a guard for ever.
_ONE_OFF_FLAGS = ("allow_removals", "allow_owner_changes", "retire_leftovers")
# The runs other than a sync from Soda Cloud, each with the flags that do not apply to it.
_NOT_ALLOWED_WITH = {
    "uninstall": ("explain", "dataset", "datasource", *_CLOUD_SYNC_FLAGS),
    "restore_soda": ("explain", "dataset", "datasource", "allow_removals", *_CLOUD_SYNC_FLAGS, "retire_leftovers"),
    "scan_results": _CLOUD_SYNC_FLAGS,
    "expire_stale": _CLOUD_SYNC_FLAGS,
}
_EXIT_CODES = (
    "Exit codes: 0 in sync; 1 failed; 2 bad usage or config; 3 finished, with records rejected or changes held."
)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Sync Soda checks into Collibra, and Collibra's owners back to Soda.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument(
        "-c", "--config", type=_text, metavar="FILE", help="default: $SODA_COLLIBRA_CONFIG, else config.yaml"
    )
    parser.add_argument("--version", action="version", version=f"soda-collibra-sync {__version__}")
    _add_commands(parser)
    _add_run_flags(parser)
    _add_watch_flags(parser)
    _add_output_flags(parser)
    flags = parser.parse_args(arguments)
    for validate in (
        _conflicting_flags_error,
        _watch_error,
        _invalid_option_error,
        _unused_flag_error,
        _overwritten_file_error,
    ):
        if error := validate(flags):
            parser.error(error)
    flags.full_every = flags.full_every or _FULL_EVERY
    return flags


def options_of(flags: argparse.Namespace) -> Options:
    return Options(
        dry_run=flags.dry_run,
        datasets=tuple(flags.dataset or ()),
        datasources=tuple(flags.datasource or ()),
        since=flags.since,
        allow_removals=flags.allow_removals,
        allow_owner_changes=flags.allow_owner_changes,
        retire_leftovers=flags.retire_leftovers,
    )


def _add_commands(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("instead of a sync from Soda Cloud").add_mutually_exclusive_group().add_argument
    add("--demo", action="store_true", help="show a sync on built-in simulators of both services")
    add("--init", action="store_true", help="find the ids in Collibra and write a config")
    add("--validate", action="store_true", help="check the config, without network or credentials")
    add("--print-schema", action="store_true", help="print the config's JSON Schema")
    add("--scan-results", nargs="+", action="extend", type=_path, metavar="FILE", help="publish Soda Core 3 results")
    add("--expire-stale", action="store_true", help="clear results older than results.stale_after_days in Collibra")
    add("--draft-contracts", type=_folder, metavar="DIR", help="write Soda v4 contracts from Collibra's metadata")
    add("--receive-samples", action="store_true", help="serve an endpoint for Soda's failed-row sampler")
    add("--restore-soda", type=_location, metavar="REPORT", help="undo a run's changes in Soda, from its JSON report")
    add(
        "--uninstall",
        nargs="?",
        const="cloud",
        type=str.lower,
        choices=("cloud", "core"),
        help="delete the managed assets of Soda Cloud (the default) or of Soda Core",
    )
    add = parser.add_argument_group("tests, in any combination").add_argument
    add("--test-soda", action="store_true", help="sign in to Soda and count what would sync")
    add("--test-collibra", action="store_true", help="sign in to Collibra and check each configured id")
    add("--test-write", action="store_true", help="write to a temporary asset in Collibra, then delete it")
    add("--test-notify", action="store_true", help="send a test message to each notify URL, but not to role holders")


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a run does").add_argument
    add("--dry-run", action="store_true", help="print the plan and write nothing")
    add("--summary", action="store_true", help="with --dry-run: print only the counts, removals and owner changes")
    add("--explain", type=_text, metavar="NAME", help="print each decision about a check or dataset; writes nothing")
    add("--dataset", action="append", metavar="GLOB", help="only these datasets; removes no asset")
    add("--datasource", action="append", metavar="NAME", help="only these data sources; removes no asset")
    add("--since", type=_since, metavar="TIME", help="only datasets updated since 10m ago or an ISO 8601 time")
    add("--allow-removals", type=_count, metavar="N", help="override the removal guard for up to N assets")
    add("--allow-owner-changes", type=_count, metavar="N", help="override owners.max_changes for up to N datasets")
    add("--retire-leftovers", action="store_true", help="also remove the leftovers of Soda's script")
    add("--prune", action="store_true", help="with --scan-results: remove checks that the scan no longer has")


def _add_watch_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("keep running").add_argument
    add("--watch", type=_duration, metavar="INTERVAL", help="sync what changed at this interval, such as 60s")
    add("--full-every", type=_duration, metavar="INTERVAL", help="the interval of its full syncs; default: 1h")
    add("--heartbeat-file", type=_path, metavar="FILE", help="a file that it keeps touching, for a liveness probe")


def _add_output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "output", "Each FILE can be a bucket URL, such as s3://bucket/report.html."
    ).add_argument
    add("-v", "--verbose", action="store_true", help="log at info level, with timestamps")
    add("-d", "--debug", action="store_true", help="also log each request, the caches and stack traces")
    add("--log-format", type=str.lower, choices=("text", "json"), default="text", help="default: text")
    add("--report-json", type=_location, metavar="FILE", help="write the result, or a dry run's plan, as JSON")
    add("--report-html", type=_location, metavar="FILE", help="write the result as one page for stewards")
    add("--report-csv", type=_location, metavar="FILE", help="write one row for each check, for spreadsheets")
    add("--metrics-file", type=_location, metavar="FILE", help="write Prometheus metrics to a text file")
    add("--metrics-pushgateway", type=_text, metavar="URL", help="push Prometheus metrics to a Pushgateway")


def _count(text: str) -> int | str:
    """Other text is passed on, so that `invalid_options` refuses it."""
    return int(text) if text.strip().isdecimal() else text


def _duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _since(text: str) -> datetime:
    try:
        return parse_since(text, clock.now())
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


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
    try:
        location = file_location(text)
    except ValueError as error:
        # For a ValueError, argparse would quote the URL with its credentials.
        raise argparse.ArgumentTypeError(str(error)) from None
    return location if isinstance(location, Url) else _path(location)


def _folder(text: str) -> Path:
    if "://" in text or text == "-":
        raise argparse.ArgumentTypeError("give a local folder")
    folder = _path(text)
    if os.path.isfile(folder):  # noqa: PTH113 - pathlib's raises for a name that is too long
        raise argparse.ArgumentTypeError(f"{folder} is a file: give a folder")
    return folder


def _conflicting_flags_error(flags: argparse.Namespace) -> str | None:
    tests = [name for name in _TESTS if getattr(flags, name)]
    others = [name for name in (*_COMMANDS, *_NOT_ALLOWED_WITH) if name not in _TESTS and getattr(flags, name)]
    if tests and others:
        return f"{_flag(tests[0])} is not allowed with {_flag(others[0])}"
    for run, names in _NOT_ALLOWED_WITH.items():
        for name in names:
            if getattr(flags, run) and _is_given(flags, name):
                return f"{_flag(name)} is not allowed with {_flag(run)}"
    if flags.expire_stale and (flags.dataset or flags.datasource or flags.retire_leftovers):
        return "--expire-stale reads no checks from Soda: drop --dataset, --datasource and --retire-leftovers"
    if flags.explain:
        for name in ("expire_stale", "summary", *_OUTPUT_FILES, "metrics_pushgateway"):
            if getattr(flags, name):
                return f"{_flag(name)} is not allowed with --explain"
    if flags.summary and not flags.dry_run:
        return "--summary needs --dry-run"
    if flags.prune and not flags.scan_results:
        return "--prune needs --scan-results"
    if flags.retire_leftovers and flags.scan_results:
        return "--retire-leftovers is for a sync from Soda Cloud, not for --scan-results"
    if (flags.dataset or flags.datasource) and flags.prune:
        return "a run filtered by --dataset or --datasource removes no asset: drop --prune"
    return None


def _watch_error(flags: argparse.Namespace) -> str | None:
    if not flags.watch:
        unused = [name for name in ("full_every", "heartbeat_file") if _is_given(flags, name)]
        return f"{_flag(unused[0])} needs --watch" if unused else None
    for name in _ONE_OFF_FLAGS:
        if _is_given(flags, name):
            return f"{_flag(name)} is not allowed with --watch, which would repeat it for ever: use it in a single run"
    for name in ("dry_run", "explain", "since", "dataset", "datasource"):
        if _is_given(flags, name):
            return f"{_flag(name)} is not allowed with --watch"
    if flags.watch > (flags.full_every or _FULL_EVERY):
        return "--watch must not be longer than --full-every, which is 1h by default"
    return None


def _invalid_option_error(flags: argparse.Namespace) -> str | None:
    for option, reason in invalid_options(options_of(flags)):
        # The repeatable flags are singular.
        name = {"datasets": "dataset", "datasources": "datasource"}.get(option, option)
        return f"argument {_flag(name)}: {reason}"
    return None


def _unused_flag_error(flags: argparse.Namespace) -> str | None:
    command = next((name for name in _COMMANDS if getattr(flags, name)), None)
    if command is None:
        return None
    unused_files = ("config", "report_json", "report_csv", "metrics_file") if flags.demo else _OUTPUT_FILES
    for name in (*_RUN_FLAGS, *unused_files):
        if flags.draft_contracts and name in ("dataset", "datasource"):
            continue
        if _is_given(flags, name):
            return f"{_flag(name)} has no effect with {_flag(command)}"
    if flags.print_schema and flags.config:
        return "--config has no effect with --print-schema"
    return None


def _is_given(flags: argparse.Namespace, name: str) -> bool:
    value = getattr(flags, name)
    # Compared by identity, because `--allow-removals 0` equals False.
    return value is not None and value is not False


def _overwritten_file_error(flags: argparse.Namespace) -> str | None:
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
            return f"{_flag(name)} would overwrite the file of {_flag(first)}: choose another path"
    return None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
