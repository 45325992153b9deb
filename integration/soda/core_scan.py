"""One Soda Core result as model values, whichever version of Core gave it."""

from dataclasses import dataclass
from datetime import datetime

from integration.identity import Scope, scope_prefix
from integration.model import Check, Dataset, Reject

# Soda Cloud's word for it, so that the catalog has one.
NOT_EVALUATED = "notEvaluated"


@dataclass(frozen=True)
class Scan:
    # How a message names it.
    label: str
    ended: datetime | None
    scopes: frozenset[Scope]
    checks: tuple[Check, ...]
    # Why it may lack checks that still exist, if it may. Follows the label in a sentence.
    gap: str | None
    # The keys of checks that exist, but that this scan was told to leave out.
    excluded: frozenset[str] = frozenset()
    rejects: tuple[Reject, ...] = ()


def dataset_of(scope: Scope, datasource: str, path: tuple[str, ...]) -> Dataset:
    qualified_name = ".".join((datasource, *path))
    return Dataset(scope_prefix(scope), path[-1] if path else datasource, qualified_name, path, datasource)
