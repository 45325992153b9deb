"""Parses Soda Core 4 contract results. Scopes and check ids are a stored format: see docs/stored-formats.md."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import yaml

from integration.identity import Scope, asset_id
from integration.model import VERDICTS, Check, Dataset, RowMetrics, unquoted
from integration.soda.core.scan import NOT_EVALUATED, Entry, Scan, composite_id, dataset_of
from integration.soda.core.scan_errors import causes_of
from integration.util.json_values import Json, as_count, as_map, as_number, as_text

_EXCLUDED = "excluded"
_STATUSES = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail", "EXCLUDED": _EXCLUDED}
# Keyed by check type, because invalid and duplicate checks also report a missing_count.
_FAILED_ROWS_METRICS = {
    "missing": "missing_count",
    "invalid": "invalid_count",
    "duplicate": "duplicate_count",
    "failed_rows": "failed_rows_count",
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
    entries = _entries(result, scope, dataset, last_run) if result.check_results else []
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
        incomplete_reason="had errors" if result.has_errors else None,
        excluded=frozenset(excluded_keys),
        error_causes=_error_causes(result),
    )


def _error_causes(result: Any) -> tuple[str, ...] | None:
    return causes_of(map(str, result.get_errors())) if result.has_errors else None


def _entries(result: Any, scope: Scope, dataset: Dataset, last_run: datetime | None) -> list[Entry]:
    # Use the contract's source text: a check's definition has variables substituted, which may change with each run.
    source = result.contract.source
    text = source.source_content_str or ""
    contract = _parse_contract(text)
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    entries = []
    for check_result in result.check_results:
        # Soda's identity does not include the filter, so it is added here.
        identity = check_result.check.identity
        condition = _filter_of(check_result.check, contract)
        check_id = composite_id(identity, condition) if condition else identity
        entry = Entry(
            check=_check(check_result, check_id, scope, dataset, last_run),
            scope=scope,
            file=source.local_file_path or digest,
            exact_id=composite_id(identity, condition, digest),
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
    except yaml.YAMLError:
        # Soda's YAML parser is more lenient than this one. Such a contract's checks are still published.
        return {}


def _check(result: Any, check_id: str, scope: Scope, dataset: Dataset, last_run: datetime | None) -> Check:
    check = result.check
    status = _STATUSES.get(result.outcome.name, NOT_EVALUATED)
    evaluated = status in VERDICTS
    return Check(
        key=asset_id(scope, check_id),
        id=check_id,
        name=as_text(check.name) or check.type,
        dataset=dataset,
        status=status,
        column=as_text(check.column_name),
        last_run=last_run,
        definition=as_text(check.definition),
        attributes=_to_json_value(check.attributes or {}),
        rows=_rows(check.type, result.diagnostic_metric_values) if evaluated else RowMetrics(),
        value=as_number(_to_json_value(result.threshold_value)) if evaluated else None,
        may_share_key=True,
    )


def _rows(check_type: str, metrics: Any) -> RowMetrics:
    if not isinstance(metrics, Mapping):
        return RowMetrics()
    counts = {name: as_count(_to_json_value(value)) for name, value in metrics.items()}
    # dataset_rows_tested is not a fallback, because a check with its own query or filter reads different rows.
    loaded = counts.get("check_rows_tested")
    failed = counts.get(_FAILED_ROWS_METRICS.get(check_type, ""))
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
