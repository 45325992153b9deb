"""Divides a plan's asset changes into batches. A batch makes one bulk call for each kind of write."""

from itertools import chain, zip_longest
from random import Random

from integration.collibra.write.items import grouped
from integration.sync.plan.changes import AssetChange

# About how many values the asset of a new check has. A batch has room for this many items per check of its size.
_ITEMS_PER_CHECK = 10


def into_batches(changes: list[AssetChange], size: int, seed: float) -> list[list[AssetChange]]:
    """Calls on one dimension wait for each other, so a batch has one dimension, and its neighbours have others."""
    by_dimension, rest = [], []
    for group in grouped(changes, _dimension):
        full, unfilled = _fill(group, size)
        by_dimension.append(full)
        rest += unfilled
    mixed, last = _fill(rest, size)
    batches = [batch for batch in chain(*zip_longest(*by_dimension), mixed, [last]) if batch]
    # Each run starts at another batch, so that the same ones do not always use up the request budget.
    start = int(Random(seed).random() * len(batches))
    return batches[start:] + batches[:start]


def _dimension(change: AssetChange) -> str:
    return next((relation.other for relation in change.relations if relation.kind == "dimension"), "")


def _fill(changes: list[AssetChange], size: int) -> tuple[list[list[AssetChange]], list[AssetChange]]:
    """The full batches, and the changes that remain. A batch is full once it has no room for a whole check."""
    full, batch = [], []
    room = size * _ITEMS_PER_CHECK
    for change in changes:
        batch.append(change)
        room -= _items(change)
        if room < _ITEMS_PER_CHECK:
            full.append(batch)
            batch = []
            room = size * _ITEMS_PER_CHECK
    return full, batch


def _items(change: AssetChange) -> int:
    """The room that a change takes.

    Only a change that replaces existing values takes less than a whole check. Its PATCH can simply be repeated, whereas
    an unanswered POST or DELETE is verified with up to one read per asset, which counts against the request budget.
    """
    if change.is_removal or change.fields or change.relations or change.tags or not change.values:
        return _ITEMS_PER_CHECK
    if any(value.id is None or value.new is None for value in change.values):
        return _ITEMS_PER_CHECK
    return min(len(change.values), _ITEMS_PER_CHECK)
