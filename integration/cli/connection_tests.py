"""--test-soda and --test-collibra. Each only reads, and says what it found."""

from contextlib import closing

from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import resolve_config
from integration.context import Context
from integration.errors import ClientError
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.options import Options
from integration.sync.plan.selection import select
from integration.util.json_values import as_map, as_text


def describe_soda(context: Context) -> str:
    with closing(SodaClient(context)) as client:
        organisation = client.organisation()
        snapshot = CloudSource(client, context).read()
    chosen = select(snapshot, context.config, Options(), context.notices, filtered=True).checks
    for reject in snapshot.rejects:
        context.notices.warn("Items that cannot be read", f"{reject.check or reject.dataset}: {reject.reason}")
    if snapshot.incomplete_reason:
        context.notices.warn(f"{snapshot.incomplete_reason}.")
    if not snapshot.datasets:
        context.notices.warn("Soda lists no dataset. The key's user needs the permission View dataset.")
    lines = [
        f"Soda Cloud at {context.config.soda.base_url} accepts the API key.",
        f"Organisation: {_one_line(organisation)}",
        f"It lists {_counted(len(snapshot.datasets), 'dataset')} and {_counted(len(snapshot.checks), 'check')}.",
        f"Would sync: {_counted(len(chosen), 'dataset')} with {_counted(sum(map(len, chosen.values())), 'check')}.",
    ]
    if context.config.soda.general.soda_no_collibra_dataset_skip_checks:
        lines.append("Those with no single table in Collibra will be skipped: --dry-run tells which.")
    return "\n".join(lines)


def describe_collibra(context: Context) -> tuple[str, list[str]]:
    """What was found, and the faults."""
    config = context.config
    with closing(CollibraClient(context)) as client:
        setup = resolve_config(client)
        version = _version(client)
    for key, message in setup.advice.items():
        context.notices.warn(config.fault(key, message))
    lines = [
        f"Collibra {version or 'of unknown version'} at {config.collibra.base_url} accepts the credentials.",
        f"Account: {setup.account_name or setup.account_id or 'Collibra does not say'}",
        *(f"  {key}: {_one_line(name)}" for key, name in setup.found.items()),
    ]
    return "\n".join(lines), [config.fault(key, message) for key, message in setup.faults.items()]


def _version(client: CollibraClient) -> str | None:
    try:
        return as_text(as_map(as_map(client.get("/application/info")).get("version")).get("fullVersion"))
    except ClientError:
        return None  # A sync never asks for it.


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _one_line(name: str) -> str:
    return " ".join(name.split())
