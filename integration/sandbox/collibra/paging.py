"""Sorting, and pagination by offset or by cursor."""

import base64
import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from cachetools import LRUCache

from integration.sandbox.web import Json, Query, Reply, invalid

BY_OFFSET = ("offset", "limit", "countLimit")
BY_CURSOR = (*BY_OFFSET, "cursor")
SORTING = ("sortField", "sortOrder")

_MAX_PAGE_SIZE = 1000
_SORT_KEYS: dict[str, Callable[[Any], Any]] = {
    "ID": attrgetter("id"),
    "NAME": attrgetter("name", "id"),
    "DISPLAY_NAME": attrgetter("display_name", "id"),
    "CREATED_BY": attrgetter("created_by", "id"),
    "CREATED_ON": attrgetter("created_on", "id"),
    "LAST_MODIFIED": attrgetter("modified_on", "id"),
    "KIND": attrgetter("kind", "id"),
    "ROLE": attrgetter("name", "id"),
    "CO_ROLE": attrgetter("co_role", "id"),
}


@dataclass(frozen=True)
class Order:
    field: str = "NAME"
    descending: bool = False

    @classmethod
    def asked(cls, query: Query, fields: tuple[str, ...], direction: str = "ASC") -> "Order":
        """The order that a query asks for. The first field is the default."""
        field = query.choice("sortField", fields[0], fields)
        if "cursor" in query and "ID" in fields and field != "ID":
            raise invalid("A cursor needs sortField=ID.")
        return cls(field, query.choice("sortOrder", direction, ("ASC", "DESC")) == "DESC")

    def sort(self, rows: Iterable[Any]) -> list[Any]:
        """Sort in ascending order. A descending page is sliced from the end."""
        return sorted(rows, key=_SORT_KEYS[self.field])


class SortedSelections:
    """Caches large sorted results between page requests, until their rows change."""

    def __init__(self) -> None:
        self._cache: LRUCache[Hashable, tuple[int, list[Any]]] = LRUCache(64)

    def get(self, route: str, query: Query, order: Order, changes: int, rows: Callable[[], Iterable[Any]]) -> list[Any]:
        filters = frozenset((name, *values) for name, values in query.items() if name not in BY_CURSOR + SORTING)
        key = (route, filters, order.field)
        kept = self._cache.get(key)
        if kept and kept[0] == changes:
            return kept[1]
        selection = order.sort(rows())
        if len(selection) > _MAX_PAGE_SIZE:
            self._cache[key] = (changes, selection)
        return selection


def page(ascending: list[Any], query: Query, order: Order, view: Callable[[Any], Json]) -> Reply:
    limit = query.integer("limit", 0, 0, _MAX_PAGE_SIZE) or _MAX_PAGE_SIZE
    count_limit = query.integer("countLimit", -1, -1)
    cursor, size = query.text("cursor"), len(ascending)
    if cursor is not None and "offset" in query:
        raise invalid("offset cannot be combined with cursor.")
    start = _position_after(cursor, ascending, order) if cursor else query.integer("offset", 0, 0)
    if order.descending:
        rows = ascending[max(size - start - limit, 0) : max(size - start, 0)][::-1]
    else:
        rows = ascending[start : start + limit]
    body: Json = {"total": -1, "offset": -1, "limit": limit, "results": [view(row) for row in rows]}
    if cursor is None:
        body.update(total=size if count_limit < 0 else min(size, count_limit), offset=start)
    elif start + limit < size:
        body["nextCursor"] = base64.urlsafe_b64encode(json.dumps(_SORT_KEYS[order.field](rows[-1])).encode()).decode()
    return Reply(200, body, items_read=len(rows))


def _position_after(cursor: str, ascending: list[Any], order: Order) -> int:
    """A cursor holds the last row's sort key, so it stays valid when rows are added or removed."""
    key = _SORT_KEYS[order.field]
    try:
        last = json.loads(base64.urlsafe_b64decode(cursor))
        last = tuple(last) if isinstance(last, list) else last
        if order.descending:
            return len(ascending) - bisect_left(ascending, last, key=key)
        return bisect_right(ascending, last, key=key)
    except (ValueError, TypeError):
        raise invalid("The cursor is not one that this listing gave.") from None
