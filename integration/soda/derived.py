"""Row metrics for Soda v3 checks, where they follow exactly from the value and the definition."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from integration.model import Check, RowMetrics
from integration.reading import as_count
from integration.soda.definition import Rule, parse_rule

_LIMIT = r"(?:\s*(?:[<>=!]|between |not between ).*)?"
_ROW_COUNT = re.compile(rf"row_count{_LIMIT}")
_FAILED_COUNT = re.compile(rf"(?:missing|invalid)_count\s*\([^()]*\){_LIMIT}|failed rows|values in .+ exist in .+")
_FAILED_PERCENT = re.compile(rf"(?:missing|invalid)_percent\s*\([^()]*\){_LIMIT}")
_LABELS = ("name", "identity", "attributes", "warn", "fail", "collect failed rows")
# Options that say which rows fail. Any other, known or not, may change which rows are looked at.
_CRITERIA = ("valid ", "invalid ", "missing ", "fail condition")


def with_derived_rows(checks: Sequence[Check]) -> list[Check]:
    rules = [parse_rule(check.definition) if _lacks_rows(check) else None for check in checks]
    counts: defaultdict[tuple[str, datetime | None], set[int | None]] = defaultdict(set)
    for check, rule in zip(checks, rules, strict=True):
        if rule and check.last_run and _counts_all_rows(rule):
            counts[check.dataset.id, check.last_run].add(as_count(check.value))
    loaded = {scan: values.pop() for scan, values in counts.items() if len(values) == 1}
    return [
        replace(check, rows=_rows(rule, check.value, loaded.get((check.dataset.id, check.last_run)))) if rule else check
        for check, rule in zip(checks, rules, strict=True)
    ]


def _lacks_rows(check: Check) -> bool:
    return check.value is not None and not check.has_diagnostics


def _counts_all_rows(rule: Rule) -> bool:
    return bool(_ROW_COUNT.fullmatch(rule.line)) and _has_only(rule, ())


def _has_only(rule: Rule, criteria: tuple[str, ...]) -> bool:
    plain = all(option in _LABELS or option.startswith(("samples ", *criteria)) for option in rule.options)
    return plain and not rule.dataset_filter


def _rows(rule: Rule, value: float | None, dataset_rows: int | None) -> RowMetrics:
    if _counts_all_rows(rule):
        return RowMetrics(loaded=as_count(value))
    loaded = dataset_rows if _has_only(rule, _CRITERIA) else None
    if _FAILED_COUNT.fullmatch(rule.line) and (failed := as_count(value)) is not None:
        return RowMetrics.of(loaded if loaded is not None and failed <= loaded else None, failed)
    if _FAILED_PERCENT.fullmatch(rule.line) and value is not None and 0 <= value <= 100:
        # Soda rounds the percentage, so no count of failed rows follows from it.
        return RowMetrics(loaded=loaded, fraction=None if loaded == 0 else round(1 - value / 100, 4))
    return RowMetrics()
