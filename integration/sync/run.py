"""One run: read both sides, plan, guard, apply."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from integration.collibra.check_assets import read_current_state
from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig, resolve_config
from integration.config import builtin_attributes
from integration.context import Context
from integration.errors import SyncError
from integration.model import Snapshot, Source
from integration.soda.cloud.client import SodaClient
from integration.sync import validation
from integration.sync.apply.collibra import write_assets
from integration.sync.apply.rejects import account_for_rejects
from integration.sync.apply.result import WriteResult
from integration.sync.apply.soda import write_datasets
from integration.sync.options import Options, SampleLinks
from integration.sync.plan.changes import Plan
from integration.sync.plan.guards import guard_removals
from integration.sync.plan.planner import Planner, Reading
from integration.sync.plan.selection import domain_of, select
from integration.sync.plan.write_back import with_dataset_updates
from integration.sync.read import Places, read_places
from integration.sync.result import RunResult
from integration.util import clock
from integration.util.concurrency import Once

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    context: Context
    options: Options
    source: Source
    collibra: CollibraClient
    # None for a source that takes nothing back.
    soda: SodaClient | None
    sample_links: SampleLinks | None

    def execute(self) -> RunResult:
        context, started = self.context, clock.monotonic()
        result = RunResult(self.source.name, self.options.dry_run, context.config.collibra.base_url)
        result.narrowed = self.options.narrowed
        try:
            self._reconcile(result)
        except Exception as error:
            log.debug("The run failed", exc_info=True)
            unexpected = SyncError(f"Unexpected {type(error).__name__}. Run with --debug to see where.")
            result.error = error if isinstance(error, SyncError) else unexpected
        result.changes.sort(key=lambda change: (change.dataset, change.check, change.asset_id))
        result.updates.sort(key=lambda update: (update.dataset.qualified_name, update.dataset.id))
        account_for_rejects(result, context.config.rejects, context.notices)
        context.log_caches()
        result.warnings = context.notices.gathered()
        result.requests = self.collibra.requests + (self.soda.requests if self.soda else Counter())
        result.seconds = clock.monotonic() - started
        return result

    def _reconcile(self, result: RunResult) -> None:
        with self.context.phase("Reading both sides"):
            reading = self._read()
        with self.context.phase("Planning"):
            plan = result.plan = self._plan(reading)
        result.rejects += plan.rejects
        if self.options.dry_run:
            result.changes, result.updates = list(plan.changes), list(plan.updates)
        else:
            with self.context.phase("Writing"):
                self._apply(plan, reading, result)
        self.context.cancel.raise_if_cancelled()

    def _read(self) -> Reading:
        context, now, setup = self.context, clock.now(), Once(self._setup)
        source_side, standing = context.tasks.together(
            lambda: self._read_source(setup),
            lambda: read_current_state(self.collibra, setup(), self.source.scopes, adopts=self.source.name == "cloud"),
        )
        snapshot, places = source_side
        with_checks = {check.dataset.id: check.dataset for check in places.checks}
        domains = {key: domain_of(dataset, context.config, context.notices) for key, dataset in with_checks.items()}
        validation.require_domains(setup(), domains, places.datasets, context.config)
        validation.warn_of_faults(setup(), context.config, context.notices)
        samples = (
            self.sample_links(snapshot.checks)
            if self.sample_links and builtin_attributes.SAMPLE in setup().fields
            else None
        )
        return Reading(now, self.source.name == "cloud", snapshot, setup(), places, standing, domains, samples)

    def _setup(self) -> ResolvedConfig:
        retires = self.options.retire_leftovers and self.context.config.removal.on_removed != "delete"
        setup = resolve_config(self.collibra, retires)
        validation.require_types(setup, self.context.config)
        return setup

    def _read_source(self, setup: Once[ResolvedConfig]) -> tuple[Snapshot, Places]:
        context, snapshot = self.context, self.source.read()
        selection = select(snapshot, context.config, self.options, context.notices, self.source.name == "cloud")
        return snapshot, read_places(self.collibra, setup(), selection, writes_back=self.soda is not None)

    def _plan(self, reading: Reading) -> Plan:
        config, options = self.context.config, self.options
        planner = Planner(reading, config, options, self.context.notices)
        plan = planner.plan()
        if self.soda:
            plan = with_dataset_updates(plan, reading, self.soda, self.context)
        removals, recheck_existing_keys = planner.removals(), self.source.recheck_existing_keys
        return guard_removals(
            plan, removals, reading.snapshot, recheck_existing_keys, config.removal, options.allow_removals
        )

    def _apply(self, plan: Plan, reading: Reading, result: RunResult) -> None:
        context, seed = self.context, result.started.timestamp()

        def to_collibra() -> WriteResult[Any]:
            return write_assets(
                plan.changes,
                self.collibra,
                accounts=reading.standing.accounts,
                domain_names=reading.setup.names,
                batch_size=context.tuning.batch_size,
                seed=seed,
                progress=lambda done: context.advance("Collibra assets", done, len(plan.changes)),
            )

        def to_soda() -> WriteResult[Any]:
            if not self.soda:
                return WriteResult()
            return write_datasets(
                plan.updates,
                self.soda,
                seed=seed,
                progress=lambda done: context.advance("Soda dataset updates", done, len(plan.updates)),
            )

        assets, datasets = context.tasks.map(lambda write: write(), (to_collibra, to_soda))
        result.changes, result.updates = list(assets.applied), list(datasets.applied)
        failures = sum(bool(each.owners) for each in plan.updates) - sum(bool(each.owners) for each in result.updates)
        result.plan = replace(plan, ownership_failures=plan.ownership_failures + failures)
        for written in (assets, datasets):
            result.rejects += [*written.rejected, *written.not_attempted]
            for warning in written.warnings:
                context.notices.warn(warning)
        if error := assets.error or datasets.error:
            raise error
