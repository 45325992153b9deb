"""The reader for a run on a few datasets. Its cost follows their size, and not the catalog's."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from integration.collibra.model import CurrentState, ExistingAsset
from integration.collibra.names import KnownTables
from integration.collibra.read.assets import CheckAssetReader, NameMatch
from integration.collibra.read.columns import read_possible_columns
from integration.collibra.read.sweep import is_always_targeted
from integration.collibra.read.tables import read_summaries_of
from integration.identity import asset_id, derived_prefix
from integration.model import Check

# Listing this many assets with their contents costs less than the requests for one check.
_LISTED_PER_CHECK = 10


@dataclass(frozen=True, kw_only=True, slots=True)
class WantedAssets:
    checks: Collection[Check]
    # The asset ids of the checks that could not be read, whose passes the run clears.
    ids: Collection[str]
    # For each dataset, the start of the full names that the sync gives its assets.
    name_starts: Collection[str]
    # The names of the datasets of the checks that could not be read.
    other_datasets: Collection[str]
    # Whether Soda's script may have created assets for the checks. Such an asset has a random id.
    may_be_from_script: bool


def is_most_of_catalog(reader: CheckAssetReader, checks: Collection[Check]) -> bool:
    """Whether reading the whole catalog costs less than finding the assets of so many checks."""
    return not is_always_targeted(checks) and reader.has_fewer_than(len(checks) * _LISTED_PER_CHECK)


def read_some_tables(
    reader: CheckAssetReader, wanted: WantedAssets, known_tables: Callable[[], KnownTables]
) -> CurrentState:
    """The wanted assets and, for table summaries, their tables with every check asset that is on them."""
    own = _read_wanted(reader, wanted, known_tables)
    if not reader.resolved.table_summary:
        return reader.state()
    # The run summarises its datasets' tables and those that its assets are on now, which a moved check is leaving.
    known = known_tables()
    table_of = reader.read_tables_of(own, known)
    tables = set(table_of.values())
    columns = read_possible_columns(reader.client, reader.resolved, tables, known.by_name.delimiter)
    reader.read_related(columns | table_of.keys() | {table.id for table in tables})
    # An asset of Soda's script is a leftover if its check has an asset of this tool, which may be on another table.
    links = (
        link for asset in reader.assets.values() if not derived_prefix(asset.id) for link in reader.links_of(asset)
    )
    reader.read_by_id({asset_id(link.scope, link.check_id) for link in links} - {each.key for each in wanted.checks})
    # The assets that were added since the first look-up may be on further tables and columns.
    table_of = reader.read_tables_of(reader.assets.values(), replace(known, of_subject=table_of))
    return replace(reader.state(), tables=read_summaries_of(reader.client, reader.resolved, tables), table_of=table_of)


def _read_wanted(
    reader: CheckAssetReader, wanted: WantedAssets, known_tables: Callable[[], KnownTables]
) -> list[ExistingAsset]:
    """Finds assets by the sync's names, by id, by the names of Soda's script, and by their tables and columns.

    Each way is tried only for the checks that have no asset yet.
    """
    ids = {*wanted.ids, *(check.key for check in wanted.checks)}
    reader.list_named(wanted.name_starts, "START")
    # Retired assets pile up, and need no contents unless their check is back.
    is_retired = reader.resolved.has_retired_status
    reader.read_synced_contents(each for each in reader.assets.values() if each.id in ids or not is_retired(each))
    # The check may have moved from another dataset, or a steward may have renamed its asset.
    reader.read_by_id(ids)
    own = dict(reader.assets)

    missing = [check for check in wanted.checks if check.key not in own]
    if wanted.may_be_from_script:
        # The full name that Soda's script gives an asset contains its dataset's name.
        names = [*wanted.other_datasets, *(check.dataset.name for check in missing)]
        linked, found = _read_script_assets(reader, names, "ANYWHERE")
        missing = [check for check in missing if check.id not in found]
        # Beside a leftover or a steward's asset there may be a renamed one, whose display name is still its check's.
        _, found = _read_script_assets(reader, (check.name for check in missing if check.id in linked), "EXACT")
        missing = [check for check in missing if check.id not in found]
    # An asset with another id and another name can only be found from its table or column. A Soda Core 3 check
    # has a `spelling`, and its asset may have an id that an earlier release derived from it.
    if subjects := {check.key for check in missing if wanted.may_be_from_script or check.spelling}:
        reader.read_related({each for key in subjects for each in known_tables().subjects_by_check.get(key, ())})

    check_ids = {check.id for check in wanted.checks}
    return [
        asset
        for asset in reader.assets.values()
        if asset.id in own
        or any(
            link.check_id in check_ids or asset_id(link.scope, link.check_id) in ids for link in reader.links_of(asset)
        )
    ]


def _read_script_assets(reader: CheckAssetReader, names: Iterable[str], mode: NameMatch) -> tuple[set[str], set[str]]:
    """The ids of the checks that any such asset links to, and of those whose search can end.

    Only an active asset that a sync has written ends it. Any other may be a leftover or a steward's.
    """
    reader.list_named(names, mode)
    assets = [asset for asset in reader.assets.values() if not derived_prefix(asset.id)]
    reader.read_synced_contents(assets)
    accounts = reader.state().sync_accounts()
    linked, found = set[str](), set[str]()
    for asset in assets:
        check_ids = {link.check_id for link in reader.links_of(asset)}
        linked |= check_ids
        if asset.is_written_by(accounts) and not reader.resolved.has_retired_status(asset):
            found |= check_ids
    return linked, found
