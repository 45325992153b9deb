"""The common representation of a Soda Core 3 or Core 4 result."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from integration.identity import IdScope, asset_id, scope_prefix
from integration.model import VERDICTS, Check, Dataset, Reject, RowMetrics
from integration.util.json_values import NotANumberError

# Soda Cloud uses this status too, so the catalog shows one term for both sources.
NOT_EVALUATED = "notEvaluated"
# Core 3's CLI gives this name to an unnamed scan. The same scan run from Python has no name.
_CLI_DEFAULT_SCAN_NAME = "Soda Core CLI"


@dataclass(frozen=True, slots=True)
class Entry:
    """A check with its stable id, which survives edits to the check but may collide with another check's."""

    check: Check
    scope: IdScope
    # The file that defines the check. The same id and file in two results mean two runs of one check.
    file: str
    # The more specific id to use if the stable id collides.
    exact_id: str
    # The result has other text in place of one of the check's numbers.
    has_invalid_number: bool = False


@dataclass(frozen=True, slots=True)
class Scan:
    # The name of the scan in messages.
    label: str
    ended: datetime | None
    scopes: frozenset[IdScope]
    entries: tuple[Entry, ...]
    # Why checks that still exist may be missing from the scan. Messages print it right after the label.
    incomplete_reason: str | None
    # The keys of checks that exist, but were excluded from this scan.
    excluded: frozenset[str] = frozenset()
    # See Snapshot.unfinished_scopes.
    unfinished: frozenset[IdScope] = frozenset()
    rejects: tuple[Reject, ...] = ()
    # The known causes of its errors, or None if it had no errors.
    error_causes: tuple[str, ...] | None = None


def dataset_of(scope: IdScope, datasource: str, path: tuple[str, ...]) -> Dataset:
    qualified_name = ".".join((datasource, *path))
    name = path[-1] if path else datasource
    return Dataset(
        id=scope_prefix(scope),
        name=name,
        qualified_name=qualified_name,
        path=path,
        datasource=datasource,
        scan_definition=scope[2],
    )


def scan_definition_of(name: str | None) -> str:
    return name if name and name != _CLI_DEFAULT_SCAN_NAME else ""


def composite_id(*parts: str) -> str:
    return json.dumps(parts, ensure_ascii=False, separators=(",", ":"))


def measured(status: str, read: Callable[[], tuple[RowMetrics, float | None]]) -> tuple[RowMetrics, float | None, bool]:
    """Return a check's row metrics and value, and whether they were omitted because one of them is not a number."""
    if status not in VERDICTS:
        return RowMetrics(), None, False
    try:
        return *read(), False
    except NotANumberError:
        return RowMetrics(), None, True


def disambiguated(entries: Sequence[Entry]) -> list[Check]:
    """Return each entry's check, with its exact id if different checks would otherwise share an id."""
    # A check that is defined twice is still one check, not a collision.
    distinct = {(entry.check.key, entry.exact_id) for entry in entries}
    count_by_key = Counter(key for key, _ in distinct)
    checks = []
    for entry in entries:
        check = entry.check
        if count_by_key[check.key] > 1:
            check = replace(check, id=entry.exact_id, key=asset_id(entry.scope, entry.exact_id))
        checks.append(check)
    return checks
