"""Soda Core 4's contract results. Scopes and check ids are a stored format: see docs/soda-core.md."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import yaml

from integration.identity import Scope, asset_id
from integration.model import VERDICTS, Check, Dataset, RowMetrics, unquoted
from integration.soda.core.scan import NOT_EVALUATED, Entry, Scan, dataset_of, joined
from integration.util.json_values import Json, as_count, as_map, as_number, as_text

_EXCLUDED = "excluded"
_STATUSES = {"PASSED": "pass", "WARN": "warn", "FAILED": "fail", "EXCLUDED": _EXCLUDED}
# By the check's type, since an invalid or a duplicate check has a missing_count too.
_FAILED = {
    "missing": "missing_count",
    "invalid": "invalid_count",
    "duplicate": "duplicate_count",
    "failed_rows": "failed_rows_count",
}


def is_result(result: Any) -> bool:
    """Whether it is the result of a session, or of one of its contracts."""
    return _is_session(result) or all(hasattr(result, name) for name in ("contract", "check_results", "has_errors"))


def read_scans(result: Any) -> list[Scan]:
    contracts = result.contract_verification_results if _is_session(result) else [result]
    scans = [_scan(contract) for contract in contracts]
    # A session has errors of its own, such as a data source that cannot be read.
    if not scans or (result.has_errors and not any(scan.incomplete_reason for scan in scans)):
        scans.append(Scan("contract verification", None, frozenset(), (), "had errors" if result.has_errors else None))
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
    excluded = [entry for entry in entries if entry.check.status == _EXCLUDED]
    return Scan(
        label=f"verification of {dataset.qualified_name or 'a contract'}",
        ended=_utc(result.ended_timestamp),
        scopes=frozenset([scope] if result.check_results else []),
        entries=tuple(entry for entry in entries if entry.check.status != _EXCLUDED),
        incomplete_reason="had errors" if result.has_errors else None,
        excluded=frozenset(key for each in excluded for key in (each.check.key, asset_id(scope, each.exact_id))),
    )


def _entries(result: Any, scope: Scope, dataset: Dataset, last_run: datetime | None) -> list[Entry]:
    # The contract as written: a check's definition has the variables filled in, and those may change with each run.
    source = result.contract.source
    text = source.source_content_str or ""
    written, digest = _parsed(text), hashlib.sha256(text.encode()).hexdigest()[:8]
    entries = []
    for each in result.check_results:
        # Soda's identity leaves the filter out. A scope of the contract has its own.
        holder = as_map(as_map(written.get("scopes")).get(getattr(each.check, "scope", ""))) or written
        identity, condition = each.check.identity, " ".join(str(holder.get("filter", "")).split())
        check = _check(each, joined(identity, condition) if condition else identity, scope, dataset, last_run)
        entries.append(Entry(check, scope, source.local_file_path or digest, joined(identity, condition, digest)))
    return entries


def _parsed(contract: str) -> Json:
    try:
        return as_map(yaml.load(contract, yaml.BaseLoader))
    except yaml.YAMLError:
        # Soda's parser takes a little more than this one, and such a contract's checks are still worth publishing.
        return {}


def _check(result: Any, check_id: str, scope: Scope, dataset: Dataset, last_run: datetime | None) -> Check:
    check, status = result.check, _STATUSES.get(result.outcome.name, NOT_EVALUATED)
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
        attributes=_plain(check.attributes or {}),
        rows=_rows(check.type, result.diagnostic_metric_values) if evaluated else RowMetrics(),
        value=as_number(_plain(result.threshold_value)) if evaluated else None,
    )


def _rows(check_type: str, figures: Any) -> RowMetrics:
    counts = {name: as_count(_plain(value)) for name, value in figures.items()} if isinstance(figures, Mapping) else {}
    # Not dataset_rows_tested: a check with a query or a filter of its own reads other rows.
    return RowMetrics.of(counts.get("check_rows_tested"), counts.get(_FAILED.get(check_type, "")))


def _plain(value: Any) -> Any:
    """As JSON would hold it: the YAML parser and database drivers have types of their own."""
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, date):
        return value.isoformat()
    return float(value) if isinstance(value, Decimal | float) else value


def _utc(moment: datetime | None) -> datetime | None:
    return moment and (moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
