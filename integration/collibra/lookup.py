"""Chooses between one full scan (a sweep) and many targeted look-ups, whichever costs less."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from integration.collibra.client import CollibraClient
from integration.errors import ClientError
from integration.util.json_values import Json

log = logging.getLogger(__name__)
T = TypeVar("T")

# Reading this many rows takes about as long as one more request.
_ROWS_PER_REQUEST = 200
# So few look-ups cost no more than the count and the sweep would.
_ALWAYS_TARGETED = 2
# Keeps a URL under 4,000 characters.
_IDS_PER_URL = 70


def look_up(
    client: CollibraClient,
    route: str,
    sweep: Json,
    targets: Sequence[Json],
    keep: Callable[[Json], T | None],
    split_by: str | None = None,
) -> list[T]:
    """What `keep` makes of the rows that match `sweep`, or of those that also match one of `targets`.

    `keep` must return None for rows that no target asks for. A row that two targets find may come twice.
    `split_by` names a list parameter whose values each get a cursor of their own in a sweep.
    """
    cap = len(targets) * _ROWS_PER_REQUEST
    sweeping = len(targets) > _ALWAYS_TARGETED and client.count(route, sweep, cap) < cap
    log.debug("%s for %d targets: %s", route, len(targets), "one sweep" if sweeping else "targeted look-ups")
    cursors: list[Json] = [{split_by: [value]} for value in sweep[split_by]] if split_by else [{}]
    queries = cursors if sweeping else targets

    def read(query: Json) -> list[T]:
        return [kept for row in _rows(client, route, {**sweep, **query}) if (kept := keep(row)) is not None]

    return [kept for found in client.tasks.map(read, queries) for kept in found]


def _rows(client: CollibraClient, route: str, query: Json) -> Iterator[Json]:
    """An asset that was deleted meanwhile has no rows. Any other 404 must not be taken for an empty list."""
    try:
        yield from client.rows(route, query)
    except ClientError as error:
        asset = query.get("assetId") or query.get("sourceId") or query.get("targetId")
        if error.status != 404 or not asset or client.find(f"/assets/{asset}"):
            raise


def in_chunks(parameter: str, ids: Iterable[str]) -> list[Json]:
    ordered = sorted(ids)
    return [{parameter: ordered[start : start + _IDS_PER_URL]} for start in range(0, len(ordered), _IDS_PER_URL)]
