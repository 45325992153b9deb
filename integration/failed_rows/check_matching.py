"""Finds the checks that a sample could belong to, using the names in the sample."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from integration.failed_rows import layout, names
from integration.failed_rows.sample import Origin
from integration.model import Check
from integration.soda.core.scan import scan_definition_of

# Database, schema and table. The index only preselects candidates, so it can ignore further name parts.
_MAX_NAME_PARTS = 3


def scan_definition(origin: Origin) -> str | None:
    """Return None if unknown. A sender that includes the scan time also includes the scan's name, if it has one."""
    if origin.scan_definition or origin.scan_time:
        return scan_definition_of(origin.scan_definition)
    return None


class ChecksByName:
    """An index of checks, since thousands of tables, data sources or scan definitions may share one check name."""

    def __init__(self, checks: Sequence[Check], sampled: Iterable[str]) -> None:
        self._indexes = {layout.tag(name): (_Index(), _Index(), _Index()) for name in sampled}
        for check in checks:
            dataset = check.dataset
            keys = (".".join(dataset.path), dataset.datasource, dataset.scan_definition)
            for index, key in zip(self._indexes.get(layout.tag(check.name), ()), keys, strict=False):
                index.add(key, check)

    def fitting(self, origin: Origin) -> list[Check]:
        keys = (origin.dataset, origin.datasource, scan_definition(origin))
        indexes = self._indexes[layout.tag(origin.check)]
        candidates_by_index = [index.groups(key) for index, key in zip(indexes, keys, strict=True)]
        # Each index returns every possible match, so only the shortest list needs to be compared.
        candidates = min(candidates_by_index, key=lambda groups: sum(map(len, groups)))
        matches = [check for check in chain(*candidates) if _matches(origin, check)]
        if origin.dataset:
            return [check for check in matches if check.dataset.path]
        without_table = [check for check in matches if not check.dataset.path]
        return without_table or matches


class _Index:
    """Looks up checks by a dotted name. Either side may have more qualifiers than the other, or no name at all."""

    def __init__(self) -> None:
        self._by_suffix: defaultdict[tuple[str, ...], list[Check]] = defaultdict(list)
        self._by_full_name: defaultdict[tuple[str, ...], list[Check]] = defaultdict(list)

    def add(self, name: str | None, check: Check) -> None:
        suffixes = _suffixes(name)
        self._by_full_name[suffixes[0]].append(check)
        for suffix in suffixes:
            self._by_suffix[suffix].append(check)

    def groups(self, name: str | None) -> list[list[Check]]:
        full_name, *shorter = _suffixes(name)
        return [self._by_suffix[full_name], *(self._by_full_name[suffix] for suffix in shorter)]


def _suffixes(name: str | None) -> list[tuple[str, ...]]:
    parts = names.parts(name)[-_MAX_NAME_PARTS:] if name else ()
    return [parts[start:] for start in range(len(parts) + 1)]


def _matches(origin: Origin, check: Check) -> bool:
    pairs = (
        (origin.datasource, check.dataset.datasource),
        (origin.dataset, ".".join(check.dataset.path)),
        (origin.column, check.column),
    )
    definitions = {scan_definition(origin), check.dataset.scan_definition} - {None}
    if len(definitions) > 1:
        return False
    return all(names.same(in_sample, in_check) for in_sample, in_check in pairs if in_sample and in_check)
