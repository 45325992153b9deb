"""--explain: plans a sync of everything that the source has, and describes the decisions about one name."""

import logging
from contextlib import ExitStack, closing
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.read.downstream import DownstreamReader
from integration.commands.explain.text import explain
from integration.config import Config
from integration.history.access import History
from integration.model import Source
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.execute import Services
from integration.sync.run import plan_sync
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress
from integration.util.warnings import group_warnings

log = logging.getLogger(__name__)


def run_explain(
    name: str, scans: Source | None, config: Config, scope: Scope, cancel: CancelToken, progress: Progress
) -> str:
    """Without `scans`, the source is Soda Cloud, including the datasets that the options leave out."""
    for warning in config.warnings:
        log.warning("%s", warning)
    with ExitStack() as clients:
        collibra, soda = clients.enter_context(closing(CollibraClient(config, cancel))), None
        if (source := scans) is None:
            soda = clients.enter_context(closing(SodaClient(config, cancel, progress)))
            source = CloudSource(soda, config.soda.general.derive_row_metrics)
        services, history = Services(collibra, soda, cancel, progress), History(config, is_read_only=True)
        planned = plan_sync(source, services, history, config, replace(scope, inspects=True))
        # The explanation includes the warnings about its own datasets.
        for group in group_warnings(each for each in (*planned.plan.warnings, *history.warnings) if each.case is None):
            log.warning("%s", group)
        assert planned.inputs is not None and planned.catalog is not None
        downstream = DownstreamReader(collibra, planned.inputs.resolved)
        return explain(name, planned.inputs, planned.catalog, planned.plan, config, downstream.users)
