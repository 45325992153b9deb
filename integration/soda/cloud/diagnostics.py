"""Row counts and the failing rows' SQL, out of a check's diagnostics of any kind."""

import logging

from integration.model import RowMetrics
from integration.util.json_values import Json, as_count, as_map, as_text

log = logging.getLogger(__name__)

# The source query runs on the user's own table; the others read Soda's diagnostics warehouse.
_QUERIES = ("failedRowsSourceQuery", "failedRowsDataQuery", "failedRowsKeysQuery")


def row_metrics(diagnostics: Json, check_name: str) -> RowMetrics:
    if not diagnostics:
        log.debug("No diagnostics found in check result of '%s'", check_name)
        return RowMetrics()
    log.debug("Processing diagnostics of '%s': %s", check_name, list(diagnostics))
    failed = _find(diagnostics, "failedRowsCount", "Found failedRowsCount in '%s': %d")
    loaded = _find(diagnostics, "checkRowsTested", "Found checkRowsTested in '%s': %d")
    if loaded is None:
        loaded = _find(diagnostics, "datasetRowsTested", "Using datasetRowsTested from '%s' as fallback: %d")
    rows = RowMetrics.of(loaded, failed)
    if rows.passed is not None:
        log.debug("Calculated check_rows_passed: %d - %d = %d", loaded, failed, rows.passed)
    return rows


def failed_rows_query(diagnostics: Json) -> str | None:
    queries = (as_text(as_map(figures).get(name)) for name in _QUERIES for figures in diagnostics.values())
    return next(filter(None, queries), None)


def _find(diagnostics: Json, name: str, message: str) -> int | None:
    for kind, figures in diagnostics.items():
        if (count := as_count(as_map(figures).get(name))) is not None:
            log.debug(message, kind, count)
            return count
    return None
