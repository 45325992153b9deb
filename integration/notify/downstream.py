"""Finds, for the digests, the assets that use failing tables, and the people who hold roles on them."""

import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.downstream import DownstreamAsset, Subject, Users, first_few
from integration.collibra.model import CatalogAsset
from integration.collibra.read.downstream import DownstreamReader
from integration.collibra.resolve.config import ResolvedConfig
from integration.config import Config
from integration.errors import SyncError
from integration.history.notices import Audience
from integration.history.records import CheckState
from integration.notify.holders import RoleHolders
from integration.notify.recipients import subject_of
from integration.util.concurrency import CancelToken, Once

Resolve = Callable[[CollibraClient], ResolvedConfig]

_MAX_OWNERS_NAMED = 3
# After this, a quick lookup starts no further request. Each request also has its own short timeout.
_QUICK_SECONDS = 15


class Downstream:
    def __init__(self, client: Callable[[], CollibraClient], config: Config, resolve: Resolve) -> None:
        """The client is made when it is first needed."""
        self._client = client
        self._reader = Once(lambda: DownstreamReader(client(), resolve(client())))
        self._holders = Once(lambda: RoleHolders(client(), config))
        self._is_on = config.downstream is not False
        self._error: SyncError | None = None

    def users(self, states: Iterable[CheckState]) -> Users:
        """Raises SyncError. After a failure, it does so without another request."""
        subjects = {subject_of(each) for each in states if each.table_id and self._is_on}
        if self._error and subjects:
            raise self._error
        try:
            return self._reader().users(subjects) if subjects else {}
        except SyncError as error:
            self._error = error
            raise

    def audiences(self, roles: Sequence[str], states: Collection[CheckState]) -> dict[Subject, list[Audience]]:
        """One audience for each holder and subject, however many of their assets use it."""
        if not (users := {subject: assets for subject, assets in self.users(states).items() if assets}):
            return {}
        used = {CatalogAsset(each.id, each.full_name, each.domain) for assets in users.values() for each in assets}
        holders = self._holders().read(roles, used, "an affected asset")
        tables = {
            CatalogAsset(each.table_id, each.table_name, each.domain_id) for each in states if subject_of(each) in users
        }
        owners = self._holders().owners(tables)
        found = {}
        for subject, assets in users.items():
            by_holder: defaultdict[Audience, list[DownstreamAsset]] = defaultdict(list)
            for asset in assets:
                for holder in holders.get(asset.id, ()):
                    by_holder[holder].append(asset)
            named = _named(owners.get(subject.table_id, ()))
            found[subject] = [_with_assets(holder, held, subject, named) for holder, held in by_holder.items()]
        return found


class QuickDownstream(Downstream):
    """Gives up on a lookup that takes long, so that it does not hold up the digests about the tables themselves."""

    def __init__(
        self, client: Callable[[], CollibraClient], config: Config, resolve: Resolve, cancel: CancelToken
    ) -> None:
        """`cancel` must stop only this client."""
        super().__init__(client, config, resolve)
        self._cancel = cancel

    def users(self, states: Iterable[CheckState]) -> Users:
        with self._time_limit():
            return super().users(states)

    def audiences(self, roles: Sequence[str], states: Collection[CheckState]) -> dict[Subject, list[Audience]]:
        with self._time_limit():
            return super().audiences(roles, states)

    @contextmanager
    def _time_limit(self) -> Iterator[None]:
        reason = f"Collibra took more than {_QUICK_SECONDS} seconds."
        timer = threading.Timer(_QUICK_SECONDS, self._cancel.cancel, [reason])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _named(owners: Iterable[Audience]) -> str:
    addresses = sorted({address for each in owners for address in each.addresses})
    rest = len(addresses) - _MAX_OWNERS_NAMED
    return ", ".join(addresses[:_MAX_OWNERS_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def _with_assets(holder: Audience, assets: Sequence[DownstreamAsset], subject: Subject, owners: str) -> Audience:
    shown, rest = first_few(assets)
    named = tuple((each.id, each.name) for each in shown)
    return replace(holder, assets=named, other_assets=rest, table=subject.table_name, table_owners=owners)
