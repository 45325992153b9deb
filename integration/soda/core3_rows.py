"""Row counts of Core 3 checks. A result gives none per check, so they are looked up among the scan's metrics."""

import hashlib
import re

import yaml

from integration.model import RowMetrics
from integration.reading import Json, as_count, as_map, as_maps, as_text

# The start of the check's own line, below the header. YAML may have quoted that line, or marked it as a long key.
_KIND = re.compile(
    r""".*\n\s*(?:- )?(?:\? )?['"]?"""
    r"((?:missing|invalid|duplicate)_(?:count|percent)(?=\s*\()|row_count\b|failed rows\b|values in\b)"
)
_FAIL_CONDITION = re.compile(r"^ {6}fail condition:", re.MULTILINE)


class Measurements:
    def __init__(self, result: Json) -> None:
        self._metrics = {as_text(metric.get("identity")): metric for metric in as_maps(result.get("metrics"))}
        self._queries = {as_text(query.get("name")): query for query in as_maps(result.get("queries"))}

    def rows(self, item: Json) -> RowMetrics:
        definition, value = item.get("definition") or "", as_count(as_map(item.get("diagnostics")).get("value"))
        found = _KIND.match(definition)
        # A group's metric is a column of the user's query, whatever it is called.
        if not found or item.get("group"):
            return RowMetrics()
        kind, metric = found[1], _first_metric(item)
        if kind == "row_count":
            # The value of `row_count same as` is a difference.
            return RowMetrics(loaded=self._count(metric))
        if kind == "failed rows" and not _FAIL_CONDITION.search(definition):
            # A query may return rows of any table.
            return RowMetrics(failed=value)
        loaded = self._rows_tested(item, metric)
        if kind.startswith("duplicate"):
            # Soda counts the repeated values, not the rows that hold them.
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


def _first_metric(item: Json) -> str:
    metrics = item.get("metrics")
    return (as_text(metrics[0]) if isinstance(metrics, list) and metrics else None) or ""


def _filter_suffix(definition: str) -> str | None:
    """What Soda adds to the identity of a row count under the check's own filter. None if that cannot be told."""
    if "filter" not in definition.partition("\n")[2] or "\n  - " not in definition:
        return ""
    try:
        ((check,),) = yaml.load(definition, yaml.BaseLoader).values()
        (options,) = check.values()
        condition = options.get("filter", "").strip()
        return f"-{hashlib.blake2b(condition.encode(), digest_size=4).hexdigest()}" if condition else ""
    except (yaml.YAMLError, AttributeError, RecursionError, TypeError, ValueError):
        return None
