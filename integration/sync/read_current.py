"""Reads the check assets: those of the run's datasets where that is enough, and otherwise all of them."""

import logging
from collections.abc import Callable, Collection

from integration.collibra.check_assets import read_current_state
from integration.collibra.check_listing import CheckListing
from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.model import CurrentState
from integration.collibra.score_scale import proves_scale, stored_score
from integration.config import Config
from integration.config.builtin_attributes import FRACTION
from integration.identity import derived_prefix, scope_prefix
from integration.model import Check, Snapshot, Source
from integration.sync.options import Options
from integration.sync.plan.adoption import adopt
from integration.sync.plan.selection import Selection

log = logging.getLogger(__name__)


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
    if options.narrowed:
        prefixes = set(map(scope_prefix, scopes))
        relevant = [asset for asset in relevant if asset.id in keys or derived_prefix(asset.id) not in prefixes]

    current = read_current_state(
        client, config, resolved, relevant, listing.contents, scopes, adopts, needs_all_checks=False
    )
    adoption = adopt(current, snapshot.existing_keys, keys, resolved.domains, config.removal.retired_status_id)
    if keys <= adoption.assets.keys() and _scale_is_known(current, checks, resolved, config):
        return current
    return None


def _scale_is_known(current: CurrentState, checks: Collection[Check], resolved: ResolvedConfig, config: Config) -> bool:
    general = config.collibra.general
    if general.passing_fraction_scale or FRACTION not in resolved.attributes:
        return True
    # A score of 0 is the same in both scales.
    if not any(check.score(general.score) for check in checks):
        return True
    return any(proves_scale(stored_score(asset.values, resolved)) for asset in current.by_id().values())
