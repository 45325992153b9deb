"""Writes a plan's asset changes to Collibra, in bulk and side by side, and records what landed."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from typing import TypeVar

from integration.collibra.check_assets import CurrentState
from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import ResolvedConfig
from integration.config import builtin_attributes
from integration.model import Reject
from integration.sync.apply.recheck import Recheck
from integration.sync.apply.sender import Sender
from integration.sync.apply.triage import Triage
from integration.sync.apply.writes import Step, Write, writes_of
from integration.sync.plan.changes import AssetChange, RelationChange, ValueChange
from integration.sync.result import RunResult

log = logging.getLogger(__name__)
audit = logging.getLogger("integration.audit")
T = TypeVar("T")

_LARGEST_CALL = 1000
# Results go before the status, or a run that died between the two would leave them in the roll-ups.
_REMOVAL_STEPS = (Step.DELETE_VALUES, Step.CHANGE_ASSETS, Step.DELETE_ASSETS)


class AssetWriter:
    def __init__(
        self, client: CollibraClient, setup: ResolvedConfig, standing: CurrentState, result: RunResult
    ) -> None:
        self._context = client.context
        self._setup = setup
        self._result = result
        # By asset id, until its change is recorded.
        self._landed: dict[str, list[Write]] = {}
        self._stale: dict[str, list[Write]] = {}
        # The writes of a suspected kind, and those that must follow one of them.
        self._waiting: list[Write] = []
        self._following: list[Write] = []
        # Assets with a waiting write; with later steps that wait for it; and with later steps that are off.
        self._unfinished: set[str] = set()
        self._stalled: set[str] = set()
        self._blocked: set[str] = set()
        self._recheck = Recheck(client, setup, standing.accounts)
        self._sender = Sender(client, self._recheck, self._on_landed)
        kinds, notices = _kinds_in(standing), self._context.notices
        self._triage = Triage(self._sender, setup, kinds, notices, self._on_rejected, self._on_waiting)

    def write_all(self, changes: Sequence[AssetChange]) -> None:
        def write(batch: list[AssetChange]) -> None:
            self._write_batch(batch)
            self._context.advance("Collibra assets", len(batch), len(changes))

        try:
            for removals in (False, True):
                chosen = [change for change in changes if change.is_removal == removals]
                self._context.tasks.map(write, _batches(chosen, self._context.tuning.batch_size))
                self._finish_waiting()
                self._settle()
        finally:
            self._record(changes)
        if self._triage.outage:
            raise self._triage.outage

    def _write_batch(self, batch: list[AssetChange]) -> None:
        self._landed.update((change.asset_id, []) for change in batch)
        self._write_steps([write for change in batch for write in writes_of(change, self._setup.check_type)])
        self._record([change for change in batch if change.asset_id not in self._unfinished])

    def _write_steps(self, writes: list[Write]) -> None:
        """Send these writes, which are all removals or none, in the order of their steps."""
        for step in _REMOVAL_STEPS if writes[0].change.is_removal else Step:
            due = [write for write in writes if write.step is step and write.change.asset_id not in self._blocked]
            self._following += [write for write in due if write.change.asset_id in self._stalled]
            self._land([write for write in due if write.change.asset_id not in self._stalled])
        assets = {write.change.asset_id for write in writes}
        self._land([write for asset in assets for write in self._stale.pop(asset, ())])

    def _land(self, writes: list[Write]) -> None:
        for chunk in _chunks(writes, _LARGEST_CALL):
            self._triage.land(self._sender.uncontested(chunk))
            self._sender.doubt_contested(chunk)

    def _finish_waiting(self) -> None:
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            by_asset = defaultdict(list)
            stale = (self._stale.pop(write.change.asset_id, ()) for write in waiting)
            for write in chain(self._triage.reconsider(waiting), self._following, chain.from_iterable(stale)):
                by_asset[write.change.asset_id].append(write)
            self._following, self._stalled = [], set()
            batches = _chunks(list(by_asset.values()), self._context.tuning.batch_size)
            self._context.tasks.map(lambda batch: self._write_steps(list(chain(*batch))), batches)

    def _settle(self) -> None:
        """Remove what was written twice."""
        doubtful, self._sender.doubtful = self._sender.doubtful, []
        for step in (Step.CREATE_VALUES, Step.CREATE_RELATIONS):
            if writes := [write for write in doubtful if write.step is step]:
                self._land(self._recheck.surplus(writes))
        self._finish_waiting()

    def _record(self, changes: Sequence[AssetChange]) -> None:
        landed = (_as_landed(change, self._landed.pop(change.asset_id, [])) for change in changes)
        self._result.changes.extend([change for change in landed if change])

    def _on_waiting(self, write: Write) -> None:
        self._waiting.append(write)
        self._unfinished.add(write.change.asset_id)
        if write.opens_the_way:
            self._stalled.add(write.change.asset_id)

    def _on_landed(self, writes: list[Write]) -> None:
        for write in writes:
            if (landed := self._landed.get(write.change.asset_id)) is not None:
                landed.append(write)

    def _on_rejected(self, write: Write, reason: str, status: int | None) -> None:
        """`status` is None for a write that a general cause kept from being sent."""
        change, part = write.change, write.part
        if isinstance(part, ValueChange):
            reject = Reject("value", change.dataset, change.check, f"{part.type.name}: {reason}", write.item)
            if write.step is Step.CHANGE_VALUES and status in (400, 422) and not self._is_link(part):
                # The old value is no longer true.
                stale = Write(Step.DELETE_VALUES, change, part._replace(new=None), part.id)
                self._stale.setdefault(change.asset_id, []).append(stale)
        elif part:
            reject = Reject("relation", change.dataset, change.check, f"{part.other_name}: {reason}", write.item)
        else:
            reject = Reject("asset", change.dataset, change.check, reason, write.item)
        self._result.rejects.append(replace(reject, tolerable=status not in (None, 500)))
        if write.opens_the_way:
            self._blocked.add(change.asset_id)

    def _is_link(self, value: ValueChange) -> bool:
        return value.type == self._setup.fields.get(builtin_attributes.LINK)


def _batches(changes: list[AssetChange], size: int) -> list[list[AssetChange]]:
    """Calls on one dimension take turns, so a batch keeps to one dimension, and its neighbours to others."""
    by_dimension = defaultdict(list)
    for change in changes:
        by_dimension[next((each.other for each in change.relations if each.kind == "dimension"), "")].append(change)
    lanes, rest = [], []
    for group in by_dimension.values():
        full = len(group) - len(group) % size
        lanes.append(_chunks(group[:full], size))
        rest += group[full:]
    return [batch for batch in chain(*zip_longest(*lanes)) if batch] + _chunks(rest, size)


def _chunks(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _as_landed(change: AssetChange, writes: list[Write]) -> AssetChange | None:
    if not writes:
        return None
    asset_landed = any(write.part is None for write in writes)
    if change.action == "create":
        log.info("Successfully created the asset of '%s' on %s", change.check, change.dataset)
    elif change.action == "update":
        log.debug("Successfully updated the asset of '%s' on %s", change.check, change.dataset)
    elif asset_landed:
        audit.info("Successfully %sd the asset '%s' (%s)", change.action, change.check, change.asset_id)
    return replace(
        change,
        action="update" if change.fields and not asset_landed else change.action,
        fields=change.fields if asset_landed else (),
        values=tuple(write.part for write in writes if isinstance(write.part, ValueChange)),
        relations=tuple(write.part for write in writes if isinstance(write.part, RelationChange)),
    )


def _kinds_in(standing: CurrentState) -> set[str]:
    kinds = set()
    for asset in (*standing.derived, *standing.linked):
        kinds.add(asset.domain)
        kinds.update((value.type for value in asset.values), (tie.type for tie in asset.ties))
    return kinds
