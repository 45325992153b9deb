"""Row metrics for Soda v3 checks, where they follow exactly from the value and the definition."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from integration.model import Check, RowMetrics
from integration.soda.sodacl import Rule, parse_rule
from integration.util.json_values import as_count

_LIMIT = r"(?:\s*(?:[<>=!]|between |not between ).*)?"
_ROW_COUNT = re.compile(rf"row_count{_LIMIT}")
# "must not exist in" is absent on purpose: it counts the pairs of a join, which may be more than the rows.
_FAILED_COUNT = re.compile(rf"(?:missing|invalid)_count\s*\([^()]*\){_LIMIT}|failed rows|values in .+ must exist in .+")
_FAILED_PERCENT = re.compile(rf"(?:missing|invalid)_percent\s*\([^()]*\){_LIMIT}")
# Options that label a check, judge its value or say which rows fail. They leave it looking at every row.
_PLAIN_OPTION = re.compile(
    r"name|identity|attributes|column|warn|fail|collect failed rows|samples (?:limit|columns)|fail condition"
    r"|include null|(?:valid|invalid|missing) (?:values|format|regex)|valid (?:min|max|(?:min |max )?length)"
)
# With these the value still counts failed rows, but not out of the dataset's. Any other may change what it means.
_NARROWING_OPTIONS = frozenset(("filter", "fail query"))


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
    return bool(_ROW_COUNT.fullmatch(rule.line)) and _sees_all_rows(rule)


def _sees_all_rows(rule: Rule) -> bool:
    return not rule.dataset_filter and not _other_options(rule)


def _other_options(rule: Rule) -> set[str]:
    return {option for option in rule.options if not _PLAIN_OPTION.fullmatch(option)}


def _rows(rule: Rule, value: float | None, dataset_rows: int | None) -> RowMetrics:
    if _counts_all_rows(rule):
        return RowMetrics(loaded=as_count(value))
    if not _other_options(rule) <= _NARROWING_OPTIONS:
        return RowMetrics()
    loaded = dataset_rows if _sees_all_rows(rule) else None
    if _FAILED_COUNT.fullmatch(rule.line) and (failed := as_count(value)) is not None:
        return RowMetrics.of(loaded if loaded is not None and failed <= loaded else None, failed)
    if _FAILED_PERCENT.fullmatch(rule.line) and value is not None and 0 <= value <= 100:
        # Soda rounds the percentage, so no count of failed rows follows from it. It gives 0% for no rows.
        return RowMetrics(loaded=loaded, fraction=None if dataset_rows == 0 else round(1 - value / 100, 4))
    return RowMetrics()
