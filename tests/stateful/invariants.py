"""What must hold after any run that is not a dry run. Each function takes a `Run`."""

from collections import Counter

import pytest

from integration.sandbox import ids
from tests.stateful import expected
from tests.stateful.world import DATASETS, NOTE, STALE_AFTER_DAYS, TABLES
from tests.support import CUSTOM_MAPPING

INVARIANTS = []


def after_every_run(function):
    INVARIANTS.append(function)
    return function


@after_every_run
def the_run_succeeds_or_holds_changes(run):
    assert run.report["error"] is None, run
    assert not run.report["rejects"] or run.world.collibra.refusals, run
    undelivered = run.report["notifications"]["failures"]
    assert run.report["exit_code"] == (3 if run.report["held"] or run.report["rejects"] or undelivered else 0), run


@after_every_run
def summaries_equal_the_calculation(run):
    # Summaries are planned before Collibra refuses a write.
    if not run.world.setting("table_summary") or run.report["rejects"]:
        return
    for table in sorted(_tables_to_summarise(run)):
        for name, wanted in expected.summary(run.after, table).items():
            # On a table without checks, the value of an account that is no longer known as the sync's stays.
            has_checks = any(table in run.after.tables_of(each) for each in run.after.counted_assets())
            if has_checks or all(each.author in run.before.accounts for each in run.before.summaries[table][name]):
                stored = [each.value for each in run.after.summaries[table][name]]
                wanted_values = [] if wanted is None else [pytest.approx(wanted, abs=0.006)]
                assert stored == wanted_values, f"{name} of {table} after the {run}"


@after_every_run
def coverage_equals_the_calculation(run):
    if run.kind not in ("full", "core"):
        return
    coverage = run.report["coverage"]
    reasons = {each["asset_id"]: each["reason"] for each in coverage["uncovered"]}
    for (table, column), column_id in run.world.columns.items():
        wanted = expected.coverage_reasons(run.after, table, column, run.datasets)
        assert reasons.get(column_id) in wanted, f"{table}.{column} after the {run}"
    assert (coverage["critical"], coverage["covered"]) == (
        len(run.world.columns),
        len(run.world.columns) - len(reasons),
    )


@after_every_run
def a_narrowed_or_core_run_changes_no_other_table(run):
    if run.kind not in ("narrowed", "core"):
        return
    own_tables = {*map(run.after.table_named.get, run.datasets)}
    for asset_id in run.before.assets.keys() | run.after.assets.keys():
        before, after = run.before.assets.get(asset_id), run.after.assets.get(asset_id)
        # A killed run can leave an asset without the link that tells its check.
        if _belongs_to(run, after if after and before and not before.values else before or after):
            own_tables.update(link.table for asset in (before, after) if asset for link in asset.links | asset.mentions)
        else:
            assert after == before, run
    for table in sorted(set(TABLES) - own_tables):
        assert run.after.summaries[table] == run.before.summaries[table], f"{table} after the {run}"


@after_every_run
def a_dataset_gets_only_the_owners_and_attributes_of_its_own_table(run):
    for name in DATASETS:
        table = run.after.table_named.get(name)
        owners_before, owners = run.before.dataset_owners[name], run.after.dataset_owners[name]
        if table and name in run.datasets and run.kind != "core":
            own = run.world.own_owners[name] & owners_before
            kept = set() if run.world.setting("owners.mode") == "replace" and run.after.table_owners[table] else own
            assert owners in (owners_before, run.after.table_owners[table] | kept), f"{name} after the {run}"
            assert owners or not owners_before, f"{name} after the {run}"
            run.world.own_owners[name] &= owners
        else:
            assert owners == owners_before, f"{name} after the {run}"
            assert run.after.dataset_attributes[name] == run.before.dataset_attributes[name], f"{name} after the {run}"


@after_every_run
def a_check_is_linked_only_to_the_table_of_its_own_dataset(run):
    for row in run.report["checks"]:
        before, after = run.before.assets.get(row["asset_id"]), run.after.assets.get(row["asset_id"])
        added = (after.links if after else set()) - (before.links if before else set())
        own_table = run.after.table_named.get(row["dataset"].rpartition(".")[2])
        assert {link.table for link in added} <= {own_table}, f"{after.label} after the {run}"


@after_every_run
def a_check_gets_no_second_asset(run):
    per_check = Counter(each.check for each in run.after.assets.values() if each.is_derived and each.check)
    assert [check for check, count in per_check.items() if count > 1] == [], run


@after_every_run
def a_full_run_leaves_no_stale_pass(run):
    if run.kind == "full" and not run.report["rejects"]:
        for asset in run.after.counted_assets():
            if asset.value(ids.RESULT) and run.after.is_managed(asset):
                assert expected.age_in_days(asset) <= STALE_AFTER_DAYS, f"{asset.label} after the {run}"


@after_every_run
def nothing_is_deleted_unless_the_config_asks_for_it(run):
    if "delete" not in (run.world.setting("removal.on_removed"), run.world.setting("removal.on_excluded")):
        assert run.before.assets.keys() <= run.after.assets.keys(), run


@after_every_run
def no_stewards_work_is_lost_without_a_message(run):
    changes = {change["asset_id"]: change for change in run.report["changes"]}
    for asset_id, before in run.before.assets.items():
        change, after = changes.get(asset_id, {}), run.after.assets.get(asset_id)
        successor = run.after.assets.get(change.get("successor"))
        # The run may change or remove a copy that it made, once the config maps the copy's type.
        copies = {each.value for each in before.values if each.author != ids.STEWARD}
        messages = [each["text"] for each in change.get("additions", ()) if not each["copied"]]
        messages += [each["old"] for each in change.get("attributes", ()) if each["old"] in copies and each["old"]]
        if after is None:
            messages += [each.value for each in before.values if each.value in copies and _is_mapped(run, each.type)]
        for text in sorted(_stewards_texts(before) - _stewards_texts(after or successor)):
            assert text in str(messages), f"{before.label} after the {run}"

        kept = {(kind, name) for kind, name, _ in (after or successor).relations.values()} if after or successor else ()
        for kind, name, author in before.relations.values():
            if author == ids.STEWARD and (kind, name) not in kept:
                assert name in str([messages, run.report["warnings"]]), f"{before.label} after the {run}"


@after_every_run
def a_recreated_check_is_the_successor(run):
    """Only the cases without any ambiguity: one old and one live asset have the name, and both have the same link."""
    live = {row["asset_id"] for row in run.report["checks"]}
    for change in run.report["changes"]:
        old = run.before.assets.get(change["asset_id"])
        is_removed = change["action"] in ("delete", "retire")
        if not is_removed or old.check in (None, *run.before.dataset_of) or run.before.is_retired(old):
            continue
        places = {(link.table, link.column) for link in old.links}
        tables = {table for table, _ in places}
        rivals = {
            asset_id: asset
            for asset_id, asset in (run.before.assets | run.after.assets).items()
            if asset.display_name == old.display_name
            and asset_id != change["asset_id"]
            and (asset.check is None or tables & {link.table for link in asset.links})
        }
        if len(places) == len(rivals) == 1 and rivals.keys() <= live:
            ((new_id, new),) = rivals.items()
            if new_id not in run.before.assets and {(link.table, link.column) for link in new.links} == places:
                assert change["successor"] == new_id or not run.before.links_of(old), f"{old.label} after the {run}"


@after_every_run
def a_stewards_own_asset_stays_as_it_is(run):
    for asset_id, before in run.before.assets.items():
        if before.creator == ids.STEWARD and before.check is None:
            assert run.after.assets.get(asset_id) == before, run


@after_every_run
def only_current_additions_are_copied(run):
    copyable = {
        text for each in run.before.assets.values() if not run.before.is_retired(each) for text in _stewards_texts(each)
    }
    for asset_id, after in run.after.assets.items():
        before = run.before.assets.get(asset_id)
        assert _stewards_texts(after) - _stewards_texts(before) <= copyable, f"{after.label} after the {run}"
        assert len(after.all_of(NOTE)) <= 1 or _is_mapped(run, NOTE), f"{after.label} after the {run}"
        if not run.after.has_quality_score:
            earlier = before.all_of(ids.QUALITY_SCORE) if before else []
            assert after.all_of(ids.QUALITY_SCORE) in ([], earlier), f"{after.label} after the {run}"


@after_every_run
def removals_stay_within_the_limit(run):
    limit = 0 if "since" in run.options else run.world.setting("removal.max_assets")
    if limit is None or run.options.get("allow_removals"):
        return
    pairs = [(before, run.after.assets.get(asset_id)) for asset_id, before in run.before.assets.items()]
    # A retired asset no longer counts for the guard.
    deleted = [before.label for before, after in pairs if not after and not run.before.is_retired(before)]
    removed_values = [
        before.label
        for before, after in pairs
        for type_id in (NOTE, ids.DESCRIPTION)
        if after and before.all_of(type_id) and not after.all_of(type_id)
    ]
    assert len(deleted) <= limit, run
    assert len(removed_values) <= limit, run


@after_every_run
def changes_of_owners_stay_within_the_limit(run):
    limit = 0 if "since" in run.options else run.world.setting("owners.max_changes")
    changed = [name for name in DATASETS if run.after.dataset_owners[name] != run.before.dataset_owners[name]]
    assert limit is None or len(changed) <= max(limit, run.options.get("allow_owner_changes") or 0), run


@after_every_run
def a_dataset_mapped_to_no_table_has_no_links_of_the_sync(run):
    for row in run.report["checks"] if run.is_clean and "since" not in run.options else ():
        if row["dataset"].rpartition(".")[2] in run.after.without_table:
            asset = run.after.assets[row["asset_id"]]
            own = [link for link in run.after.links_of(asset) if link.author == run.world.collibra.account]
            assert own == [], f"{asset.label} after the {run}"


def _tables_to_summarise(run):
    """The tables that the run's own assets are on or have left, and for a sync those of its datasets."""
    rows = run.report["changes"] if run.kind == "expiry" else run.report["checks"]
    tables = {run.after.table_named.get(row["dataset"].rpartition(".")[2]) for row in run.report["checks"]}
    for state in (run.before, run.after):
        for row in rows:
            if asset := state.assets.get(row["asset_id"]):
                tables |= state.tables_of(asset)
    if run.kind in ("narrowed", "core"):
        tables -= run.after.tables_in_doubt(run.datasets if run.kind == "narrowed" else ())
    return set(TABLES) if run.kind == "full" else tables - {None}


def _belongs_to(run, asset):
    if run.kind == "core":
        return asset.is_derived and asset.check is None and asset.name.startswith(_core_prefixes(run))
    return run.before.dataset_of.get(asset.check) in run.datasets


def _core_prefixes(run):
    return tuple(f"shop.{name}>" for name in run.datasets)


def _is_mapped(run, type_id):
    return type_id in run.world.setting(CUSTOM_MAPPING).values()


def _stewards_texts(asset):
    """Each text that a steward wrote is unique, so it is recognised on whichever asset it is."""
    texts = (*(each.value for each in asset.values), *asset.tags, *asset.comments) if asset else ()
    return {text for text in texts if str(text).startswith("steward-")}
