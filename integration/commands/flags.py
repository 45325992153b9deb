"""The command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path

_FOR_RUNS = ("dry_run", "dataset", "datasource", "allow_removals", "retire_leftovers", "report_json", "metrics_file")
_EXIT_CODES = (
    "Exit codes: 0 in sync; 1 failed; 2 bad usage or config; 3 finished, with records rejected or removals held."
)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Sync Soda checks into Collibra, and Collibra's owners back to Soda.",
        epilog=_EXIT_CODES,
        allow_abbrev=False,
    )
    parser.add_argument("-c", "--config", metavar="FILE", help="default: $SODA_COLLIBRA_CONFIG, else config.yaml")
    _add_commands(parser)
    _add_run_flags(parser)
    _add_output_flags(parser)
    flags = parser.parse_args(arguments)
    if fault := _conflict(flags):
        parser.error(fault)
    return flags


def _add_commands(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("instead of a sync from Soda Cloud").add_mutually_exclusive_group().add_argument
    add("--demo", action="store_true", help="show a sync on built-in stand-ins for both services")
    add("--init", action="store_true", help="find the ids in Collibra and write a config")
    add("--test-soda", action="store_true", help="sign in to Soda and count what would sync")
    add("--test-collibra", action="store_true", help="sign in to Collibra and check each configured id")
    add("--scan-results", nargs="+", action="extend", type=Path, metavar="FILE", help="publish Soda Core 3 results")
    add("--receive-samples", action="store_true", help="serve an endpoint for Soda's failed-row sampler")


def _add_run_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what a run does").add_argument
    add("--dry-run", action="store_true", help="print the plan and write nothing")
    add("--dataset", action="append", type=_text, metavar="GLOB", help="only these datasets; removes no asset")
    add("--datasource", action="append", type=_text, metavar="NAME", help="only this data source; removes no asset")
    add("--allow-removals", type=_count, metavar="N", help="let up to N assets go past the removal guard")
    add("--retire-leftovers", action="store_true", help="also clear the leftovers of Soda's script")
    add("--prune", action="store_true", help="with --scan-results: remove checks that the scan no longer has")


def _add_output_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-v", "--verbose", action="store_true", help="log at info level, with timestamps")
    add("-d", "--debug", action="store_true", help="also log each request, the caches and stack traces")
    add("--log-format", type=str.lower, choices=("text", "json"), default="text", help="default: text")
    add("--report-json", type=Path, metavar="FILE", help="write the result, or a dry run's plan, as JSON")
    add("--report-html", type=Path, metavar="FILE", help="write the result as one page for stewards")
    add("--metrics-file", type=Path, metavar="FILE", help="write Prometheus metrics to a text file")
    add("--metrics-pushgateway", metavar="URL", help="push Prometheus metrics to a Pushgateway")


def _count(text: str) -> int:
    if not text.strip().isdecimal():
        raise argparse.ArgumentTypeError("give a whole number, 0 or more")
    return int(text)


def _text(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("this is empty")
    return text


def _conflict(flags: argparse.Namespace) -> str | None:
    if flags.prune and not flags.scan_results:
        return "--prune needs --scan-results"
    if flags.retire_leftovers and flags.scan_results:
        return "--retire-leftovers is for a sync from Soda Cloud, not for --scan-results"
    if (flags.dataset or flags.datasource) and (flags.retire_leftovers or flags.prune):
        return "a run narrowed by --dataset or --datasource removes no asset: drop --retire-leftovers and --prune"
    commands = ("demo", "init", "test_soda", "test_collibra", "receive_samples")
    command = next((name for name in commands if getattr(flags, name)), None)
    unused = (*_FOR_RUNS, "metrics_pushgateway", *(() if flags.demo else ("report_html",)))
    given = next((name for name in unused if getattr(flags, name) not in (None, False)), None)
    if command and given:
        return f"--{given} has no effect with --{command}".replace("_", "-")
    return None
