"""Which standing asset stands for which check."""

from collections import defaultdict
from dataclasses import dataclass

from integration.collibra.check_assets import Asset, CurrentState
from integration.identity import asset_id
from integration.sync.plan.changes import Leftover
from integration.util.warnings import Notices

_DEAD_LINK = (
    "Assets that another account made link to a deleted check, and are left alone. If the account is an earlier one"
    " of this sync, list it in collibra.previous_accounts"
)


@dataclass(frozen=True)
class Claims:
    # By check key. The first stands for the check, and the others are leftovers while it lives.
    assets: dict[str, list[Asset]]
    unlinked: list[Asset]

    def asset_of(self, key: str) -> Asset | None:
        return self.assets[key][0] if key in self.assets else None

    def leftovers(self, existing_keys: frozenset[str]) -> list[tuple[Asset, Leftover]]:
        doubles = [
            (asset, found[0]) for key, found in self.assets.items() if key in existing_keys for asset in found[1:]
        ]
        reasons = [(asset, f"its check has another asset, {kept.name}") for asset, kept in doubles]
        reasons += [(asset, "it has no link to a Soda check") for asset in self.unlinked]
        reasons.sort(key=lambda pair: (pair[0].name, pair[0].id))
        return [(asset, Leftover(asset.id, asset.name, reason)) for asset, reason in reasons]


def claim(
    standing: CurrentState, existing_keys: frozenset[str], domains: set[str], retired_status: str, notices: Notices
) -> Claims:
    assets = defaultdict(list, {asset.id: [asset] for asset in standing.derived})
    for asset in sorted(standing.linked, key=lambda each: _rank(each, standing, retired_status), reverse=True):
        keys = _keys(asset, standing, existing_keys)
        if len(keys) > 1:
            notices.warn("Assets that link to several Soda checks stand for none, and are left alone", asset.name)
        elif keys and asset.id not in standing.handmade:
            assets[keys.pop()].append(asset)
        elif asset.domain not in domains:
            continue  # Outside our domains, a steward's asset only refers to the check.
        elif keys & existing_keys:
            # A steward's asset may stand for a check that has no other, but is never a leftover.
            assets.setdefault(keys.pop(), [asset])
        elif keys:
            notices.warn(_DEAD_LINK, asset.name)
    return Claims(dict(assets), standing.unlinked)


def _rank(asset: Asset, standing: CurrentState, retired_status: str) -> tuple[bool, bool, int, str]:
    return asset.id not in standing.handmade, asset.status != retired_status, asset.created_on, asset.id


def _keys(asset: Asset, standing: CurrentState, existing_keys: frozenset[str]) -> set[str]:
    keys = set()
    for scope, check_id, names_organisation in asset.links:
        if scope in standing.scopes:
            keys.add(asset_id(scope, check_id))
        elif not names_organisation:
            # Only a live check shows that such a link is about our organisation.
            keys |= {asset_id(each, check_id) for each in standing.scopes} & existing_keys
    return keys
