"""Reads what a run on a few datasets needs besides their assets: evidence that a check is new, and its table's checks.

Whatever remains in doubt makes the run read all check assets.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta

from integration.attributes.checks import LAST_SYNC, LINK
from integration.collibra.model import CatalogAsset, CurrentState, ExistingAsset
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.read.columns import read_possible_columns, read_table_of_each
from integration.collibra.read.contents import read_last_write
from integration.collibra.read.tables import read_summaries_of
from integration.model import Check
from integration.sync.inputs import Matches
from integration.sync.match.classify import Catalog, classify, sync_accounts
from integration.sync.read.assets import MAX_ID_LOOK_UPS

# How far Soda's clock may be ahead of Collibra's.
_CLOCK_TOLERANCE = timedelta(minutes=5)


def complete_state(reader: CheckAssetReader, catalog: Catalog, matches: Matches) -> CurrentState | None:
    """`catalog` has the assets that were found for the run's checks. None if all check assets have to be read."""
    client, resolved, known = reader.client, reader.resolved, catalog.known
    checks = [check for check in known.checks if check.key in known.selected_keys]
    new = [check for check in checks if check.key not in catalog.by_key]
    if known.adopts and not _are_newer_than_script(new, reader, catalog):
        return None
    # An asset under a former id may have been renamed, and then only its link to the table leads to it.
    with_former_ids = {check.dataset.id for check in new if check.spelling}
    if not (resolved.table_summary or with_former_ids):
        return catalog.state

    own = [asset for asset in catalog.assets.values() if asset.is_managed]
    table_of = read_tables_of_assets(reader, own, matches, matches.table_by_subject())
    if not with_former_ids <= _linked_datasets(checks, catalog, table_of):
        return None
    # These include the tables that checks are leaving.
    tables = set(table_of.values())
    columns = read_possible_columns(client, resolved, tables, matches.known_tables.delimiter)
    reader.read_related(columns | table_of.keys() | {table.id for table in tables})
    if not resolved.table_summary:
        return reader.state()

    table_of = read_tables_of_assets(reader, reader.assets.values(), matches, table_of)
    summaries = read_summaries_of(client, resolved, tables)
    state = replace(reader.state(), tables=summaries, table_of=table_of)
    keys = _keys_in_doubt(classify(state, known, catalog.rules))
    if len(keys) > MAX_ID_LOOK_UPS:
        return None
    reader.read_by_id(keys)
    state = replace(state, check_assets=dict(reader.assets))
    # Only all assets show whether another author is a steward or the sync of another source.
    authors = {value.author for table in summaries.values() for value in table.values}
    return state if keys <= reader.assets.keys() and authors <= sync_accounts(state) else None


def read_tables_of_assets(
    reader: CheckAssetReader, assets: Iterable[ExistingAsset], matches: Matches, table_of: Mapping[str, CatalogAsset]
) -> dict[str, CatalogAsset]:
    """`table_of`, and the table of each further table or column that the assets are related to."""
    uses = reader.resolved.subject_uses(with_former=True)
    relations = (each for asset in assets for each in asset.relations if each.use in uses)
    others = {CatalogAsset(each.other, each.other_name) for each in relations if each.other not in table_of}
    return {**table_of, **read_table_of_each(reader.client, reader.resolved, others, matches.known_tables)}


def _are_newer_than_script(checks: Collection[Check], reader: CheckAssetReader, catalog: Catalog) -> bool:
    """Whether Soda created each check too late for its script to have made an asset for it."""
    if not checks:
        return True
    attributes = reader.resolved.attributes
    if LINK not in attributes:
        return False  # The guard on creating assets then depends on all leftovers.
    last_write: defaultdict[str, int] = defaultdict(int)
    for check in catalog.known.checks:
        if asset := catalog.by_key.get(check.key):
            times = [value.modified_on for value in asset.values if value.author in catalog.accounts]
            last_write[check.dataset.id] = max([last_write[check.dataset.id], *times])
    rest = [check for check in checks if not _is_created_after(check, last_write[check.dataset.id])]
    if not rest or LAST_SYNC not in attributes:
        return not rest
    # A new dataset has no asset to tell by. But the script writes a last-sync date on every asset that it creates.
    anywhere = read_last_write(reader.client, attributes[LAST_SYNC].id)
    return all(_is_created_after(check, anywhere) for check in rest)


def _is_created_after(check: Check, epoch_milliseconds: int | None) -> bool:
    if not (check.created_at and epoch_milliseconds):
        return False
    return (check.created_at - _CLOCK_TOLERANCE).timestamp() * 1000 > epoch_milliseconds


def _linked_datasets(checks: Iterable[Check], catalog: Catalog, table_of: Mapping[str, CatalogAsset]) -> set[str]:
    """The ids of the datasets that have an asset on a table."""
    assets = ((check.dataset.id, catalog.by_key[check.key]) for check in checks if check.key in catalog.by_key)
    return {dataset for dataset, asset in assets if any(each.other in table_of for each in catalog.subjects_of(asset))}


def _keys_in_doubt(catalog: Catalog) -> set[str]:
    """The checks outside the run whose asset on a summarised table is a leftover if they have another one elsewhere."""
    return {
        asset.check_key
        for asset in catalog.assets.values()
        if asset.check_key
        and asset.check_key != asset.id
        and asset.check_key not in catalog.known.selected_keys
        and (asset.counts or catalog.rules.values_of(asset)[LAST_SYNC] is not None)
        and not asset.is_retired
        and not catalog.tables_of(asset).isdisjoint(catalog.state.tables)
    }
