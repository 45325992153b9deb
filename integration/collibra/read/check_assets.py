"""Classifies the check assets in Collibra, and reads the contents of those that the sync may manage."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.model import CurrentState, ExistingAsset, StoredRelation
from integration.collibra.packed_contents import PackedContents
from integration.collibra.read.contents import read_values, stream_relations, stream_relations_of_uses, stream_values
from integration.collibra.read.score_scale import are_percentages, score_types, stored_score
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.relation_uses import FormerUse
from integration.config import Config
from integration.config.builtin_attributes import FRACTION, LAST_SYNC, LINK
from integration.config.fields import is_uuid
from integration.identity import CheckLink, Scope, derived_prefix, linked_checks, scope_prefix, spelled_scope
from integration.util.warnings import RunWarning

_UNKNOWN_ACCOUNT = (
    "Collibra does not say which account this is, so only the creators of the sync's assets count as its accounts."
    " Name other accounts in collibra.previous_accounts."
)


def read_current_state(
    client: CollibraClient,
    config: Config,
    resolved: ResolvedConfig,
    assets: Collection[ExistingAsset],
    contents: PackedContents,
    scopes: frozenset[Scope],
    adopts: bool,
    needs_all_checks: bool,
) -> CurrentState:
    """Classifies the listed `assets`, and reads their values and relations into `contents`."""
    prefixes = set(map(scope_prefix, scopes))
    derived = [asset for asset in assets if derived_prefix(asset.id) in prefixes]
    others = [asset for asset in assets if derived_prefix(asset.id) not in prefixes]
    respelt_prefixes = _respelt_prefixes(others, scopes)
    respelt = [asset for asset in others if derived_prefix(asset.id) in respelt_prefixes]
    others = [asset for asset in others if derived_prefix(asset.id) not in respelt_prefixes]
    accounts, warnings = _read_accounts(client, config, resolved, [*derived, *respelt])
    if adopts or needs_all_checks:
        others = _with_links(client, resolved, others, accounts)

    linked, unlinked, foreign = [], [], []
    for asset in others:
        is_generated = derived_prefix(asset.id) is not None
        if adopts and _may_link_to(asset, scopes):
            linked.append(asset)
        elif adopts and not (is_generated or asset.links) and asset.creator in accounts:
            if asset.type == resolved.check_type:
                unlinked.append(asset)
        elif is_generated or asset.links or asset.creator in accounts:
            foreign.append(asset)
    # An asset from before its Soda URL changed may also be from before the account changed.
    accounts |= {asset.creator for asset in linked if derived_prefix(asset.id) and asset.creator}
    with_contents = (*derived, *respelt, *linked, *unlinked, *(foreign if needs_all_checks else ()))
    with_subject = _read_contents(client, resolved, {asset.id for asset in with_contents}, contents)

    stewards_assets = [asset for asset in linked if not _was_synced(asset, resolved, accounts)]
    linked = [asset for asset in linked if _was_synced(asset, resolved, accounts)]
    _read_former_relations(client, resolved, [*derived, *respelt, *linked], with_subject, contents)
    all_checks = []
    if needs_all_checks:
        all_checks = _one_per_check([*derived, *respelt, *linked, *foreign], resolved, accounts)
    has_percentages = False
    if not config.collibra.general.passing_fraction_scale:
        has_percentages = _has_percentages(client, resolved, [*derived, *respelt, *linked, *unlinked], foreign)
    return CurrentState(
        scopes=scopes,
        accounts=accounts,
        derived=tuple(derived),
        respelt=tuple(respelt),
        linked=tuple(linked),
        unlinked=tuple(unlinked),
        foreign=tuple(foreign),
        all_checks=tuple(all_checks),
        of_unknown_origin=frozenset(asset.id for asset in linked if not _is_written_by(asset, accounts)),
        stewards_assets=tuple(stewards_assets),
        full_names=frozenset((asset.domain, asset.name) for asset in others if derived_prefix(asset.id) is None),
        has_percentages=has_percentages,
        warnings=tuple(warnings),
    )


def _respelt_prefixes(assets: list[ExistingAsset], scopes: frozenset[Scope]) -> set[str]:
    spellings = (spelled_scope(scope, asset.name) for scope in scopes for asset in assets)
    return {scope_prefix(scope) for scope in spellings if scope}


def _read_contents(
    client: CollibraClient, resolved: ResolvedConfig, assets: Collection[str], contents: PackedContents
) -> set[str]:
    """Returns the ids of the assets that have a configured relation to a table or column."""
    subject_uses = resolved.subject_uses()
    with_subject: set[str] = set()

    def add_relations(relations: list[StoredRelation]) -> None:
        contents.add_relations(relations)
        with_subject.update([each.asset for each in relations if (each.type, each.own_end) in subject_uses])

    types = {attribute.id for attribute in (*resolved.attributes.values(), *resolved.custom.values())}
    client.tasks.together(
        lambda: stream_values(client, assets, types, contents.add_values),
        lambda: stream_relations_of_uses(client, assets, resolved.relation_uses(), add_relations),
    )
    return with_subject


def _read_former_relations(
    client: CollibraClient,
    resolved: ResolvedConfig,
    assets: Collection[ExistingAsset],
    with_subject: set[str],
    contents: PackedContents,
) -> None:
    """Only an asset that is to be converted, or that has no configured relation yet, can have outdated ones."""
    to_convert = {asset.id for asset in assets if asset.type != resolved.check_type}
    not_linked = {asset.id for asset in assets} - with_subject if resolved.subject_uses() else set()

    def read(former: FormerUse) -> None:
        chosen = to_convert | not_linked if former.allowed and former.kind == "subject" else to_convert
        stream_relations(client, chosen, former.use.type, former.use.own_end, contents.add_relations)

    if to_convert or not_linked:
        client.tasks.map(read, resolved.former_relations)


def _one_per_check(
    assets: Iterable[ExistingAsset], resolved: ResolvedConfig, accounts: frozenset[str]
) -> list[ExistingAsset]:
    """As in adoption, the asset with the derived id is preferred, then one that the sync wrote, then the newest."""
    derived, adopted = [], {}
    for asset in sorted(assets, key=lambda each: (_is_written_by(each, accounts), each.created_on, each.id)):
        if derived_prefix(asset.id):
            derived.append(asset)
        elif len(asset.links) == 1 and _was_synced(asset, resolved, accounts):
            (only_link,) = asset.links
            adopted[only_link.check_id] = asset
    if adopted:
        link_type = resolved.attributes[LINK].id
        links = (value for asset in derived for value in asset.values if value.type == link_type)
        for link in links:
            if link.author in accounts:
                for target in linked_checks(str(link.value)):
                    adopted.pop(target.check_id, None)
    return [*derived, *adopted.values()]


def _with_links(
    client: CollibraClient, resolved: ResolvedConfig, assets: list[ExistingAsset], accounts: frozenset[str]
) -> list[ExistingAsset]:
    """A link that a steward adds beside the original one does not change which check an asset belongs to."""
    link_types = [resolved.attributes[LINK].id] if LINK in resolved.attributes else []
    # Outside the configured domains, an asset with a derived id is another deployment's.
    creators = {
        each.id: each.creator for each in assets if each.domain in resolved.domains or not derived_prefix(each.id)
    }
    original: defaultdict[str, set[CheckLink]] = defaultdict(set)
    added: defaultdict[str, set[CheckLink]] = defaultdict(set)
    for stored in read_values(client, creators, link_types):
        links = linked_checks(str(stored.value))
        if stored.author in accounts or stored.author == creators[stored.asset]:
            original[stored.asset] |= links
        elif not derived_prefix(stored.asset):
            added[stored.asset] |= links
    return [replace(asset, links=frozenset(original.get(asset.id) or added.get(asset.id) or ())) for asset in assets]


def _may_link_to(asset: ExistingAsset, scopes: frozenset[Scope]) -> bool:
    return any(link.may_be_in(scope) for link in asset.links for scope in scopes)


def _is_written_by(asset: ExistingAsset, accounts: frozenset[str]) -> bool:
    return asset.creator in accounts or any(value.author in accounts for value in asset.values)


def _was_synced(asset: ExistingAsset, resolved: ResolvedConfig, accounts: frozenset[str]) -> bool:
    """Soda's script may have run as an unknown account, but it leaves a last-sync date."""
    if _is_written_by(asset, accounts):
        return True
    date = resolved.attributes.get(LAST_SYNC)
    return date is not None and any(value.type == date.id for value in asset.values)


def _read_accounts(
    client: CollibraClient, config: Config, resolved: ResolvedConfig, derived: list[ExistingAsset]
) -> tuple[frozenset[str], list[RunWarning]]:
    # Only this sync derives these ids, so whoever created the assets was its account at the time.
    accounts = {resolved.account_id, *(asset.creator for asset in derived)}
    warnings = []
    if not resolved.account_id:
        warnings.append(RunWarning(_UNKNOWN_ACCOUNT))
    for account in config.collibra.previous_accounts:
        if is_uuid(account.lower()):
            accounts.add(account.lower())
            continue
        users = client.rows("/users", {"name": account, "includeDisabled": "true"})
        found = {user["id"] for user in users if str(user.get("userName")).casefold() == account.casefold()}
        if not found:
            warnings.append(RunWarning("collibra.previous_accounts names users that Collibra does not have", account))
        accounts |= found
    return frozenset(accounts - {""}), warnings


def _has_percentages(
    client: CollibraClient, resolved: ResolvedConfig, managed: Iterable[ExistingAsset], foreign: list[ExistingAsset]
) -> bool:
    if FRACTION not in resolved.attributes:
        return False
    detected = are_percentages(stored_score(asset.values, resolved) for asset in managed)
    if detected is not None:
        return detected
    # A first run follows the other syncs in the tenant, because aggregated scores average over all of them.
    by_asset = defaultdict(list)
    for value in read_values(client, {asset.id for asset in foreign}, set(score_types(resolved).values())):
        by_asset[value.asset].append(value)
    return bool(are_percentages(stored_score(values, resolved) for values in by_asset.values()))
