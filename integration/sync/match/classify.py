"""Decides once, for every feature, whose each check asset is, whether it counts, what it shows and where it is."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from integration.collibra.model import CurrentState, ExistingAsset, StoredRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.identity import derived_prefix
from integration.sync.match.check_keys import CheckKeys, KnownChecks
from integration.sync.match.stored_results import Staleness, StoredResult, stored_result
from integration.util.warnings import RunWarning

_SEVERAL_LINKS = "Assets that link to several Soda checks are not adopted, and are left alone"
_OTHER_ACCOUNT = (
    "Assets that another account created link to a Soda check, and are left alone. If the account is an earlier one"
    " of this sync or of Soda's script, list it in collibra.previous_accounts"
)


class Origin(Enum):
    # The asset of one of the source's checks, which this tool created or adopted from Soda's script.
    DERIVED = auto()
    ADOPTED = auto()
    # A further asset of such a check, or one that the sync's account created without a link.
    LEFTOVER = auto()
    # The asset of another organisation's or another source's check.
    OTHER_SYNC = auto()
    STEWARD = auto()


@dataclass(frozen=True, kw_only=True, slots=True)
class CheckAsset(ExistingAsset):
    origin: Origin
    # The key of its check, unless it is for none or for several.
    check_key: str | None
    result: StoredResult
    is_retired: bool
    # Whether it is the one active asset of its check. This depends on no account, so every kind of run agrees on it.
    counts: bool
    # Whether a sync is known to have written it. One that counts may still be a steward's copy.
    is_synced: bool
    # Whether an earlier derivation of ids created it for a Soda Core check that has another asset.
    is_surplus: bool
    # Whether it is known to be the asset of a Soda Core check.
    is_core: bool

    @property
    def is_managed(self) -> bool:
        return self.origin in (Origin.DERIVED, Origin.ADOPTED, Origin.LEFTOVER)


@dataclass(frozen=True, kw_only=True, slots=True)
class Catalog:
    """The classified check assets, and what they were classified from."""

    state: CurrentState
    known: KnownChecks
    resolved: ResolvedConfig
    staleness: Staleness
    assets: Mapping[str, CheckAsset]
    # By check key, the asset that each of the source's checks uses.
    by_key: Mapping[str, CheckAsset]
    # The accounts that this source's sync has used, and those that any source's has.
    accounts: frozenset[str]
    all_accounts: frozenset[str]
    warnings: tuple[RunWarning, ...]

    def subjects_of(self, asset: ExistingAsset) -> list[StoredRelation]:
        """Its relations to the tables and columns that it is on. Until it is converted, its earlier ones count too."""
        resolved = self.resolved
        uses = resolved.subject_uses(with_former=asset.type != resolved.check_type)
        return [relation for relation in asset.relations if relation.use in uses]

    def tables_of(self, asset: ExistingAsset) -> set[str]:
        table_of = self.state.table_of
        return {table_of[each.other].id for each in self.subjects_of(asset) if each.other in table_of}

    def counted(self) -> Iterator[CheckAsset]:
        return (asset for asset in self.assets.values() if asset.counts)

    def is_in_domains(self, asset: ExistingAsset) -> bool:
        return asset.domain in self.resolved.domains

    def managed(self) -> Iterator[CheckAsset]:
        """The assets that this source's sync may remove: its own, in the configured domains."""
        return (asset for asset in self.assets.values() if asset.is_managed and self.is_in_domains(asset))


def classify(state: CurrentState, known: KnownChecks, resolved: ResolvedConfig, staleness: Staleness) -> Catalog:
    classifier = _Classifier(state, known, resolved, staleness)
    assets = {asset.id: classifier.classify(asset) for asset in state.check_assets.values()}
    in_use = (each for each in assets.values() if each.origin in (Origin.DERIVED, Origin.ADOPTED))
    by_key = {asset.check_key: asset for asset in in_use if asset.check_key}
    return Catalog(
        # Classifying this state again, after some changes, then reuses the results that are already decoded.
        state=replace(state, check_assets=assets),
        known=known,
        resolved=resolved,
        staleness=staleness,
        assets=assets,
        by_key=by_key,
        accounts=classifier.accounts,
        all_accounts=classifier.all_accounts,
        warnings=tuple(classifier.warnings(assets.values(), by_key)),
    )


class _Classifier:
    def __init__(self, state: CurrentState, known: KnownChecks, resolved: ResolvedConfig, staleness: Staleness) -> None:
        assets = state.check_assets.values()
        self._known = known
        self._resolved = resolved
        self._results = {
            each.id: each.result if isinstance(each, CheckAsset) else stored_result(each, resolved, staleness)
            for each in assets
        }
        self.all_accounts = state.sync_accounts()
        self._keys = CheckKeys(assets, known, resolved, state.accounts)
        self._key_by_id = {asset.id: self._key_of(asset) for asset in assets}
        own = (each for each in assets if derived_prefix(each.id) and self._is_own(each))
        self.accounts = state.accounts | {asset.creator for asset in own} - {""}

        # By check key, the asset that stands for the check.
        self._chosen: dict[str, ExistingAsset] = {}
        for asset in assets:
            if (key := self._key_by_id[asset.id]) and self._may_be_synced(asset):
                other = self._chosen.get(key)
                self._chosen[key] = max(asset, other, key=self._preference) if other else asset
        # Soda's script may have run as an unknown account. It shows by having created assets that checks now use.
        self._script_accounts = {self._chosen[key].creator for key in known.selected_keys & self._chosen.keys()}

    def classify(self, asset: ExistingAsset) -> CheckAsset:
        key = self._key_by_id[asset.id]
        is_chosen = key is not None and self._chosen.get(key) is asset
        result = self._results[asset.id]
        # Retiring removes the result. If it is there, a steward set the status on a check that still runs.
        is_retired = result.is_empty and (self._resolved.has_retired_status(asset) or result.has_lost_sync_date)
        is_synced = is_chosen and (key in self._known.selected_keys or asset.is_written_by(self.all_accounts))
        return CheckAsset(
            id=asset.id,
            name=asset.name,
            display_name=asset.display_name,
            domain=asset.domain,
            contents=asset.contents,
            type=asset.type,
            status=asset.status,
            creator=asset.creator,
            created_on=asset.created_on,
            origin=self._origin(asset, key, is_chosen),
            check_key=key,
            is_retired=is_retired,
            result=result,
            counts=is_chosen and not is_retired and (is_synced or not self._keys.has_derived_twin(asset)),
            is_synced=is_synced,
            is_surplus=asset.id in self._keys.former.surplus,
            is_core=self._keys.is_core(asset),
        )

    def warnings(self, assets: Iterable[CheckAsset], by_key: Collection[str]) -> Iterator[RunWarning]:
        for asset in (each for each in assets if each.origin is Origin.STEWARD):
            keys = set(filter(self._keys.is_own, self._keys.of(asset)))
            may_be_synced = self._may_be_synced(asset)
            # A steward's own asset may well refer to a check that has an asset.
            is_expected = not may_be_synced and all(key in by_key for key in keys)
            if len(keys) > 1 and may_be_synced:
                yield RunWarning(_SEVERAL_LINKS, asset.name)
            elif keys and asset.domain in self._resolved.domains and not is_expected:
                yield RunWarning(_OTHER_ACCOUNT, asset.name)

    def _key_of(self, asset: ExistingAsset) -> str | None:
        keys = self._keys.of(asset)
        return keys.pop() if len(keys) == 1 else None

    def _is_own(self, asset: ExistingAsset) -> bool:
        key = self._key_by_id[asset.id]
        return self._keys.is_own(key) if key else any(map(self._keys.is_own, self._keys.of(asset)))

    def _origin(self, asset: ExistingAsset, key: str | None, is_chosen: bool) -> Origin:
        if key is None:
            is_unlinked = self._known.adopts and not self._keys.of(asset)
            is_own = asset.creator in self.accounts and asset.type == self._resolved.check_type
            return Origin.LEFTOVER if is_unlinked and is_own else Origin.STEWARD
        if not self._may_be_synced(asset):
            return Origin.STEWARD
        if not self._keys.is_own(key):
            return Origin.OTHER_SYNC
        if derived_prefix(asset.id):
            return Origin.DERIVED if is_chosen else Origin.LEFTOVER
        if asset.creator in self.accounts or asset.creator in self._script_accounts:
            return Origin.ADOPTED if is_chosen else Origin.LEFTOVER
        return Origin.ADOPTED if is_chosen and asset.is_written_by(self.accounts) else Origin.STEWARD

    def _may_be_synced(self, asset: ExistingAsset) -> bool:
        """Soda's script leaves a last-sync date, whatever its account. So does a steward who copies an asset."""
        if self._results[asset.id].last_sync:
            return True
        # Someone who once published a scan under their own account must not lose their own assets to this source.
        return asset.is_written_by(self.accounts if self._is_own(asset) else self.all_accounts)

    def _preference(self, asset: ExistingAsset) -> tuple[bool, bool, bool, int, str]:
        # The status counts here even beside a result, because the choice must not change when a run clears that.
        is_wanted = not self._resolved.has_retired_status(asset)
        is_derived = derived_prefix(asset.id) is not None
        return is_derived, is_wanted, asset.is_written_by(self.all_accounts), asset.created_on, asset.id
