"""Chooses between one full scan (a sweep) and many targeted look-ups, whichever costs less."""

import logging
from collections.abc import Callable, Iterable, Sequence, Sized
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from integration.collibra.client import CollibraClient
from integration.collibra.rows import Row
from integration.errors import ClientError, InconsistentListingError
from integration.util.json_values import Json

log = logging.getLogger(__name__)
T = TypeVar("T")

# Reading this many rows takes about as long as one more request.
_ROWS_PER_REQUEST = 200
# So few concurrent look-ups take no longer than the count and the sweep would.
_ALWAYS_TARGETED = 12
# Keeps a URL under 4,000 characters.
_IDS_PER_URL = 70
# So does this length of a name, even when each character is escaped.
LONGEST_SEARCH = 300


def is_always_targeted(targets: Sized) -> bool:
    return len(targets) <= _ALWAYS_TARGETED


def is_sweep_cheaper(client: CollibraClient, route: str, sweep: Json, targets: Sized) -> bool:
    cap = len(targets) * _ROWS_PER_REQUEST
    return not is_always_targeted(targets) and client.count(route, sweep, cap) < cap


def look_up(
    client: CollibraClient,
    route: str,
    sweep: Json,
    targets: Sequence[Json],
    keep: Callable[[Any], T | None],
    row_type: type[Row] | None = None,
) -> list[T]:
    """What `keep` makes of the rows that match `sweep`, or of those that also match one of `targets`.

    `keep` must return None for rows that no target asks for. A row that two targets find may come twice.
    It is given each row as a `row_type`, or as a dict if there is none.
    """

    def keep_page(rows: Iterable[Any]) -> list[T]:
        return [kept for kept in map(keep, rows) if kept is not None]

    return list(chain.from_iterable(look_up_pages(client, route, sweep, targets, keep_page, row_type)))


def look_up_pages(
    client: CollibraClient,
    route: str,
    sweep: Json,
    targets: Sequence[Json],
    keep: Callable[[Any], T],
    row_type: type[Row] | None,
    split_by: str | None = None,
) -> list[T]:
    """Like `look_up`, but `keep` is given many rows at a time, which is faster for the longest listings.

    `split_by` names a list parameter. The choice is made for each of its values, and each has its own cursor.
    """
    sweeping = is_sweep_cheaper(client, route, sweep, targets)
    log.debug("%s for %d targets: %s", route, len(targets), "one sweep" if sweeping else "targeted look-ups")
    cursors: list[Json] = [{split_by: [value]} for value in sweep[split_by]] if split_by else [{}]

    def read(query: Json, reread: bool) -> list[T]:
        return _read(client, route, {**sweep, **query}, keep, reread, row_type)

    def read_target(target: Json) -> list[T]:
        halves = _halves(target)
        try:
            return read(target, reread=not halves)
        except InconsistentListingError:
            if not halves:
                raise
            # Fewer ids give fewer rows, and a single page needs no stable order.
            return [kept for half in halves for kept in read_target(half)]

    if sweeping:
        try:
            return list(chain.from_iterable(client.tasks.map(partial(read, reread=False), cursors)))
        except InconsistentListingError:
            log.debug("%s has no stable order, so targeted look-ups replace the sweep", route)
    elif split_by and not is_always_targeted(targets):
        small = _with_few_rows(client, route, sweep, split_by, len(targets) * _ROWS_PER_REQUEST)
        large = [value for value in sweep[split_by] if value not in small]
        swept = client.tasks.map(lambda value: read({split_by: [value]}, reread=True), small)
        # One look-up for each target covers all the remaining values.
        sweep = {**sweep, split_by: large}
        targeted = client.tasks.map(read_target, targets if large else [])
        return list(chain(*swept, *targeted))
    return list(chain.from_iterable(client.tasks.map(read_target, targets)))


def _with_few_rows(client: CollibraClient, route: str, sweep: Json, parameter: str, cap: int) -> list[str]:
    """The values of a list parameter that have less than an equal share of `cap` rows."""
    values = sweep[parameter]
    if len(values) == 1:
        return []  # It has been counted already.
    share = cap // len(values)
    counts = client.tasks.map(lambda value: client.count(route, {**sweep, parameter: [value]}, share), values)
    return [value for value, count in zip(values, counts, strict=True) if count < share]


def _halves(target: Json) -> list[Json]:
    """Two targets that each ask for half of the ids, or none if the target has no list to divide."""
    for parameter, ids in target.items():
        if isinstance(ids, list) and len(ids) > 1:
            middle = len(ids) // 2
            return [{**target, parameter: ids[:middle]}, {**target, parameter: ids[middle:]}]
    return []


def _read(
    client: CollibraClient, route: str, query: Json, keep: Callable[[Any], T], reread: bool, row_type: type[Row] | None
) -> list[T]:
    """An asset that was deleted meanwhile has no rows. Any other 404 must not be taken for an empty list."""
    try:
        if row_type:
            return list(map(keep, client.pages(route, query, row_type)))
        return [keep(client.rows(route, query, reread))]
    except ClientError as error:
        asset = query.get("assetId") or query.get("sourceId") or query.get("targetId")
        if error.status != 404 or not asset or client.find(f"/assets/{asset}"):
            raise
        return []


def in_chunks(parameter: str, ids: Iterable[str]) -> list[Json]:
    ordered = sorted(ids)
    return [{parameter: ordered[start : start + _IDS_PER_URL]} for start in range(0, len(ordered), _IDS_PER_URL)]
