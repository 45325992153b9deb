"""The checks that a sample could belong to, going by the names that it carries."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from integration.failed_rows import layout, names
from integration.failed_rows.sample import Origin
from integration.model import Check
from integration.soda.core.scan import scan_definition_of

# Database, schema and table. The index only narrows the search, so it may ignore any more.
_DEPTH = 3


def scan_definition(origin: Origin) -> str | None:
    """None if the sender does not tell. One that gives the scan's time gives its name too, if it has one."""
    return scan_definition_of(origin.scan_definition) if origin.scan_definition or origin.scan_time else None


class ChecksByName:
    """One check name may be in use in thousands of tables, schemas, data sources or scan definitions."""

    def __init__(self, checks: Sequence[Check], sampled: Iterable[str]) -> None:
        self._indexes = {layout.tag(name): (_Index(), _Index(), _Index()) for name in sampled}
        for check in checks:
            dataset = check.dataset
            places = (".".join(dataset.path), dataset.datasource, dataset.scan_definition)
            for index, place in zip(self._indexes.get(layout.tag(check.name), ()), places, strict=False):
                index.add(place, check)

    def fitting(self, origin: Origin) -> list[Check]:
        places = (origin.dataset, origin.datasource, scan_definition(origin))
        found = map(_Index.groups, self._indexes[layout.tag(origin.check)], places)
        fewest = min(found, key=lambda groups: sum(map(len, groups)))
        agreeing = [check for check in chain(*fewest) if _agrees(origin, check)]
        if origin.dataset:
            return [check for check in agreeing if check.dataset.path]
        return [check for check in agreeing if not check.dataset.path] or agreeing


class _Index:
    """Checks by a name that may be qualified more or less than the one asked for, or be absent."""

    def __init__(self) -> None:
        self._ending_in: defaultdict[tuple[str, ...], list[Check]] = defaultdict(list)
        self._named: defaultdict[tuple[str, ...], list[Check]] = defaultdict(list)

    def add(self, name: str | None, check: Check) -> None:
        endings = _endings(name)
        self._named[endings[0]].append(check)
        for ending in endings:
            self._ending_in[ending].append(check)

    def groups(self, name: str | None) -> list[list[Check]]:
        whole, *shorter = _endings(name)
        return [self._ending_in[whole], *(self._named[ending] for ending in shorter)]


def _endings(name: str | None) -> list[tuple[str, ...]]:
    parts = names.parts(name)[-_DEPTH:] if name else ()
    return [parts[start:] for start in range(len(parts) + 1)]


def _agrees(origin: Origin, check: Check) -> bool:
    pairs = (
        (origin.datasource, check.dataset.datasource),
        (origin.dataset, ".".join(check.dataset.path)),
        (origin.column, check.column),
    )
    definitions = {scan_definition(origin), check.dataset.scan_definition} - {None}
    return len(definitions) < 2 and all(names.same(ours, theirs) for ours, theirs in pairs if ours and theirs)
