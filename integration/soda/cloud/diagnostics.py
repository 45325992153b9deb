"""Extracts row counts and the failed-rows SQL from a check's diagnostics, whatever their kind."""

import logging

from integration.model import RowMetrics
from integration.util.json_values import Json, as_count, as_text

log = logging.getLogger(__name__)

# The source query runs on the user's own table; the others read Soda's diagnostics warehouse.
_QUERIES = ("failedRowsSourceQuery", "failedRowsDataQuery", "failedRowsKeysQuery")


def row_metrics(diagnostics: Json, check_name: str) -> RowMetrics:
    if not diagnostics:
        log.debug("No diagnostics found in check result of '%s'", check_name)
        return RowMetrics()
    log.debug("Processing diagnostics of '%s': %s", check_name, list(diagnostics))
    failed = _find_count(diagnostics, "failedRowsCount", "Found failedRowsCount in '%s': %d")
    loaded = _find_count(diagnostics, "checkRowsTested", "Found checkRowsTested in '%s': %d")
    if loaded is None:
        loaded = _find_count(diagnostics, "datasetRowsTested", "Using datasetRowsTested from '%s' as fallback: %d")
    rows = RowMetrics.of(loaded, failed)
    if rows.passed is not None:
        log.debug("Calculated check_rows_passed: %d - %d = %d", loaded, failed, rows.passed)
        log.debug("Calculated check_passing_fraction: %s", rows.fraction)
    return rows


def failed_rows_query(diagnostics: Json) -> str | None:
    for name in _QUERIES:
        for fields in diagnostics.values():
            if isinstance(fields, dict) and name in fields and (query := as_text(fields[name])):
                return query
    return None


def _find_count(diagnostics: Json, name: str, message: str) -> int | None:
    for kind, fields in diagnostics.items():
        if isinstance(fields, dict) and (count := as_count(fields.get(name))) is not None:
            log.debug(message, kind, count)
            return count
    return None
