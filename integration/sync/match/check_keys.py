"""Which check an existing asset is for: by its id, by an id that the check had earlier, or by its link to Soda.

A check's key is the id that a new asset of it would get, so the key also tells the check's scope.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from integration.attributes.checks import LINK
from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.identity import CheckLink, IdScope, asset_id, derived_prefix, linked_checks, scope_prefix
from integration.model import Check
from integration.sync.match.former_ids import find_former_ids, own_prefixes


@dataclass(frozen=True, kw_only=True, slots=True)
class KnownChecks:
    """What a run knows of its source. The defaults are those of a run that has none."""

    scopes: frozenset[IdScope] = frozenset()
    # Whether Soda's script may have created assets for these checks.
    adopts: bool = False
    checks: Sequence[Check] = ()
    # The keys of all checks that the source lists, and of those that the run syncs.
    existing_keys: frozenset[str] = frozenset()
    selected_keys: frozenset[str] = frozenset()


def _links_of(asset: ExistingAsset, resolved: ResolvedConfig, accounts: Collection[str]) -> set[CheckLink]:
    """A link that a steward adds beside the original one does not change which check an asset is for."""
    is_derived = derived_prefix(asset.id) is not None
    if LINK not in resolved.attributes:
        return set()
    values = [each for each in asset.values if each.type == resolved.attributes[LINK].id]
    original = [each for each in values if each.author in accounts or asset.creator in (each.creator, each.author)]
    links = {link for each in original for link in linked_checks(str(each.value))}
    if links:
        return links
    added = {link for each in values for link in linked_checks(str(each.value))}
    # A link from which the asset's id was derived is its own, even if an unknown account wrote it.
    return {link for link in added if not is_derived or asset_id(link.scope, link.check_id) == asset.id}


class CheckKeys:
    """Finds an asset's check by, in this order, the asset's id, an id that the check had earlier, and its link.

    Most of the work is for one vendor quirk: a URL of Soda Cloud can gain or lose its organisation, and a check's key
    then changes with its scope.
    """

    def __init__(
        self, assets: Collection[ExistingAsset], known: KnownChecks, resolved: ResolvedConfig, accounts: frozenset[str]
    ) -> None:
        self._known = known
        # Only Soda Cloud's checks have links, and a scan can have hundreds of scopes.
        self._linked_scopes = sorted(known.scopes) if known.adopts else []
        self._prefixes = set(map(scope_prefix, known.scopes))
        spelled = own_prefixes(assets, known.scopes)
        of_own_tables = [asset for asset in assets if derived_prefix(asset.id) in spelled]
        self.former = find_former_ids(of_own_tables, known.checks, known.existing_keys, resolved)

        accounts |= {asset.creator for asset in of_own_tables}
        unmatched = (asset for asset in assets if asset.id not in known.existing_keys)
        linked = [(asset, links) for asset in unmatched if (links := _links_of(asset, resolved, accounts))]
        # Outside the configured domains, an asset with a derived id is another deployment's, whatever its link.
        self._links = {
            asset.id: links
            for asset, links in linked
            if asset.domain in resolved.domains or not derived_prefix(asset.id)
        }
        self._linked_by_derived = {
            (link.host_scope, link.check_id) for asset, links in linked if derived_prefix(asset.id) for link in links
        }
        # The organisation of each check that any link names one for, which groups its assets in any kind of run.
        self._organisations = {
            (link.host_scope, link.check_id): link.scope
            for links in self._links.values()
            for link in links
            if link.scope != link.host_scope
        }
        # By the key that a check would have in each of the run's scopes, the key that it has now.
        self._current_keys = {
            asset_id(scope, check.id): check.key
            for check in (known.checks if len(self._linked_scopes) > 1 else ())
            for scope in self._linked_scopes
        }
        # The scope that each id prefix stands for now, as shown by its assets whose checks still exist.
        self._scope_of = {
            derived_prefix(asset): scope
            for asset, links in self._links.items()
            for link in links
            if derived_prefix(asset) and (scope := self._existing_scope(link))
        }
        self._scope_of.update((scope_prefix(scope), scope) for scope in known.scopes)

        # Only Soda Cloud's assets get a link, so without links nothing tells its scopes from Soda Core's.
        self._has_links = LINK in resolved.attributes and f"collibra.attribute_types.{LINK}" not in resolved.warnings
        self._cloud_prefixes = {
            *(derived_prefix(asset.id) for asset, _ in linked),
            *map(scope_prefix, self._linked_scopes),
        }

    def has_derived_twin(self, asset: ExistingAsset) -> bool:
        """Whether an asset of this tool links to the same check, with or without the organisation."""
        links = self._links.get(asset.id, ())
        return any((link.host_scope, link.check_id) in self._linked_by_derived for link in links)

    def is_core(self, asset: ExistingAsset) -> bool:
        prefix = derived_prefix(asset.id)
        if not self._known.adopts and (prefix in self._prefixes or asset.id in self.former.keys):
            return True
        return self._has_links and prefix is not None and prefix not in self._cloud_prefixes

    def of(self, asset: ExistingAsset) -> set[str]:
        """Several keys are an ambiguous match. Those in other scopes count only if there is none in the run's."""
        if asset.id in self._known.existing_keys:
            return {asset.id}
        if key := self.former.keys.get(asset.id) or self._current_keys.get(asset.id):
            return {key}
        keys = {self._of_link(link, asset) for link in self._links.get(asset.id, ())}
        if not keys and derived_prefix(asset.id):
            return {asset.id}
        return set(filter(self.is_own, keys)) or keys

    def is_own(self, key: str) -> bool:
        """Whether the key is that of a check in the run's scopes."""
        return key in self._known.existing_keys or key in self.former.keys or derived_prefix(key) in self._prefixes

    def _of_link(self, link: CheckLink, asset: ExistingAsset) -> str:
        prefix = derived_prefix(asset.id) or scope_prefix(link.scope)
        scope = self._existing_scope(link) or self._scope_of.get(prefix)
        if scope is None and link.scope == link.host_scope and link.scope not in self._known.scopes:
            scope = self._organisations.get((link.host_scope, link.check_id))
        return asset_id(scope or link.scope, link.check_id)

    def _existing_scope(self, link: CheckLink) -> IdScope | None:
        """Only a check that still exists proves which organisation a link without one is about."""
        scopes = (link.scope, *filter(link.may_be_in, self._linked_scopes))
        return next((each for each in scopes if asset_id(each, link.check_id) in self._known.existing_keys), None)
