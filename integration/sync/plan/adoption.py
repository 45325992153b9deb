"""Decides which existing asset belongs to which check. An asset that Soda's script created is adopted by its link."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from integration.collibra.model import CurrentState, ExistingAsset
from integration.identity import asset_id
from integration.sync.plan.changes import Leftover
from integration.util.warnings import RunWarning

_SEVERAL_LINKS = "Assets that link to several Soda checks are not adopted, and are left alone"
_DEAD_LINK = (
    "Assets that another account created link to a deleted check, and are left alone. If the account is an earlier one"
    " of this sync, list it in collibra.previous_accounts"
)


@dataclass(frozen=True)
class Adoption:
    # By check key. The first asset is the check's, and any others are duplicates.
    assets: dict[str, list[ExistingAsset]]
    warnings: tuple[RunWarning, ...]

    def asset_of(self, key: str) -> ExistingAsset | None:
        return self.assets[key][0] if key in self.assets else None


def adopt(
    current: CurrentState, existing_keys: frozenset[str], domains: Collection[str], retired_status: str
) -> Adoption:
    def preference(asset: ExistingAsset) -> tuple[bool, bool, int, str]:
        return asset.id not in current.created_by_people, asset.status != retired_status, asset.created_on, asset.id

    assets = defaultdict(list, {asset.id: [asset] for asset in current.derived})
    warnings = []
    for asset in sorted(current.linked, key=preference, reverse=True):
        keys = _linked_keys(asset, current, existing_keys)
        if len(keys) > 1:
            warnings.append(RunWarning(_SEVERAL_LINKS, asset.name))
        elif keys and asset.id not in current.created_by_people:
            assets[keys.pop()].append(asset)
        elif asset.domain not in domains:
            continue  # Outside the configured domains, a steward's asset only refers to the check.
        elif keys & existing_keys:
            # A steward's asset is adopted for a check that has no other, but is never a leftover.
            assets.setdefault(keys.pop(), [asset])
        elif keys:
            warnings.append(RunWarning(_DEAD_LINK, asset.name))
    return Adoption(dict(assets), tuple(warnings))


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
    for scope, check_id, names_organisation in asset.links:
        if scope in current.scopes:
            keys.add(asset_id(scope, check_id))
        elif not names_organisation:
            # Only a check that still exists proves that such a link is about this organisation.
            keys |= {asset_id(each, check_id) for each in current.scopes} & existing_keys
    return keys
