"""Derives row metrics for Soda v3 checks, where the value and the definition determine them exactly."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from integration.model import Check, RowMetrics, passing_fraction
from integration.soda.sodacl import Rule, parse_rule
from integration.util.json_values import as_count

_LIMIT = r"(?:\s*(?:[<>=!]|between |not between ).*)?"
_ROW_COUNT = re.compile(rf"row_count{_LIMIT}")
# "must not exist in" is absent on purpose: it counts the pairs of a join, which may be more than the rows.
_FAILED_COUNT = re.compile(rf"(?:missing|invalid)_count\s*\([^()]*\){_LIMIT}|failed rows|values in .+ must exist in .+")
_FAILED_PERCENT = re.compile(rf"(?:missing|invalid)_percent\s*\([^()]*\){_LIMIT}")
# These options label a check, set its thresholds or define which rows fail. The check still tests every row.
_PLAIN_OPTION = re.compile(
    r"name|identity|attributes|column|warn|fail|collect failed rows|samples (?:limit|columns)|fail condition"
    r"|include null|(?:valid|invalid|missing) (?:values|format|regex)|valid (?:min|max|(?:min |max )?length)"
)
# With these options the value still counts failed rows, but the number of rows tested is unknown.
# Any other option may change the meaning of the value.
_FILTERING_OPTIONS = frozenset(("filter", "fail query"))


def with_derived_rows(checks: Sequence[Check]) -> list[Check]:
    rules = [parse_rule(check.definition) if _needs_derived_rows(check) else None for check in checks]
    counts: defaultdict[tuple[str, datetime | None], set[int | None]] = defaultdict(set)
    for check, rule in zip(checks, rules, strict=True):
        if rule and check.last_run and _counts_all_rows(rule):
            counts[check.dataset.id, check.last_run].add(as_count(check.value))
    # A scan's row count is used only if all its row_count checks agree.
    rows_by_scan = {scan: values.pop() for scan, values in counts.items() if len(values) == 1}

    derived = []
    for check, rule in zip(checks, rules, strict=True):
        if rule:
            dataset_rows = rows_by_scan.get((check.dataset.id, check.last_run))
            derived.append(replace(check, rows=_rows(rule, check.value, dataset_rows)))
        else:
            derived.append(check)
    return derived


def _needs_derived_rows(check: Check) -> bool:
    return check.value is not None and not check.has_diagnostics


def _counts_all_rows(rule: Rule) -> bool:
    return bool(_ROW_COUNT.fullmatch(rule.line)) and _tests_all_rows(rule)


def _tests_all_rows(rule: Rule) -> bool:
    return not rule.dataset_filter and not _other_options(rule)


def _other_options(rule: Rule) -> set[str]:
    return {option for option in rule.options if not _PLAIN_OPTION.fullmatch(option)}


def _rows(rule: Rule, value: float | None, dataset_rows: int | None) -> RowMetrics:
    if _counts_all_rows(rule):
        return RowMetrics(loaded=as_count(value))
    if not _other_options(rule) <= _FILTERING_OPTIONS:
        return RowMetrics()
    loaded = dataset_rows if _tests_all_rows(rule) else None
    failed = as_count(value)
    if _FAILED_COUNT.fullmatch(rule.line) and failed is not None:
        if loaded is not None and failed > loaded:
            loaded = None
        return RowMetrics.of(loaded, failed)
    if _FAILED_PERCENT.fullmatch(rule.line) and value is not None and 0 <= value <= 100:
        # Soda rounds the percentage, so the number of failed rows cannot be derived. An empty dataset reports 0%.
        fraction = None if dataset_rows == 0 else passing_fraction(1 - value / 100, has_failed_rows=value > 0)
        return RowMetrics(loaded=loaded, fraction=fraction)
    return RowMetrics()
