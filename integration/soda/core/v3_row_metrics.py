"""Row counts of Core 3 checks. A result gives none per check, so they are looked up among the scan's metrics."""

import hashlib
import re
from functools import lru_cache

import yaml

from integration.model import RowMetrics
from integration.util.json_values import Json, as_count, as_map, as_maps, as_text

# The start of the check's own line, below the header. YAML may have quoted that line, or marked it as a long key.
_KIND = re.compile(
    r""".*\n\s*(?:- )?(?:\? )?['"]?"""
    r"((?:missing|invalid|duplicate)_(?:count|percent)(?=\s*\()|row_count\b|failed rows\b|values in\b)"
)
_MUST_NOT_EXIST = re.compile(r"\)\s+must\s+not\s+exist\s+in\s")


@lru_cache(maxsize=1)
def options_of(definition: str) -> Json | None:
    """The options below the check's line. None if they cannot be read."""
    if "\n  - " not in definition:
        return {}
    try:
        ((check,),) = yaml.load(definition, yaml.BaseLoader).values()
        (options,) = check.values()
    except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
        return None
    return as_map(options)


class Measurements:
    def __init__(self, result: Json) -> None:
        self._metrics = {as_text(metric.get("identity")): metric for metric in as_maps(result.get("metrics"))}
        # Soda gives a user's `row_count expression` the identity of the true row count, so neither can be trusted.
        for item in as_maps(result.get("checks")):
            if _has_own_metric(as_text(item.get("definition")) or ""):
                self._metrics.pop(_first_metric(item), None)
        self._queries = {as_text(query.get("name")): query for query in as_maps(result.get("queries"))}

    def rows(self, item: Json) -> RowMetrics:
        definition, value = item.get("definition") or "", as_count(as_map(item.get("diagnostics")).get("value"))
        found = _KIND.match(definition)
        # A group's metric is a column of the user's query, whatever it is called.
        if not found or item.get("group") or _has_own_metric(definition):
            return RowMetrics()
        kind, metric = found[1], _first_metric(item)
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
        return RowMetrics.of(loaded, self._count_behind(metric, kind) if kind.endswith("percent") else value)

    def failed_rows_query(self, item: Json) -> str | None:
        blocks = as_maps(as_map(item.get("diagnostics")).get("blocks"))
        names = filter(None, (as_text(block.get("failingRowsQueryName")) for block in blocks))
        return next((as_text(self._queries[name].get("sql")) for name in names if name in self._queries), None)

    def _count(self, metric: str) -> int | None:
        return as_count(self._metrics.get(metric, {}).get("value"))

    def _count_behind(self, metric: str, kind: str) -> int | None:
        """A percentage is rounded, but its count is a metric too, even when `totalFailingRows` is absent."""
        start, found, end = metric.rpartition(kind)
        return self._count(start + kind.replace("percent", "count") + end) if found else None

    def _rows_tested(self, item: Json, metric: str) -> int | None:
        """The row count under the same filters, if some check needed it.

        A metric's identity reads metric-SCAN-SOURCE-TABLE-FILTER-COLUMN-NAME-HASH, less the parts that it lacks.
        """
        name = as_text(self._metrics.get(metric, {}).get("metricName"))
        start, found, _ = metric.rpartition("".join(f"-{part}" for part in (item.get("column"), name) if part) or "-")
        suffix = _filter_suffix(item["definition"])
        return self._count(f"{start}-row_count{suffix}") if name and found and suffix is not None else None


def _has_own_metric(definition: str) -> bool:
    """Whether the user wrote the SQL of a metric that has the name of one of Soda's."""
    found = _KIND.match(definition)
    keys = [f"{found[1]} {way}" for way in ("query", "expression", "sql_file")] if found else []
    return any(key in definition and key in (options_of(definition) or {}) for key in keys)


def _first_metric(item: Json) -> str:
    metrics = item.get("metrics")
    return (as_text(metrics[0]) if isinstance(metrics, list) and metrics else None) or ""


def _filter_suffix(definition: str) -> str | None:
    """What Soda adds to the identity of a row count under the check's own filter. None if that cannot be told."""
    options = options_of(definition)
    if options is None:
        return None
    condition = str(options.get("filter", "")).strip().encode(errors="replace")
    return f"-{hashlib.blake2b(condition, digest_size=4).hexdigest()}" if condition else ""
