"""Soda Core results as a source. Soda itself is never imported: a result is known by its shape."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from integration.errors import ConfigError
from integration.identity import IdScope
from integration.model import Check, Dataset, Snapshot
from integration.soda.core import v3, v4
from integration.soda.core.scan import NOT_EVALUATED, Scan, disambiguated
from integration.soda.sodacl import threshold
from integration.util.concurrency import Once
from integration.util.warnings import RunWarning

MAX_FILE_MB = 64
# A value or check of a few bytes takes hundreds in memory, so the size alone is not a sufficient limit.
_MAX_VALUES = 4_000_000
_MAX_CHECKS = 250_000

_INCOMPLETE_SCAN = (
    "Incomplete scans are published as far as they go, and a check that is not in the result loses"
    " its earlier pass. Soda's log says what went wrong"
)
_SHARED_ASSET = (
    "Checks that Soda gives the same identity share one asset, which shows the worst result. Give each its own"
    " `qualifier` in Core 4, or its own `name` in Core 3"
)
_INVALID_NUMBER = (
    "Checks whose result has text in place of a number are published without row counts or a measured value"
)
_WORST_FIRST = ("fail", "warn", NOT_EVALUATED, "pass")
_UNDATED = datetime.min.replace(tzinfo=UTC)


class CoreSource:
    def __init__(self, scans: Sequence[Any]) -> None:
        if not scans:
            raise ConfigError("There is no scan result to publish: the list is empty.")
        self._scans = [scan for result in scans for scan in _read(result)]
        self._checks_per_asset = _newest(self._scans)
        self._checks = [min(checks, key=_worst_first) for checks in self._checks_per_asset]
        self._incomplete = [
            f"The {each.label} {each.incomplete_reason}" for each in self._scans if each.incomplete_reason
        ]
        self._snapshot = Once(self._read_snapshot)

    def scopes(self) -> frozenset[IdScope]:
        return frozenset(scope for scan in self._scans for scope in scan.scopes)

    def read(self) -> Snapshot:
        return self._snapshot()

    def _read_snapshot(self) -> Snapshot:
        checks = [replace(check, threshold=threshold(check.definition)) for check in self._checks]
        checks = _with_dataset_attributes(checks)
        times = [check.last_run for check in checks] or [scan.ended for scan in self._scans]
        return Snapshot(
            datasets=tuple({check.dataset.id: check.dataset for check in checks}.values()),
            checks=tuple(checks),
            existing_keys=self.recheck_existing_keys(),
            unfinished_scopes=frozenset(scope for scan in self._scans for scope in scan.unfinished),
            scanned_at=max(filter(None, times), default=None),
            incomplete_reason=next(iter(self._incomplete), None),
            failed_scans=tuple(self._failed_scans()),
            rejects=tuple(reject for scan in self._scans for reject in scan.rejects),
            warnings=tuple(self._warnings()),
        )

    def awaited_datasets(self) -> Sequence[Dataset]:
        return ()

    def namesakes(self, datasets: Collection[Dataset]) -> Sequence[Dataset]:
        return self.read().datasets

    def recheck_existing_keys(self) -> frozenset[str]:
        """A scan result cannot change while it is read, so a second read finds the same keys."""
        return frozenset(check.key for check in self._checks).union(*(scan.excluded for scan in self._scans))

    def _failed_scans(self) -> Iterator[str]:
        for scan in self._scans:
            if scan.error_causes is not None and not scan.entries:
                causes = f": {'; '.join(scan.error_causes)}" if scan.error_causes else ""
                yield f"The {scan.label} had errors and gave no check{causes}. Soda's log has the details."

    def _warnings(self) -> Iterator[RunWarning]:
        # Soda's error texts may quote row values or connection settings, so they stay in Soda's log.
        for reason in self._incomplete:
            yield RunWarning(_INCOMPLETE_SCAN, reason)
        for scan in self._scans:
            if not scan.entries and not scan.incomplete_reason:
                yield RunWarning("Scans that ran no check publish nothing", f"The {scan.label}")
            for entry in scan.entries:
                if entry.has_invalid_number:
                    yield _warning(_INVALID_NUMBER, [entry.check])
        for checks in self._checks_per_asset:
            if len({(check.name, check.definition, check.status) for check in checks}) > 1:
                yield _warning(_SHARED_ASSET, checks)


def _warning(message: str, checks: list[Check]) -> RunWarning:
    dataset = checks[0].dataset
    names = ", ".join(sorted({check.name for check in checks}))
    return RunWarning(message, f"{dataset.qualified_name}: {names}", about=(dataset.id,))


def read_scan_files(paths: Sequence[Path]) -> list[Any]:
    """The results in files that `soda scan -srf` wrote. The error names every file that holds none."""
    results, errors = [], list[str]()
    for path in paths:
        try:
            results.append(_read_file(path))
        except ConfigError as error:
            errors.append(f"{path}: {error}")
    if errors:
        raise ConfigError(errors)
    return results


def _read_file(path: Path) -> Any:
    limit, hint = MAX_FILE_MB * 2**20, "Give the file that Soda Core 3 writes with `soda scan -srf FILE`."
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise ConfigError(f"It is larger than {MAX_FILE_MB} MB, the limit for a scan result. Split the scan.")
        if _estimated_values(content) > _MAX_VALUES:
            raise ConfigError(f"It has over {_MAX_VALUES:,} values, the limit for a scan result. Split the scan.")
        # An invalid byte or an overlong integer is kept as a value for which only its check is rejected.
        text = content.decode(json.detect_encoding(content), "surrogateescape")
        result = json.loads(text, parse_int=_number)
    except MemoryError:
        raise ConfigError("It does not fit in the available memory. Split the scan.") from None
    except OSError as error:
        raise ConfigError(f"Cannot read it: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise ConfigError(f"It is not JSON (line {error.lineno}, column {error.colno}). {hint}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"It is not UTF-8 text. {hint}") from None
    except RecursionError:
        raise ConfigError(f"It nests too deeply. {hint}") from None
    if not v3.is_result(result):
        raise ConfigError(f"It is not a scan result, which has `checks` and `hasErrors`. {hint}")
    if len(result["checks"]) > _MAX_CHECKS:
        raise ConfigError(f"It has over {_MAX_CHECKS:,} checks, the limit for a scan result. Split the scan.")
    return result


def _number(digits: str) -> int | float:
    """An integer too long for Python becomes infinity."""
    try:
        return int(digits)
    except ValueError:
        return float(digits)


def _estimated_values(content: bytes) -> int:
    """An upper bound that needs no parsing: every nested value follows a comma or an opening bracket."""
    return content.count(b",") + content.count(b"[") + content.count(b"{")


def _read(result: Any) -> list[Scan]:
    if v3.is_result(result):
        return [v3.read_scan(result)]
    if v4.is_result(result):
        return v4.read_scans(result)
    raise ConfigError(
        f"This {type(result).__name__} is not a Soda Core scan result. Give what scan.get_scan_results() returns after"
        " scan.execute() in Core 3, or what verify_contract_locally() returns in Core 4."
    )


def _newest(scans: list[Scan]) -> list[list[Check]]:
    """Return the latest runs, grouped by asset. Of results that are equally new, the later one given wins."""
    dated = [(entry, scan) for scan in scans for entry in scan.entries]
    dated.sort(key=lambda pair: (pair[0].check.last_run or _UNDATED, pair[1].ended or _UNDATED))
    # Earlier runs go first, or an edited check would be ambiguous with its own earlier version.
    latest = {(entry.check.key, entry.file): scan for entry, scan in dated}
    current = [(entry, scan) for entry, scan in dated if latest[entry.check.key, entry.file] is scan]
    checks = list(zip(disambiguated([entry for entry, _ in current]), (scan for _, scan in current), strict=True))
    # Copies of one contract under several paths give runs of the same check too.
    latest_copy = {(check.key, check.definition): scan for check, scan in checks}
    groups = defaultdict(list)
    for check, scan in checks:
        if latest_copy[check.key, check.definition] is scan:
            groups[check.key].append(check)
    return list(groups.values())


def _worst_first(check: Check) -> tuple[int, int, str, str]:
    """The name and the definition break ties, so that the order of the checks does not matter."""
    return _WORST_FIRST.index(check.status), -(check.rows.failed or 0), check.name, check.definition or ""


def _with_dataset_attributes(checks: list[Check]) -> list[Check]:
    """Core has attributes only on checks. A dataset gets all its checks' values, so a disagreement stays visible."""
    groups = defaultdict(list)
    for check in checks:
        groups[check.dataset.id].append(check)
    datasets = {key: replace(group[0].dataset, attributes=_pooled(group)) for key, group in groups.items()}
    return [replace(check, dataset=datasets[check.dataset.id]) for check in checks]


def _pooled(checks: Iterable[Check]) -> dict[str, list[str]]:
    pool: defaultdict[str, set[str]] = defaultdict(set)
    for check in checks:
        for name, value in check.attributes.items():
            values = value if isinstance(value, list) else [value]
            pool[name.strip().casefold()].update(str(each) for each in values if each is not None)
    return {name: sorted(values) for name, values in pool.items()}
