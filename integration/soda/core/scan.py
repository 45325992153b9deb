"""One Soda Core result as model values, whichever version of Core gave it."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from integration.identity import Scope, asset_id, scope_prefix
from integration.model import Check, Dataset, Reject

# Soda Cloud's word for it, so that the catalog has one.
NOT_EVALUATED = "notEvaluated"
# What Core 3's command calls a scan that has no name. From Python, such a scan has none.
_UNNAMED = "Soda Core CLI"


class Entry(NamedTuple):
    """A check under the id that survives edits, which another check may have too."""

    check: Check
    scope: Scope
    # Where it is written. In two results, one id and one file mean two runs of one check.
    file: str
    # The id that it takes in a tie.
    exact_id: str


@dataclass(frozen=True)
class Scan:
    # How a message names it.
    label: str
    ended: datetime | None
    scopes: frozenset[Scope]
    entries: tuple[Entry, ...]
    # Why it may lack checks that still exist, if it may. Follows the label in a sentence.
    incomplete_reason: str | None
    # The keys of checks that exist, but that this scan was told to leave out.
    excluded: frozenset[str] = frozenset()
    rejects: tuple[Reject, ...] = ()


def dataset_of(scope: Scope, datasource: str, path: tuple[str, ...]) -> Dataset:
    qualified_name = ".".join((datasource, *path))
    name = path[-1] if path else datasource
    return Dataset(scope_prefix(scope), name, qualified_name, path, datasource, scan_definition=scope[2])


def scan_definition_of(name: str | None) -> str:
    return name if name and name != _UNNAMED else ""


def joined(*parts: str) -> str:
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def disambiguated(entries: Sequence[Entry]) -> list[Check]:
    """Each entry's check, under its exact id where different checks would share one."""
    # A check that is written twice is still one check, and no tie.
    sharing = Counter(key for key, _ in {(entry.check.key, entry.exact_id) for entry in entries})
    return [
        check if sharing[check.key] == 1 else replace(check, id=exact_id, key=asset_id(scope, exact_id))
        for check, scope, _, exact_id in entries
    ]
