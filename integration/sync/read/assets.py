"""Chooses which check assets to read: those of the run's datasets where that is enough, and otherwise all of them.

It may read more than the run needs. What each asset is, the classification decides.
"""

from collections.abc import Collection

from integration.attributes.checks import LINK
from integration.collibra.model import ExistingAsset
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.read.sweep import is_always_targeted
from integration.config import Config
from integration.identity import derived_prefix, linked_checks, scope_prefix
from integration.sync.match.check_keys import KnownChecks
from integration.sync.match.classify import Catalog, Rules, classify, sync_accounts

# Each id takes one request, whereas the full listing reads many assets with each.
MAX_ID_LOOK_UPS = 100
# Listing this many assets with their contents costs less than the look-ups for one check.
_LISTED_PER_CHECK = 10


def read_all_assets(reader: CheckAssetReader, reads_links: bool) -> None:
    reader.list_all()
    _read_contents(reader, list(reader.assets.values()), reads_links)


def read_assets_by_dataset(
    reader: CheckAssetReader, rules: Rules, known: KnownChecks, narrowed: bool, config: Config
) -> Catalog | None:
    """The assets of the run's checks, by name and by id. None if all check assets have to be read instead."""
    keys, general = known.selected_keys, config.collibra.general
    checks = [check for check in known.checks if check.key in keys]
    if not is_always_targeted(checks) and reader.has_fewer_than(len(checks) * _LISTED_PER_CHECK):
        return None
    # A scan's datasets that the config excludes may have assets to retire.
    names = {check.dataset.qualified_name for check in (checks if narrowed else known.checks)}
    reader.list_named((name.strip() + general.naming_delimiter for name in names), "START")
    missing = [check for check in checks if check.key not in reader.assets]
    if len(missing) > MAX_ID_LOOK_UPS:
        return None
    # The check may have moved from another dataset, or a steward may have renamed its asset.
    reader.read_by_id(check.key for check in missing)
    if known.adopts:
        # An adopted asset keeps the full name from Soda's script, which contains the dataset's name.
        reader.list_named((check.dataset.name for check in missing if check.key not in reader.assets), "ANYWHERE")
    relevant = list(reader.assets.values())
    # An asset under a check's former id may have a result to clear.
    if narrowed and not any(check.spelling for check in checks):
        prefixes = set(map(scope_prefix, known.scopes))
        relevant = [asset for asset in relevant if asset.id in keys or derived_prefix(asset.id) not in prefixes]
    _read_contents(reader, relevant, reads_links=known.adopts)

    catalog = classify(reader.state(), known, rules)
    # A retired asset may be a leftover, if its check has adopted one with a name that was not searched.
    adopted = (asset for key, asset in catalog.by_key.items() if key in keys and asset.id != key)
    return None if any(map(rules.has_retired_status, adopted)) else catalog


def _read_contents(reader: CheckAssetReader, assets: Collection[ExistingAsset], reads_links: bool) -> None:
    """Links are read first, so that the other contents of stewards' assets need not be."""
    resolved, accounts = reader.resolved, sync_accounts(reader.state())
    others = [asset for asset in assets if not derived_prefix(asset.id)]
    if reads_links and LINK in resolved.attributes:
        reader.read_values((asset.id for asset in others), [resolved.attributes[LINK].id])
    wanted = [asset.id for asset in assets if derived_prefix(asset.id)]
    for asset in others if reads_links else ():
        if asset.creator in accounts or any(linked_checks(str(each.value)) for each in asset.values):
            wanted.append(asset.id)
    reader.read_contents(wanted)
