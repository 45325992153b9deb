"""Row counts of Core 3 checks. A result has none per check, so they are looked up in the scan's metrics."""

import hashlib
import re
from functools import lru_cache

import yaml

from integration.model import RowMetrics
from integration.soda.check_kinds import is_sodacl_freshness
from integration.util.json_values import Json, as_count, as_map, as_maps, as_text, parsed_number

# Matches the start of the line below the header. YAML may have quoted that line, or marked it as a long key (`?`).
_KIND = re.compile(
    r""".*\n\s*(?:- )?(?:\? )?['"]?"""
    r"((?:missing|invalid|duplicate)_(?:count|percent)(?=\s*\()|row_count\b|failed rows\b|values in\b)"
)
_MUST_NOT_EXIST = re.compile(r"\)\s+must\s+not\s+exist\s+in\s")


@lru_cache(maxsize=1)
def options_of(definition: str) -> Json | None:
    """Return the options below the check's first line, or None if they cannot be parsed."""
    if "\n  - " not in definition:
        return {}
    try:
        ((check,),) = yaml.load(definition, yaml.BaseLoader).values()
        (options,) = check.values()
    except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
        return None
    return as_map(options)


class Measurements:
    """`value` and `rows` raise NotANumberError if a number that they need is other text."""

    def __init__(self, result: Json) -> None:
        self._metrics = {as_text(metric.get("identity")): metric for metric in as_maps(result.get("metrics"))}
        self._values = {identity: metric.get("value") for identity, metric in self._metrics.items()}
        # Soda gives a user's `row_count expression` the identity of the true row count, so neither can be trusted.
        for item in as_maps(result.get("checks")):
            if _has_custom_metric(as_text(item.get("definition")) or ""):
                self._metrics.pop(_first_metric(item), None)
        self._queries = {as_text(query.get("name")): query for query in as_maps(result.get("queries"))}

    def value(self, item: Json) -> object:
        if item.get("diagnostics") is not None:
            return parsed_number(as_map(item["diagnostics"]).get("value"))
        # Core 3.0 has no diagnostics. The value of a check with several metrics is none of theirs.
        metric = _first_metric(item)
        # The metric of a freshness check is a timestamp, not the check's value.
        if item.get("metrics") != [metric] or is_sodacl_freshness(item.get("definition")):
            return None
        return parsed_number(self._values.get(metric))

    def rows(self, item: Json) -> RowMetrics:
        definition = item.get("definition") or ""
        value = as_count(self.value(item))
        found = _KIND.match(definition)
        # A group's metric is a column of the user's query, whatever it is called.
        if not found or item.get("group") or _has_custom_metric(definition):
            return RowMetrics()
        kind = found[1]
        metric = _first_metric(item)
        if kind == "row_count":
            # The value of `row_count same as` is a difference.
            return RowMetrics(loaded=self._count(metric))
        if kind == "failed rows" and "fail condition" not in (options_of(definition) or {}):
            # A query may return rows of any table.
            return RowMetrics(failed=value)
        loaded = self._rows_tested(item, metric)
        if kind.startswith("duplicate") or (kind == "values in" and _MUST_NOT_EXIST.search(definition)):
            # Soda counts the repeated values, or the rows of a join, and not the table's rows.
            return RowMetrics(loaded=loaded)
        failed = self._count_for_percentage(metric, kind) if kind.endswith("percent") else value
        return RowMetrics.of(loaded, failed)

    def failed_rows_query(self, item: Json) -> str | None:
        for block in as_maps(as_map(item.get("diagnostics")).get("blocks")):
            name = as_text(block.get("failingRowsQueryName"))
            if name and name in self._queries:
                return as_text(self._queries[name].get("sql"))
        return None

    def _count(self, metric: str) -> int | None:
        return as_count(parsed_number(self._metrics.get(metric, {}).get("value")))

    def _count_for_percentage(self, metric: str, kind: str) -> int | None:
        """Return the count that a rounded percentage came from. It is a metric even if `totalFailingRows` is absent."""
        start, found, end = metric.rpartition(kind)
        return self._count(start + kind.replace("percent", "count") + end) if found else None

    def _rows_tested(self, item: Json, metric: str) -> int | None:
        """Return the row count under the same filters, if the scan measured it.

        A metric's identity is metric-SCAN-SOURCE-TABLE-FILTER-COLUMN-NAME-HASH, without the parts that do not apply.
        """
        name = as_text(self._metrics.get(metric, {}).get("metricName"))
        suffix = _filter_suffix(item["definition"])
        if not name or suffix is None:
            return None
        column = item.get("column")
        column_and_name = f"-{column}-{name}" if column else f"-{name}"
        prefix, found, _ = metric.rpartition(column_and_name)
        if not found:
            return None
        return self._count(f"{prefix}-row_count{suffix}")


def _has_custom_metric(definition: str) -> bool:
    """Return whether the user redefined one of Soda's built-in metrics with custom SQL."""
    found = _KIND.match(definition)
    if not found:
        return False
    keys = [f"{found[1]} {suffix}" for suffix in ("query", "expression", "sql_file")]
    # The substring test avoids parsing the YAML of most definitions.
    return any(key in definition and key in (options_of(definition) or {}) for key in keys)


def _first_metric(item: Json) -> str:
    metrics = item.get("metrics")
    if not isinstance(metrics, list) or not metrics:
        return ""
    return as_text(metrics[0]) or ""


def _filter_suffix(definition: str) -> str | None:
    """Return the suffix that the check's own filter adds to a row count's identity, or None if it is unknown."""
    options = options_of(definition)
    if options is None:
        return None
    condition = str(options.get("filter", "")).strip().encode(errors="replace")
    return f"-{hashlib.blake2b(condition, digest_size=4).hexdigest()}" if condition else ""
