"""Parses Soda Core 4 contract results. Scopes and check ids are a stored format: see docs/stored-formats.md."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial
from typing import Any

import yaml

from integration.identity import IdScope, asset_id
from integration.model import Check, Dataset, Reject, RowMetrics, unquoted
from integration.soda.core.scan import NOT_EVALUATED, Entry, Scan, composite_id, dataset_of, measured
from integration.soda.core.scan_errors import causes_of
from integration.soda.sodacl import with_check_type
from integration.util.json_values import (
    Json,
    as_count,
    as_map,
    as_number,
    as_text,
    parsed_number,
    record_error,
    writable,
)

_EXCLUDED = "excluded"
_STATUSES = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail", "EXCLUDED": _EXCLUDED}
# Keyed by check type, because invalid and duplicate checks also report a missing_count.
_FAILED_ROWS_METRICS = {
    "missing": "missing_count",
    "invalid": "invalid_count",
    "duplicate": "duplicate_count",
    "failed_rows": "failed_rows_count",
}
_MILLISECONDS = {
    "freshness_in_seconds": 1000,
    "freshness_in_minutes": 60 * 1000,
    "freshness_in_hours": 60 * 60 * 1000,
    "freshness_in_days": 24 * 60 * 60 * 1000,
}


def is_result(result: Any) -> bool:
    """Return whether this is the result of a verification session or of a single contract."""
    return _is_session(result) or all(hasattr(result, name) for name in ("contract", "check_results", "has_errors"))


def read_scans(result: Any) -> list[Scan]:
    contracts = result.contract_verification_results if _is_session(result) else [result]
    scans = [_scan(contract) for contract in contracts]
    # A session has errors of its own, such as a data source that cannot be read.
    if not scans or (result.has_errors and not any(scan.incomplete_reason for scan in scans)):
        scans.append(
            Scan(
                label="contract verification",
                ended=None,
                scopes=frozenset(),
                entries=(),
                incomplete_reason="had errors" if result.has_errors else None,
                error_causes=_error_causes(result),
            )
        )
    return scans


def _is_session(result: Any) -> bool:
    return hasattr(result, "contract_verification_results")


def _scan(result: Any) -> Scan:
    contract = result.contract
    # Without a connection there is no data source name, but the contract's dataset starts with one.
    datasource = contract.data_source_name or (contract.soda_qualified_dataset_name or "").partition("/")[0]
    path = tuple(unquoted(part) for part in (*(contract.dataset_prefix or ()), contract.dataset_name) if part)
    scope = ("core4", datasource, "", ".".join(path))
    dataset = dataset_of(scope, datasource, path)
    last_run = _utc(result.data_timestamp or result.started_timestamp)
    readable, rejects = [], []
    for check_result in result.check_results or ():
        if reject := _reject(check_result.check, dataset):
            rejects.append(reject)
        else:
            readable.append(check_result)
    entries = _entries(result.contract.source, readable, scope, dataset, last_run) if readable else []
    incomplete_reason = None
    if result.has_errors:
        incomplete_reason = "had errors"
    elif rejects:
        incomplete_reason = "contains a check that cannot be read"
    excluded_keys = set()
    for entry in entries:
        if entry.check.status == _EXCLUDED:
            excluded_keys.add(entry.check.key)
            excluded_keys.add(asset_id(scope, entry.exact_id))
    return Scan(
        label=f"verification of {dataset.qualified_name or 'a contract'}",
        ended=_utc(result.ended_timestamp),
        scopes=frozenset([scope] if result.check_results else []),
        entries=tuple(entry for entry in entries if entry.check.status != _EXCLUDED),
        incomplete_reason=incomplete_reason,
        rejects=tuple(rejects),
        excluded=frozenset(excluded_keys),
        unfinished=frozenset([scope] if incomplete_reason else []),
        error_causes=_error_causes(result),
    )


def _reject(check: Any, dataset: Dataset) -> Reject | None:
    record = {
        "identity": check.identity,
        "name": check.name,
        "column": check.column_name,
        "definition": check.definition,
        "attributes": check.attributes,
    }
    error = record_error(record)
    if error is None:
        return None
    return Reject(
        kind="source",
        dataset=dataset.name,
        check=as_text(check.name) or check.type,
        reason=f"Soda's check cannot be read: {error}.",
        record=_to_json_value(writable(record)),
    )


def _error_causes(result: Any) -> tuple[str, ...] | None:
    return causes_of(map(str, result.get_errors())) if result.has_errors else None


def _entries(
    source: Any, check_results: list[Any], scope: IdScope, dataset: Dataset, last_run: datetime | None
) -> list[Entry]:
    # Use the contract's source text: a check's definition has variables substituted, which may change with each run.
    text = source.source_content_str or ""
    contract = _parse_contract(text)
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    entries = []
    for check_result in check_results:
        # Soda's identity does not include the filter, so it is added here.
        identity = check_result.check.identity
        condition = _filter_of(check_result.check, contract)
        check_id = composite_id(identity, condition) if condition else identity
        check = _check(check_result, check_id, scope, dataset, last_run)
        rows, value, invalid = measured(check.status, partial(_measurements, check_result))
        entry = Entry(
            check=replace(check, rows=rows, value=value),
            scope=scope,
            file=source.local_file_path or digest,
            exact_id=composite_id(identity, condition, digest),
            has_invalid_number=invalid,
        )
        entries.append(entry)
    return entries


def _filter_of(check: Any, contract: Json) -> str:
    """Return the filter of the check's section under `scopes`, or the contract's filter if it has no such section."""
    scopes = as_map(contract.get("scopes"))
    section = as_map(scopes.get(getattr(check, "scope", ""))) or contract
    return " ".join(str(section.get("filter", "")).split())


def _parse_contract(contract: str) -> Json:
    try:
        return as_map(yaml.load(contract, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        # Soda's YAML parser is more lenient than this one. Such a contract's checks are still published.
        return {}


def _check(result: Any, check_id: str, scope: IdScope, dataset: Dataset, last_run: datetime | None) -> Check:
    check = result.check
    status = _STATUSES.get(result.outcome.name, NOT_EVALUATED)
    return Check(
        key=asset_id(scope, check_id),
        id=check_id,
        name=as_text(check.name) or check.type,
        dataset=dataset,
        status=status,
        column=as_text(check.column_name),
        last_run=last_run,
        definition=with_check_type(as_text(check.definition), check.type),
        attributes=_to_json_value(check.attributes or {}),
        is_duration=not _MILLISECONDS.keys().isdisjoint(as_map(result.diagnostic_metric_values)),
        may_share_key=True,
    )


def _measurements(result: Any) -> tuple[RowMetrics, float | None]:
    return _rows(result.check.type, result.diagnostic_metric_values), _value(result)


def _number(value: Any) -> Any:
    return parsed_number(_to_json_value(value))


def _value(result: Any) -> float | None:
    """Core 4 gives freshness in the check's own unit. Soda Cloud and Core 3 give it in milliseconds."""
    metrics = as_map(result.diagnostic_metric_values)
    for name, milliseconds in _MILLISECONDS.items():
        age = as_number(_number(metrics.get(name)))
        if age is not None:
            return round(age * milliseconds, 0)
    return as_number(_number(result.threshold_value))


def _rows(check_type: str, metrics: Any) -> RowMetrics:
    if not isinstance(metrics, Mapping):
        return RowMetrics()
    # dataset_rows_tested is not a fallback, because a check with its own query or filter reads different rows.
    loaded = as_count(_number(metrics.get("check_rows_tested")))
    failed = as_count(_number(metrics.get(_FAILED_ROWS_METRICS.get(check_type, ""))))
    return RowMetrics.of(loaded, failed)


def _to_json_value(value: Any) -> Any:
    """Convert the types of the YAML parser and of database drivers to plain JSON types."""
    if isinstance(value, Mapping):
        return {str(name): _to_json_value(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_to_json_value(each) for each in value]
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal | float) else value


def _utc(timestamp: datetime | None) -> datetime | None:
    if timestamp is None:
        return None
    if timestamp.tzinfo is None:
        return timestamp.replace(tzinfo=UTC)
    return timestamp.astimezone(UTC)
