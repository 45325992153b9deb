"""Reads the check assets: those of the run's datasets where that is enough, and otherwise all of them."""

import logging
from collections.abc import Callable, Collection, Mapping

from integration.collibra.client import CollibraClient
from integration.collibra.model import CurrentState, ExistingAsset
from integration.collibra.read.assets import CheckListing
from integration.collibra.read.check_assets import read_current_state
from integration.collibra.read.score_scale import proves_scale, stored_score
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.config.builtin_attributes import FRACTION
from integration.identity import derived_prefix, scope_prefix
from integration.model import Check, Snapshot, Source
from integration.sync.match.adoption import adopt
from integration.sync.match.selection import Selection
from integration.sync.options import Options

log = logging.getLogger(__name__)

# Each id takes one request, whereas the full listing reads many assets with each.
_MAX_ID_LOOK_UPS = 100


def read_current(
    client: CollibraClient,
    config: Config,
    resolved: ResolvedConfig,
    options: Options,
    source: Source,
    read_source: Callable[[], tuple[Snapshot, Selection]],
) -> CurrentState:
    needs_all_checks = options.expire_stale or bool(resolved.table_summary)
    # An asset to remove may have any name, and so may one that --explain is asked about.
    may_remove = source.capabilities.removes and not options.narrowed
    if not (needs_all_checks or may_remove or options.keep_inputs):
        if current := _read_by_dataset(client, config, resolved, options, source, *read_source()):
            return current
        log.info("Reading all check assets, because those named after the datasets are not enough")
    listing = CheckListing(client, resolved)
    assets = listing.all()
    adopts = source.capabilities.adopts
    return read_current_state(
        client, config, resolved, assets, listing.contents, source.scopes(), adopts, needs_all_checks
    )


def _read_by_dataset(
    client: CollibraClient,
    config: Config,
    resolved: ResolvedConfig,
    options: Options,
    source: Source,
    snapshot: Snapshot,
    selection: Selection,
) -> CurrentState | None:
    """None unless every check's asset is found, because only a full listing shows that a check has none."""
    checks = [check for of_dataset in selection.checks.values() for check in of_dataset]
    keys = frozenset(check.key for check in checks)
    scopes, adopts = source.scopes(), source.capabilities.adopts
    # A scan's datasets that the config excludes may have assets to retire.
    datasets = {check.dataset.id: check.dataset for check in (checks if options.narrowed else snapshot.checks)}
    delimiter = config.collibra.general.naming_delimiter

    listing = CheckListing(client, resolved)
    assets = listing.named((each.qualified_name.strip() + delimiter for each in datasets.values()), "START")
    if not keys <= assets.keys():
        if not adopts:
            return None
        # An adopted asset keeps the full name from Soda's script, which contains the dataset's name.
        assets |= listing.named((check.dataset.name for check in checks if check.key not in assets), "ANYWHERE")
    relevant = list(assets.values())
    # An asset under a check's former id may have a result to clear.
    if options.narrowed and not any(check.former_ids for check in checks):
        prefixes = set(map(scope_prefix, scopes))
        relevant = [asset for asset in relevant if asset.id in keys or derived_prefix(asset.id) not in prefixes]

    current = read_current_state(
        client, config, resolved, relevant, listing.contents, scopes, adopts, needs_all_checks=False
    )
    adoption = adopt(current, snapshot.existing_keys, keys, resolved.domains, config.removal.retired_status_id)
    if not keys <= adoption.assets.keys() or not _scale_is_known(current, checks, resolved, config):
        return None
    chosen = {key: adoption.assets[key][0] for key in keys}
    if _may_have_preferred_assets(client, chosen, config.removal.retired_status_id):
        return None
    return current


def _may_have_preferred_assets(client: CollibraClient, chosen: Mapping[str, ExistingAsset], retired: str) -> bool:
    """Whether an adopted asset may be a leftover, because the check's own asset has a name that was not searched."""
    adopted = {key: asset for key, asset in chosen.items() if asset.id != key}
    if len(adopted) > _MAX_ID_LOOK_UPS or any(asset.status == retired for asset in adopted.values()):
        return True
    return any(client.tasks.map(lambda key: client.find(f"/assets/{key}"), sorted(adopted)))


def _scale_is_known(current: CurrentState, checks: Collection[Check], resolved: ResolvedConfig, config: Config) -> bool:
    general = config.collibra.general
    if general.passing_fraction_scale or FRACTION not in resolved.attributes:
        return True
    # A score of 0 is the same in both scales.
    if not any(check.score(general.score) for check in checks):
        return True
    return any(proves_scale(stored_score(asset.values, resolved)) for asset in current.by_id().values())
