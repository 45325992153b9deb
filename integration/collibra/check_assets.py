"""The check assets that stand in Collibra, with the contents of those that may be ours."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from integration.collibra.asset_contents import (
    StoredRelation,
    StoredValue,
    read_values,
    stream_relations,
    stream_values,
)
from integration.collibra.client import CollibraClient, id_of
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.packed_contents import PackedContents
from integration.config import builtin_attributes
from integration.config.fields import is_uuid
from integration.identity import Scope, derived_prefix, linked_checks, scope_prefix
from integration.util.json_values import Json, as_number


@dataclass(slots=True)
class Asset:
    id: str
    name: str
    display_name: str
    domain: str
    status: str
    creator: str
    created_on: int
    shelf: PackedContents
    # The Soda checks that it links to; read only for assets whose id is not a derived one.
    links: frozenset[tuple[Scope, str, bool]] = frozenset()

    @property
    def values(self) -> list[StoredValue]:
        return self.shelf.values(self.id)

    @property
    def ties(self) -> list[StoredRelation]:
        return self.shelf.ties(self.id)


@dataclass(frozen=True)
class CurrentState:
    scopes: frozenset[Scope]
    # Assets whose ids were derived in one of the scopes.
    derived: list[Asset]
    # Assets with random ids that link to one of the scopes, or may.
    linked: list[Asset]
    # Assets with random ids that one of our accounts made, with no link to Soda.
    unlinked: list[Asset]
    # Assets that a sync of another scope made.
    foreign: list[Asset]
    # The ids of the linked assets that a person made, and that no sync has written to.
    handmade: frozenset[str]
    # The domain and full name of every check asset with a random id.
    full_names: frozenset[tuple[str, str]]
    accounts: frozenset[str]
    holds_percentages: bool


def read_current_state(
    client: CollibraClient, setup: ResolvedConfig, scopes_of_source: Callable[[], frozenset[Scope]], adopts: bool
) -> CurrentState:
    shelf = PackedContents()
    assets = [_asset(row, shelf) for row in client.rows("/assets", {"typeIds": [setup.check_type]})]
    scopes = scopes_of_source()
    prefixes = set(map(scope_prefix, scopes))
    derived = [asset for asset in assets if derived_prefix(asset.id) in prefixes]
    random = {asset.id: asset for asset in assets if derived_prefix(asset.id) is None}
    accounts = _accounts(client, setup, derived)
    if adopts:
        _read_links(client, setup, random, accounts)
    linked = [each for each in random.values() if any(scope in scopes or not named for scope, _, named in each.links)]
    unlinked = [each for each in random.values() if adopts and not each.links and each.creator in accounts]
    ours = {asset.id: asset for asset in (*derived, *linked, *unlinked)}
    _fill(shelf, client, setup, ours)
    foreign = [
        asset
        for asset in assets
        if asset.id not in ours and (asset.id not in random or asset.links or asset.creator in accounts)
    ]
    handmade = frozenset(asset.id for asset in linked if not _is_synced(asset, setup, accounts))
    # A steward's asset has a say in the scale only until the sync has assets of its own.
    scored = (asset for asset in ours.values() if not derived or asset.id not in handmade)
    percentages = _holds_percentages(client, setup, scored, foreign)
    full_names = frozenset((asset.domain, asset.name) for asset in random.values())
    return CurrentState(scopes, derived, linked, unlinked, foreign, handmade, full_names, accounts, percentages)


def _fill(shelf: PackedContents, client: CollibraClient, setup: ResolvedConfig, assets: Collection[str]) -> None:
    types = {attribute.id for attribute in (*setup.fields.values(), *setup.custom.values())}
    client.context.tasks.together(
        lambda: stream_values(client, assets, types, shelf.add_value),
        lambda: stream_relations(client, assets, setup.subject_relation, "target", shelf.add_relation),
        lambda: stream_relations(client, assets, setup.dimension_relation, "source", shelf.add_relation),
    )


def _asset(row: Json, shelf: PackedContents) -> Asset:
    return Asset(
        sys.intern(row["id"]),
        row.get("name") or "",
        row.get("displayName") or row.get("name") or "",
        sys.intern(id_of(row, "domain")),
        sys.intern(id_of(row, "status")),
        sys.intern(row.get("createdBy") or ""),
        row.get("createdOn") or 0,
        shelf,
    )


def _read_links(
    client: CollibraClient, setup: ResolvedConfig, assets: dict[str, Asset], accounts: frozenset[str]
) -> None:
    """A link that a steward adds beside the sync's own does not change which check an asset stands for."""
    link = setup.fields.get(builtin_attributes.LINK)
    added: defaultdict[str, set[tuple[Scope, str, bool]]] = defaultdict(set)
    for stored in read_values(client, assets, [link.id] if link else []):
        asset, links = assets[stored.asset], linked_checks(str(stored.value))
        if stored.author in accounts or stored.author == asset.creator:
            asset.links |= links
        else:
            added[asset.id] |= links
    for asset_id, links in added.items():
        assets[asset_id].links = assets[asset_id].links or frozenset(links)


def _is_synced(asset: Asset, setup: ResolvedConfig, accounts: frozenset[str]) -> bool:
    """Soda's script may have run as an account that we do not know, but it leaves a last-sync date."""
    date = setup.fields.get(builtin_attributes.LAST_SYNC)
    marked = any(value.author in accounts or (date and value.type == date.id) for value in asset.values)
    return marked or asset.creator in accounts


def _accounts(client: CollibraClient, setup: ResolvedConfig, derived: list[Asset]) -> frozenset[str]:
    context = client.context
    accounts = {setup.account_id}
    if not setup.account_id:
        accounts = {asset.creator for asset in derived}
        context.notices.warn(
            "Collibra does not say which account this is, so only whoever made this tool's assets counts as ours."
            " Name other accounts in collibra.previous_accounts."
        )
    for account in context.config.collibra.previous_accounts:
        if is_uuid(account.lower()):
            accounts.add(account.lower())
            continue
        users = client.rows("/users", {"name": account, "includeDisabled": "true"})
        found = {user["id"] for user in users if str(user.get("userName")).casefold() == account.casefold()}
        if not found:
            context.notices.warn("collibra.previous_accounts names users that Collibra does not have", account)
        accounts |= found
    return frozenset(accounts - {""})


def _holds_percentages(
    client: CollibraClient, setup: ResolvedConfig, ours: Iterable[Asset], foreign: list[Asset]
) -> bool:
    attribute = setup.fields.get(builtin_attributes.FRACTION)
    if attribute is None or client.context.config.collibra.general.passing_fraction_scale:
        return False
    scores = {as_number(value.value) for asset in ours for value in asset.values if value.type == attribute.id}
    # A first run follows the syncs that share the tenant, since roll-ups average over all their scores.
    if not any(scores):
        scores = {
            as_number(each.value) for each in read_values(client, {asset.id for asset in foreign}, [attribute.id])
        }
    return any((score or 0) > 1 for score in scores)
