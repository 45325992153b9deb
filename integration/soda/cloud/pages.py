"""Validates the pages of a Soda listing, so that a faulty server cannot keep a run reading."""

import threading
from collections import Counter
from dataclasses import dataclass
from typing import Any

from integration.errors import ServiceError
from integration.util.json_values import as_count, as_map, as_text

MAX_PAGES = 10_000
# A listing that shifts while it is read can repeat a page once.
_MAX_IDENTICAL_PAGES = 2
_ID_FIELDS = ("id", "userId", "userGroupId", "cloudUrl")


@dataclass(frozen=True, slots=True)
class Page:
    items: list[Any]
    total_items: int
    total_pages: int


class PageValidator:
    """Validates one pass over a listing. The threads that read its pages share it."""

    def __init__(self, route: str, size: int) -> None:
        self._route = route
        self._size = size
        self._seen: Counter[int] = Counter()
        self._end = MAX_PAGES
        self._lock = threading.Lock()

    def is_past_end(self, number: int) -> bool:
        """Return whether an earlier page showed that the listing has shrunk to fewer pages."""
        return number > self._end

    def parse(self, number: int, reply: Any) -> Page:
        fields = as_map(reply)
        items, total_items = fields.get("content"), as_count(fields.get("totalElements"))
        if not isinstance(items, list) or total_items is None:
            raise ServiceError(f"Soda: GET {self._route} did not answer with a listing. Check soda.base_url.")
        total_pages = as_count(fields.get("totalPages")) or -(-total_items // self._size)
        if total_pages > MAX_PAGES:
            raise ServiceError(
                f"Soda: GET {self._route} reports {total_pages:,} pages for {total_items:,} items, and the limit is"
                f" {MAX_PAGES:,} pages. If those numbers are right, raise the page size, which is {self._size}."
            )
        with self._lock:
            if number >= total_pages:
                self._end = min(self._end, number)
            else:
                self._raise_if_repeated(items, total_pages)
        return Page(items=items, total_items=total_items, total_pages=total_pages)

    def _raise_if_repeated(self, items: list[Any], total_pages: int) -> None:
        fingerprint = hash(frozenset(_id_of(item) for item in items))
        self._seen[fingerprint] += 1
        if self._seen[fingerprint] > _MAX_IDENTICAL_PAGES:
            cause = "the same page" if items else "empty pages"
            raise ServiceError(
                f"Soda: GET {self._route} reports {total_pages:,} pages, but keeps answering with {cause}."
                " Run again later, and check any proxy or cache in front of Soda."
            )


def _id_of(item: Any) -> str | None:
    fields = as_map(item)
    for name in _ID_FIELDS:
        if text := as_text(fields.get(name)):
            return text
    return None
