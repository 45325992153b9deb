"""Decides which existing asset belongs to which check. An asset that Soda's script created is adopted by its link."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product

from integration.collibra.model import CurrentState, ExistingAsset
from integration.identity import Scope, asset_id, derived_prefix
from integration.sync.plan.changes import Leftover
from integration.util.warnings import RunWarning

_SEVERAL_LINKS = "Assets that link to several Soda checks are not adopted, and are left alone"
_OTHER_ACCOUNT = (
    "Assets that another account created link to a Soda check, and are left alone. If the account is an earlier one"
    " of this sync or of Soda's script, list it in collibra.previous_accounts"
)


@dataclass(frozen=True, slots=True)
class Adoption:
    # By check key. The first asset is the check's, and any others are duplicates.
    assets: dict[str, list[ExistingAsset]]
    warnings: tuple[RunWarning, ...]
    # Further assets that an earlier derivation of ids created for checks that have one.
    surplus: tuple[ExistingAsset, ...] = ()

    def asset_of(self, key: str) -> ExistingAsset | None:
        return self.assets[key][0] if key in self.assets else None


def adopt(
    current: CurrentState,
    existing_keys: frozenset[str],
    synced_keys: Collection[str],
    domains: Collection[str],
    retired_status: str,
) -> Adoption:
    """`existing_keys` are those of all checks in the source, and `synced_keys` those of the checks in this run."""

    def preference(asset: ExistingAsset) -> tuple[bool, bool, bool, int, str]:
        is_generated = derived_prefix(asset.id) is not None
        is_active = asset.status != retired_status
        return is_generated, is_active, asset.id not in current.of_unknown_origin, asset.created_on, asset.id

    candidates = defaultdict(list, {asset.id: [asset] for asset in current.derived})
    former_scopes = _former_scopes(current, existing_keys)
    warnings = []
    for asset in sorted(current.linked, key=preference, reverse=True):
        keys = _linked_keys(asset, current, existing_keys)
        if not keys and (scope := former_scopes.get(derived_prefix(asset.id))):
            keys = {asset_id(scope, link.check_id) for link in asset.links}
        if len(keys) > 1:
            warnings.append(RunWarning(_SEVERAL_LINKS, asset.name))
        elif keys:
            candidates[keys.pop()].append(asset)

    # Soda's script may have run as an unknown account. It shows by having created assets that checks now use.
    script_accounts = {found[0].creator for key, found in candidates.items() if key in synced_keys}
    assets = {}
    left_alone = []
    for key, found in candidates.items():
        managed = []
        for asset in found:
            is_in_use = asset is found[0] and asset.id not in current.of_unknown_origin
            if is_in_use or asset.creator in current.accounts or asset.creator in script_accounts:
                managed.append(asset)
            else:
                left_alone.append(asset)
        if managed:
            assets[key] = managed
    for asset in current.stewards_assets:
        if not _linked_keys(asset, current, existing_keys) <= assets.keys():
            left_alone.append(asset)
    warnings += [RunWarning(_OTHER_ACCOUNT, asset.name) for asset in left_alone if asset.domain in domains]
    return Adoption(assets, tuple(warnings))


def find_leftovers(
    adoption: Adoption, current: CurrentState, existing_keys: frozenset[str]
) -> list[tuple[ExistingAsset, Leftover]]:
    """Duplicate assets of checks that still exist, and the sync account's assets that link to no check."""
    reasons = [(asset, "it has no link to a Soda check") for asset in current.unlinked]
    for key, (kept, *duplicates) in adoption.assets.items():
        if key in existing_keys:
            reasons += [(asset, f"its check has another asset, {kept.name}") for asset in duplicates]
    reasons.sort(key=lambda pair: (pair[0].name, pair[0].id))
    return [(asset, Leftover(asset_id=asset.id, name=asset.name, reason=reason)) for asset, reason in reasons]


def _linked_keys(asset: ExistingAsset, current: CurrentState, existing_keys: frozenset[str]) -> set[str]:
    keys = set()
    for link in asset.links:
        if link.scope in current.scopes:
            keys.add(asset_id(link.scope, link.check_id))
        else:
            # Only a check that still exists proves that such a link is about this organisation.
            keys |= {
                asset_id(scope, link.check_id) for scope in current.scopes if link.may_be_in(scope)
            } & existing_keys
    return keys


def _former_scopes(current: CurrentState, existing_keys: frozenset[str]) -> dict[str | None, Scope]:
    """The scope that each earlier id prefix has become, as shown by assets of that prefix whose checks still exist."""
    scopes: dict[str | None, Scope] = {}
    for asset in current.linked:
        prefix = derived_prefix(asset.id)
        if prefix and prefix not in scopes:
            for scope, link in product(current.scopes, asset.links):
                if link.may_be_in(scope) and asset_id(scope, link.check_id) in existing_keys:
                    scopes[prefix] = scope
    return scopes
