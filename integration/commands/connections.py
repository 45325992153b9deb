"""--test-soda and --test-collibra. Each only reads, and says what it found."""

from contextlib import closing

from integration.collibra.client import CollibraClient
from integration.collibra.setup import read_setup
from integration.context import Context
from integration.reading import as_map
from integration.soda.client import SodaClient
from integration.soda.cloud import CloudSource
from integration.sync.options import Options
from integration.sync.selection import select


def describe_soda(context: Context) -> str:
    with closing(SodaClient(context)) as client:
        organisation = client.organisation()
        snapshot = CloudSource(client, context).read()
    chosen = select(snapshot, context.config, Options(), context.notices, filtered=True).checks
    for reject in snapshot.rejects:
        context.notices.warn("Items that cannot be read", f"{reject.check or reject.dataset}: {reject.reason}")
    if snapshot.gap:
        context.notices.warn(f"{snapshot.gap}.")
    return (
        f"Soda Cloud at {context.config.soda.base_url} accepts the API key.\n"
        f"Organisation: {organisation}\n"
        f"It lists {len(snapshot.datasets)} datasets and {len(snapshot.checks)} checks.\n"
        f"Would sync: {len(chosen)} datasets with {sum(map(len, chosen.values()))} checks."
    )


def describe_collibra(context: Context) -> tuple[str, list[str]]:
    """What was found, and the faults."""
    config = context.config
    with closing(CollibraClient(context)) as client:
        setup = read_setup(client)
        version = as_map(as_map(client.get("/application/info")).get("version")).get("fullVersion")
    for key, message in setup.advice.items():
        context.notices.warn(config.fault(key, message))
    lines = [
        f"Collibra {version or 'of unknown version'} at {config.collibra.base_url} accepts the credentials.",
        f"Account: {setup.account_name or setup.account_id or 'Collibra does not say'}",
        *(f"  {key}: {name}" for key, name in setup.found.items()),
    ]
    return "\n".join(lines), [config.fault(key, message) for key, message in setup.faults.items()]
