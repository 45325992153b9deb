"""Connects a run to the history: what it recalls for the plan, its intent before the writes, and their outcome.

The functions import the history's SQL when they first need it, for the reason that history/access.py gives.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from integration.history.access import History
from integration.history.notices import Subscription
from integration.history.records import AddedOwner, Observation, Recalled, Run, RunOutcome, SodaChanges, Transition
from integration.model import Dataset
from integration.sync.apply.plan import Applied
from integration.sync.match.classify import Catalog
from integration.sync.plan.changes import DatasetUpdate, Plan
from integration.sync.scope import Scope
from integration.util import clock

if TYPE_CHECKING:
    from integration.history.database import Database


def recall(history: History, catalog: Catalog, is_whole: bool) -> Catalog:
    """With `is_whole`, the result also has the checks that have neither an asset nor a place in the source."""

    def read(database: "Database") -> Recalled:
        from integration.history import recording

        assets = catalog.assets.values()
        keys = None if is_whole else {*catalog.known.existing_keys, *catalog.assets, *map(catalog.recorded_key, assets)}
        with database.read() as connection:
            return recording.recall(connection, history.tenant, history.filters, keys, clock.now())

    return replace(catalog, recalled=history.attempt(read, Recalled()))


class Recorder:
    def __init__(self, history: History, run: Run, scope: Scope, subscriptions: Sequence[Subscription]) -> None:
        self._subscriptions = subscriptions
        self._history = history
        self._run = run
        self._scope = scope
        self._number: int | None = None
        self._newly_added: set[AddedOwner] = set()

    @property
    def is_recorded(self) -> bool:
        return self._number is not None

    def preview(self, observations: Iterable[Observation]) -> list[Transition] | None:
        """The transitions that `record_intent` would return, or None without a history."""

        def read(database: "Database") -> list[Transition]:
            from integration.history import recording

            with database.read() as connection:
                return recording.preview_checks(connection, self._run, observations, clock.now())

        return self._history.attempt(read, None)

    def record_intent(
        self, plan: Plan, observations: Iterable[Observation], datasets: Iterable[Dataset], catalog: Catalog | None
    ) -> list[Transition] | None:
        """Returns the transitions, or None if nothing was recorded."""
        if self._scope.since and not (plan.changes or plan.updates or any(observations)):
            return None
        recalled = catalog.recalled if catalog else Recalled()
        present = {dataset.id: {owner.id for owner in dataset.owners} for dataset in datasets}
        known = {(dataset, owner) for dataset, owners in recalled.added_owners.items() for owner in owners}
        added = self._added(plan.updates)
        self._newly_added = added - known
        intent = SodaChanges(
            unconfirmed=[update.entry() for update in plan.updates],
            added=added,
            # Whoever adds one of these again makes them Soda's own owner.
            dropped={(dataset, owner) for dataset, owner in known if owner not in present.get(dataset, (owner,))},
        )
        is_full = self._scope.source in ("cloud", "core") and not self._scope.is_narrowed

        def write(database: "Database") -> list[Transition]:
            from integration.history import recording
            from integration.history.queueing import Queue

            with database.write() as connection:
                number, now = recording.add_run(connection, self._run, is_full), clock.now()
                transitions = recording.record_checks(connection, self._run, number, observations, now)
                recording.record_soda_changes(connection, self._run.tenant, number, intent)
                queue = Queue(connection, self._run.tenant, number, self._subscriptions, now)
                own = _own_keys(plan, catalog) if catalog and self._subscriptions else set()
                queue.inherit(own)
                queue.add_transitions(transitions)
                queue.add_open_failures(own)
                queue.add_reminders()
            self._number = number
            return transitions

        return self._history.attempt(write, None)

    def record_outcome(self, applied: Applied | None, outcome: RunOutcome) -> None:
        """A run that failed before its intent is recorded here, unless it is one of recent changes.

        Without `applied`, it is unknown what was written, so the intent stays.
        """
        if self._number is None and (self._scope.since or outcome != "failed"):
            return

        def write(database: "Database") -> None:
            from integration.history import recording

            with database.write() as connection:
                number = self._number or recording.add_run(connection, self._run, is_full=False)
                recording.end_run(connection, number, outcome)
                if applied:
                    recording.record_soda_changes(connection, self._run.tenant, number, self._soda_changes(applied))

        self._history.attempt(write, None)

    def _soda_changes(self, applied: Applied) -> SodaChanges:
        added = self._added((*applied.updates, *applied.unconfirmed_updates))
        removed = {each for update in applied.updates for each in _owner_difference(update, is_added=False)}
        return SodaChanges(
            confirmed=[update.entry() for update in applied.updates],
            unconfirmed=[update.entry() for update in applied.unconfirmed_updates],
            added=added,
            dropped=(self._newly_added - added) | removed,
        )

    def _added(self, updates: Iterable[DatasetUpdate]) -> set[AddedOwner]:
        """The owners that --restore-soda gives back are Soda's own."""
        chosen = updates if self._scope.is_cloud else ()
        return {each for update in chosen for each in _owner_difference(update, is_added=True)}


def _own_keys(plan: Plan, catalog: Catalog) -> set[str]:
    """The checks that this run's config is about. Other configs may record theirs in the same history."""
    return {*(catalog.history_key(row.check.key) for row in plan.checks), *map(catalog.recorded_key, catalog.managed())}


def _owner_difference(update: DatasetUpdate, is_added: bool) -> set[AddedOwner]:
    if update.owners is None:
        return set()
    old, new = ({owner.id for owner in side} for side in (update.dataset.owners, update.owners))
    return {(update.dataset.id, owner) for owner in (new - old if is_added else old - new)}
