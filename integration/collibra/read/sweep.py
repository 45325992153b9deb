"""Reads the rows about some targets, such as assets, in whichever of two ways costs less.

A sweep lists every row of a route, and keeps those about the targets. A targeted look-up asks for one target's rows.
"""

import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import chain, compress, islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple, TypeVar

from integration.collibra.client import CollibraClient
from integration.collibra.rows import Row
from integration.errors import ClientError, InconsistentListingError
from integration.util.json_values import Json
from integration.util.optional_reads import read_optional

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


def has_fewer_rows(client: CollibraClient, route: str, query: Json, cap: int) -> bool:
    """Whether fewer than `cap` rows are known to match. A count only chooses the cheaper way to read."""
    return read_optional(lambda: client.count(route, query, cap), cap) < cap


def is_sweep_cheaper(client: CollibraClient, route: str, sweep: Json, targets: Sized) -> bool:
    cap = len(targets) * _ROWS_PER_REQUEST
    return not is_always_targeted(targets) and has_fewer_rows(client, route, sweep, cap)


def read_matching(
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

    return list(chain.from_iterable(read_matching_pages(client, route, sweep, targets, keep_page, row_type)))


def read_matching_pages(
    client: CollibraClient,
    route: str,
    sweep: Json,
    targets: Sequence[Json],
    keep: Callable[[Any], T],
    row_type: type[Row] | None,
    split_by: str | None = None,
) -> list[T]:
    """Like `read_matching`, but `keep` is given many rows at a time, which is faster for the longest listings.

    `split_by` names a list parameter. The choice is made for each of its values, and each has its own cursor.
    A sweep only saves requests, so targeted look-ups replace one that fails.
    """
    parts: list[Json] = [{split_by: [value]} for value in sweep[split_by]] if split_by else [{}]
    to_sweep = _cheaper_to_sweep(client, route, sweep, parts, targets)
    log.debug("%s for %d targets: %s", route, len(targets), "one sweep" if to_sweep else "targeted look-ups")
    sweeps = client.tasks.map(lambda part: _sweep(client, route, {**sweep, **part}, keep, row_type), to_sweep)
    kept = [page for each in sweeps for page in each.kept]
    finished = [part for part, each in zip(to_sweep, sweeps, strict=True) if each.is_finished]
    if not (unread := [part for part in parts if part not in finished]):
        return kept

    already_kept = {row for each in sweeps for row in each.row_hashes}

    def keep_new(rows: list[Any]) -> T:
        return keep(list(compress(rows, (each not in already_kept for each in _row_hashes(rows)))))

    # One look-up for each target covers all the parts that were not swept.
    query = {**sweep, split_by: [part[split_by][0] for part in unread]} if split_by else sweep
    found = client.tasks.map(lambda target: _read_target(client, route, query, target, keep_new, row_type), targets)
    return list(chain(kept, *found))


class _Sweep(NamedTuple):
    kept: list[Any]
    is_finished: bool
    # If it failed, the rows that `keep` has had, which the look-ups must not give it again.
    row_hashes: Sequence[int]


def _sweep(
    client: CollibraClient, route: str, query: Json, keep: Callable[[Any], T], row_type: type[Row] | None
) -> _Sweep:
    kept, hashes = list[T](), array("q")

    def read_to_end() -> bool:
        for rows in _pages(client, route, query, row_type, reread=False):
            hashes.extend(_row_hashes(rows))
            kept.append(keep(rows))
        return True

    is_finished = read_optional(read_to_end, False)
    return _Sweep(kept, is_finished, () if is_finished else hashes)


def _row_hashes(rows: list[Any]) -> list[int]:
    return list(map(hash, map(attrgetter("id") if rows and isinstance(rows[0], Row) else itemgetter("id"), rows)))


def _read_target(
    client: CollibraClient, route: str, query: Json, target: Json, keep: Callable[[Any], T], row_type: type[Row] | None
) -> list[T]:
    halves = _halves(target)
    try:
        return _read(client, route, {**query, **target}, keep, not halves, row_type)
    except InconsistentListingError:
        if not halves:
            raise
        # Fewer ids give fewer rows, and a single page needs no stable order.
        return [kept for half in halves for kept in _read_target(client, route, query, half, keep, row_type)]


def _cheaper_to_sweep(client: CollibraClient, route: str, sweep: Json, parts: list[Json], targets: Sized) -> list[Json]:
    """All parts of a sweep, or else those that have less than an equal share of the rows that are worth reading."""
    if is_sweep_cheaper(client, route, sweep, targets):
        return parts
    if len(parts) == 1 or is_always_targeted(targets):
        return []
    share = len(targets) * _ROWS_PER_REQUEST // len(parts)
    are_small = client.tasks.map(lambda part: has_fewer_rows(client, route, {**sweep, **part}, share), parts)
    return list(compress(parts, are_small))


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
        return list(map(keep, _pages(client, route, query, row_type, reread)))
    except ClientError as error:
        asset = query.get("assetId") or query.get("sourceId") or query.get("targetId")
        if error.status != 404 or not asset or client.find(f"/assets/{asset}"):
            raise
        return []


def _pages(
    client: CollibraClient, route: str, query: Json, row_type: type[Row] | None, reread: bool
) -> Iterator[list[Any]]:
    if row_type:
        return client.pages(route, query, row_type)
    rows = client.rows(route, query, reread)
    return iter(lambda: list(islice(rows, _ROWS_PER_REQUEST)), [])


def in_chunks(parameter: str, ids: Iterable[str]) -> list[Json]:
    ordered = sorted(ids)
    return [{parameter: ordered[start : start + _IDS_PER_URL]} for start in range(0, len(ordered), _IDS_PER_URL)]
