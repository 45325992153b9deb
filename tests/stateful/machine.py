"""How a history starts and ends, the steps that run the tool, and what several runs must agree on."""

import sys
from contextlib import nullcontext
from datetime import timedelta

from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from hypothesis.strategies import booleans

from tests.stateful.choices import columns, datasets, one_of, results, tables
from tests.stateful.collibra_steps import CollibraSteps
from tests.stateful.config_steps import CHECK_TYPES, REMOVAL_MODES, ConfigSteps
from tests.stateful.failures import Failures
from tests.stateful.in_process import CLOCK, RECEIVERS
from tests.stateful.inboxes import Inboxes
from tests.stateful.invariants import INVARIANTS
from tests.stateful.runs import run, run_until_killed
from tests.stateful.soda_steps import ATTRIBUTES, SodaSteps
from tests.stateful.world import PEOPLE, World

PLAN_KEYS = ("exit_code", "changes", "dataset_updates", "held", "leftovers", "coverage")


class SyncMachine(SodaSteps, CollibraSteps, ConfigSteps, RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World()
        self.failures = Failures(self.world)
        self.inboxes = Inboxes(self.world)

    @initialize(
        check_type=one_of(*CHECK_TYPES),
        scale=one_of("percent", "fraction"),
        on_removed=one_of(*REMOVAL_MODES),
        options_on=booleans(),
        from_script=booleans(),
        on_defaults=booleans(),
    )
    def start(self, check_type, scale, on_removed, options_on, from_script, on_defaults):
        """Starts from a synced catalog with a steward's notes, so that the first steps already have an effect."""
        self.set_summaries(True)
        if not on_defaults:
            self.set_check_type(check_type)
            self.set_scale(scale)
            self.set_removal_modes(on_removed, "keep")
            self.set_owner_mode("replace")
            for set_option in (self.set_quality_score, self.set_check_relations, self.set_dataset_attributes):
                set_option(options_on)
        self.add_check("orders", "A", "id", "fail at 95%", ATTRIBUTES[1])
        self.add_check("orders", "B", None, "pass", {})
        self.add_check("customers", "A", "id", "fail at 95%", ATTRIBUTES[1])
        self.add_check("payroll", "A", "id", "pass", {"mentions": "orders"})
        self.scan_with_core("orders", "C", "total", "fail at 95%")
        if from_script:
            self.add_script_asset("check-1", "script", True, 90)
        told = self._run("full").report["notifications"]["recipients"]
        assert from_script or told == [], "A first load announces nothing."
        for asset in self.world.check_assets():
            self.write_text(asset, "Note")

    def teardown(self):
        """Every history that has not failed ends with the test of convergence."""
        if sys.exc_info()[0] is None:
            self.converge("orders")

    @rule(preview=booleans(), retire_leftovers=booleans(), allow_removals=one_of(None, 100))
    def sync(self, preview, retire_leftovers, allow_removals):
        self._run("full", preview, retire_leftovers=retire_leftovers, allow_removals=allow_removals)

    @rule(
        moment=one_of("read", "write", "record", "send"),
        count=one_of(0, 1, 2, 3, 4, 5),
        dataset=datasets,
        result=results,
    )
    def kill_a_sync(self, moment, count, dataset, result):
        """The first record of a run is its intent, the second its outcome, and the others are of its messages."""
        for check in self.world.soda.checks.values():
            if check["datasets"][0]["name"] == dataset:
                self.run_check(check["id"], result)
        planned = run(self.world, "full", dry_run=True)
        recorded_runs = self.world.recorded_runs()
        is_killed = run_until_killed(self.world, moment, count)
        if not is_killed or self.world.recorded_runs() > recorded_runs:
            self.failures.follow(planned, is_reported=False)
            self.inboxes.expect(planned, is_routed=not is_killed)
        self.inboxes.read(may_repeat=is_killed and moment == "record")
        self.failures.compare_with_history(planned)
        for name, dataset in self.world.datasets.items():
            self.world.own_owners[name] &= self.world.soda.owners(dataset)

    @rule(unreachable=one_of("hook", "mail", *PEOPLE[:2]), dataset=datasets, result=results)
    def sync_while_a_receiver_is_down(self, unreachable, dataset, result):
        for check in self.world.soda.checks.values():
            if check["datasets"][0]["name"] == dataset:
                self.run_check(check["id"], result)
        RECEIVERS.unreachable = {unreachable}
        self._run("full")
        RECEIVERS.unreachable = set()

    @precondition(lambda self: self.world.has_asset_of_deleted_check())
    @rule()
    def sync_while_deletions_fail(self):
        self.world.collibra.refuse(lambda method, route, item: (method, route) == ("DELETE", "/assets/bulk"))
        self._run("full")
        self.world.collibra.refusals.clear()

    @rule(dataset=datasets, preview=booleans())
    def sync_one_dataset(self, dataset, preview):
        narrowed = self._run("narrowed", preview, datasets=(dataset,))
        if narrowed.is_clean:
            assert_full_run_agrees(narrowed, run(self.world, "full", dry_run=True))

    @rule(days=one_of(10, 30), preview=booleans())
    def sync_recent_changes(self, days, preview):
        narrowed = self._run("narrowed", preview, since=CLOCK.now() - timedelta(days=days))
        if narrowed.is_clean:
            assert_full_run_agrees(narrowed, run(self.world, "full", dry_run=True))

    @precondition(lambda self: self.world.core_checks)
    @rule(preview=booleans(), prune=booleans(), as_pipeline=booleans())
    def publish(self, preview, prune, as_pipeline):
        with self.world.as_pipeline() if as_pipeline else nullcontext():
            self._run("core", preview, prune=prune)

    @precondition(lambda self: self.world.setting("table_summary"))
    @rule(table=tables, column=columns, core=one_of("pass", "fail at 95%"), cloud=results)
    def share_a_table(self, table, column, core, cloud):
        """Two sources with their own accounts write one summary. Random steps seldom arrive at this order."""
        self.scan_with_core(table, "C", column, core)
        self.publish(preview=False, prune=False, as_pipeline=True)
        self.add_check(table, "C", column, cloud, {})
        self.sync_one_dataset(table, preview=False)

    @rule(preview=booleans())
    def expire(self, preview):
        self._run("expiry", preview)

    def converge(self, dataset):
        """Once Core's results and the expiry are up to date, no kind of run writes after a clean full run."""
        others = ["core"] if self.world.core_checks else []
        others.append("expiry")
        # Only a run that holds nothing promises to be in sync.
        first = [self._run(kind, allow_removals=100) for kind in (*others, "full")]
        if all(each.is_clean for each in first):
            for kind in others:
                assert_writes_nothing(self._run(kind))
            # A narrowed run gives a check a second asset if it cannot find the adopted one.
            if not first[-1].after.may_slip_through(dataset):
                assert_writes_nothing(self._run("narrowed", datasets=(dataset,)))
            assert_writes_nothing(self._run("full"))

    def _run(self, kind, preview=False, **options):
        dry = run(self.world, kind, dry_run=True, **options) if preview else None
        real = run(self.world, kind, **options)
        if dry:
            assert_dry_run_equals_real_run(dry, real)
        for invariant in INVARIANTS:
            invariant(real)
        self.failures.follow(real)
        self.failures.compare_with_history(real)
        self.inboxes.expect(real, is_routed=True)
        self.inboxes.read()
        if not RECEIVERS.unreachable:
            self.inboxes.assert_everyone_knows(real, self.failures.open)
        return real


def assert_writes_nothing(repeated):
    assert repeated.writes == [], f"The {repeated} wrote after a clean full run: {repeated.report['changes']}"


def assert_dry_run_equals_real_run(dry, real):
    assert dry.writes == [], dry
    for key in PLAN_KEYS:
        assert _unordered(dry.report[key]) == _unordered(real.report[key]), f"{key} of the {real}"
    # A new asset has no URL until it exists.
    planned, written = ([each | {"collibra_url": None} for each in one.report["transitions"]] for one in (dry, real))
    assert planned == written, real


def assert_full_run_agrees(narrowed, full):
    """A full run has nothing to add for the dataset, except what follows from removals and from other datasets."""
    report = full.report
    rows = [row for row in report["checks"] if row["dataset"].rpartition(".")[2] in narrowed.datasets]
    assert {row["id"]: row["asset_id"] for row in narrowed.report["checks"]} == {
        row["id"]: row["asset_id"] for row in rows
    }
    own_assets = {row["asset_id"] for row in rows} - {change["successor"] for change in report["changes"]}
    changes = [change for change in report["changes"] if change["asset_id"] in own_assets]
    updates = report["dataset_updates"]
    if "since" in narrowed.options:
        # It leaves guarded removals and changes of owners to the full run.
        changes = [change for change in changes if not _only_removes(change)]
        updates = [update for update in updates if update["attributes"]]
    assert changes == [], narrowed
    assert_same_summaries(narrowed, full)
    if not any(change["action"] == "summarise" for change in report["changes"]):
        own_datasets = {row["dataset_id"] for row in rows}
        assert [each for each in updates if each["dataset_id"] in own_datasets] == [], narrowed


def assert_same_summaries(narrowed, full):
    """A full run changes the summary of a narrowed run's table only if it also changes an asset on that table."""
    state, changes = narrowed.after, full.report["changes"]
    tables = {state.table_named.get(row["dataset"].rpartition(".")[2]) for row in narrowed.report["checks"]} - {None}
    tables -= state.tables_in_doubt(narrowed.datasets)
    for change in changes:
        if asset := state.assets.get(change["asset_id"]):
            tables -= state.tables_of(asset)
    table_ids = {narrowed.world.tables[each] for each in tables}
    assert [change for change in changes if change["asset_id"] in table_ids] == [], narrowed


def _only_removes(change):
    values = [each for each in change["attributes"] if each["name"] != "Last Sync Date"]
    relations = change["relations"]
    return (
        bool(values or relations)
        and all(each["new"] is None for each in values)
        and all(each["action"] == "remove" for each in relations)
    )


def _unordered(value):
    if isinstance(value, dict):
        return {key: _unordered(each) for key, each in value.items()}
    return sorted(map(_unordered, value), key=repr) if isinstance(value, list) else value
