"""The items of Collibra's bulk calls."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Any, Literal, TypeVar

from integration.collibra.values import AttributeType

T = TypeVar("T")


class BulkCall(Enum):
    """The bulk calls, in the order in which a batch makes them."""

    CREATE_ASSETS = "POST", "assets"
    CHANGE_ASSETS = "PATCH", "assets"
    DELETE_VALUES = "DELETE", "attributes"
    CHANGE_VALUES = "PATCH", "attributes"
    CREATE_VALUES = "POST", "attributes"
    # Outdated relations are looked for only while an asset lacks its new one, so they are removed first.
    DELETE_RELATIONS = "DELETE", "relations"
    CREATE_RELATIONS = "POST", "relations"
    # Tags have no bulk route, so each call takes one write.
    ADD_TAGS = "POST", "tags"
    DELETE_ASSETS = "DELETE", "assets"

    def __init__(self, method: str, resource: str) -> None:
        self.method = method
        self.resource = resource


@dataclass(frozen=True, slots=True)
class Category:
    """Writes that one missing permission or one server error would affect together."""

    step: BulkCall
    domain: str
    type: str


@dataclass(frozen=True, slots=True)
class Write:
    step: BulkCall
    # What the request carries: an object, or an id to delete.
    item: Any
    asset: str
    domain: str
    # The id of the asset type, attribute type or relation type.
    type: str
    # The caller's own record of this write.
    origin: Any = None
    attribute_type: AttributeType | None = None
    # For a relation: the asset at the other end, and the end at which `asset` is.
    other: str = ""
    own_end: Literal["source", "target"] = "source"
    # Whether it copies something to a successor. Several copied values may have the same type.
    is_copy: bool = False

    @property
    def category(self) -> Category:
        return Category(step=self.step, domain=self.domain, type=self.type)


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def chunks(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
