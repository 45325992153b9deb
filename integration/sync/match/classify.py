"""Decides once, for every feature, whose each check asset is, whether it counts, what it shows and where it is."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto

from integration.collibra.model import CurrentState, ExistingAsset, StoredRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.history.records import REMOVED, Recalled, Standing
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

    @property
    def standing(self) -> Standing:
        result = self.result
        if self.is_retired:
            return Standing(REMOVED)
        return Standing(result.status or "notEvaluated", result.failing_since, result.last_run)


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
    # Whether a key is that of a check in the run's scopes.
    is_own_key: Callable[[str], bool]
    recalled: Recalled = field(default_factory=Recalled)

    def recorded_key(self, asset: CheckAsset) -> str:
        """A check's key can change with its scope or spelling, but the history keeps the one that it had first."""
        if asset.id == asset.check_key or derived_prefix(asset.id):
            return asset.id
        return self.recalled.adopted_keys.get(asset.id) or asset.check_key or asset.id

    def history_key(self, check_key: str) -> str:
        asset = self.by_key.get(check_key)
        return self.recorded_key(asset) if asset else check_key

    def last_standing(self, check_key: str) -> Standing | None:
        """The check's state before this run: the recorded one, unless its asset shows a later day's result."""
        asset, recorded = self.by_key.get(check_key), self.recalled.standings.get(self.history_key(check_key))
        if asset and (recorded is None or self._is_later(asset.result.last_run, recorded.last_run)):
            return asset.standing
        return recorded

    def is_superseded(self, last_run: datetime | None, asset: CheckAsset) -> bool:
        """Whether the asset has a later run. Collibra stores only its day, and the history has its time."""
        if last_run is None:
            return False
        recorded = self.recalled.standings.get(self.recorded_key(asset))
        known = (asset.result.last_run, recorded.last_run if recorded else None)
        return any(self._is_later(each, last_run) for each in known)

    def _is_later(self, time: datetime | None, other: datetime | None) -> bool:
        """A time in the future is an error, and must not block every result."""
        return time is not None and other is not None and other < time <= self.staleness.now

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
        is_own_key=classifier.keys.is_own,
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
        self.keys = CheckKeys(assets, known, resolved, state.accounts)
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
            counts=is_chosen and not is_retired and (is_synced or not self.keys.has_derived_twin(asset)),
            is_synced=is_synced,
            is_surplus=asset.id in self.keys.former.surplus,
            is_core=self.keys.is_core(asset),
        )

    def warnings(self, assets: Iterable[CheckAsset], by_key: Collection[str]) -> Iterator[RunWarning]:
        for asset in (each for each in assets if each.origin is Origin.STEWARD):
            keys = set(filter(self.keys.is_own, self.keys.of(asset)))
            may_be_synced = self._may_be_synced(asset)
            # A steward's own asset may well refer to a check that has an asset.
            is_expected = not may_be_synced and all(key in by_key for key in keys)
            if len(keys) > 1 and may_be_synced:
                yield RunWarning(_SEVERAL_LINKS, asset.name)
            elif keys and asset.domain in self._resolved.domains and not is_expected:
                yield RunWarning(_OTHER_ACCOUNT, asset.name)

    def _key_of(self, asset: ExistingAsset) -> str | None:
        keys = self.keys.of(asset)
        return keys.pop() if len(keys) == 1 else None

    def _is_own(self, asset: ExistingAsset) -> bool:
        key = self._key_by_id[asset.id]
        return self.keys.is_own(key) if key else any(map(self.keys.is_own, self.keys.of(asset)))

    def _origin(self, asset: ExistingAsset, key: str | None, is_chosen: bool) -> Origin:
        if key is None:
            is_unlinked = self._known.adopts and not self.keys.of(asset)
            is_own = asset.creator in self.accounts and asset.type == self._resolved.check_type
            return Origin.LEFTOVER if is_unlinked and is_own else Origin.STEWARD
        if not self._may_be_synced(asset):
            return Origin.STEWARD
        if not self.keys.is_own(key):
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
