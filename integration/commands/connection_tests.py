"""--test-soda and --test-collibra. Each only reads, and says what it found."""

from contextlib import closing
from dataclasses import dataclass

from integration.collibra.client import CollibraClient
from integration.commands.verdict.command import assess, format_verdict
from integration.config import Config
from integration.report.text import one_line
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.match.selection import select
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.json_values import as_map, as_text
from integration.util.optional_reads import read_optional
from integration.util.warnings import RunWarning


@dataclass(frozen=True, slots=True)
class ConnectionReport:
    text: str
    warnings: list[RunWarning]
    errors: list[str]


def check_soda(config: Config, cancel: CancelToken) -> ConnectionReport:
    with closing(SodaClient(config, cancel)) as client:
        organisation = client.organisation()
        snapshot = CloudSource(client).read()
    selection = select(snapshot, Scope(), config)
    warnings = [*map(RunWarning, config.warnings), *snapshot.warnings, *selection.warnings]
    for reject in snapshot.rejects:
        warnings.append(RunWarning("Items that cannot be read", f"{reject.check or reject.dataset}: {reject.reason}"))
    if snapshot.incomplete_reason:
        warnings.append(RunWarning(f"{snapshot.incomplete_reason}."))
    if not snapshot.datasets:
        warnings.append(RunWarning("Soda lists no dataset. The key's user needs the permission View dataset."))
    selected_checks = sum(map(len, selection.checks.values()))
    lines = [
        f"Soda Cloud at {config.soda.base_url} accepts the API key.",
        f"Organisation: {one_line(organisation, width=None)}",
        f"It lists {_counted(len(snapshot.datasets), 'dataset')} and {_counted(len(snapshot.checks), 'check')}.",
        f"Would sync: {_counted(len(selection.checks), 'dataset')} with {_counted(selected_checks, 'check')}.",
    ]
    if config.soda.general.soda_no_collibra_dataset_skip_checks:
        lines.append("Those with no single table in Collibra will be skipped: --dry-run tells which.")
    return ConnectionReport(text="\n".join(lines), warnings=warnings, errors=[])


def check_collibra(config: Config, cancel: CancelToken) -> ConnectionReport:
    with closing(CollibraClient(config, cancel)) as client:
        resolved, verdict = assess(client, config)
        version = _version(client)
    warnings = [*config.warnings, *(config.error_message(key, message) for key, message in resolved.warnings.items())]
    lines = [
        f"Collibra {version or 'of unknown version'} at {config.collibra.base_url} accepts the credentials.",
        f"Account: {resolved.account_name or resolved.account_id or 'Collibra does not say'}",
        *(f"  {key}: {one_line(name, width=None)}" for key, name in resolved.found.items()),
        "",
        format_verdict(verdict),
    ]
    return ConnectionReport(
        text="\n".join(lines),
        warnings=list(map(RunWarning, warnings)),
        errors=[config.error_message(key, message) for key, message in resolved.errors.items()],
    )


def _version(client: CollibraClient) -> str | None:
    info = read_optional(lambda: client.get("/application/info"), None)
    return as_text(as_map(as_map(info).get("version")).get("fullVersion"))


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
