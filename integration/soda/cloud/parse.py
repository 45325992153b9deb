"""Soda Cloud's datasets and checks as model values. Unknown fields are ignored."""

import logging
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from integration.identity import IdScope, asset_id, cloud_home, linked_checks
from integration.model import VERDICTS, Check, Dataset, Link, Owner, RowMetrics, unquoted
from integration.soda.check_kinds import is_sodacl_freshness
from integration.soda.sodacl import threshold, with_check_type
from integration.soda.table_names import with_project_joined
from integration.util.json_values import (
    Json,
    as_count,
    as_map,
    as_maps,
    as_moment,
    as_number,
    as_text,
    record_error,
    value_error,
)

_NAME_PART = re.compile(r'(?:"[^"]*"|`[^`]*`|\[[^\]]*\]|[^.])+')
log = logging.getLogger(__name__)

# The source query runs on the user's own table; the others read Soda's diagnostics warehouse.
_QUERIES = ("failedRowsSourceQuery", "failedRowsDataQuery", "failedRowsKeysQuery")


class InvalidItem(ValueError):
    """An item lacks what Soda's specification requires of it."""


@dataclass(frozen=True, slots=True)
class ParsedDataset:
    dataset: Dataset
    scope: IdScope
    # The URL under which the organisation's checks are.
    organisation_url: str
    check_count: int = 0


def read_dataset(item: Json) -> ParsedDataset:
    require_readable(item)
    dataset_id, name, url = (_required(item, field) for field in ("id", "name", "cloudUrl"))
    organisation_url = cloud_home(url)
    if organisation_url is None:
        raise InvalidItem("its cloudUrl is not a URL")
    datasource = _optional(item, "datasource", dict) or {}
    qualified_name = as_text(item.get("qualifiedName")) or ""
    prefix = as_text(datasource.get("prefix")) or ""
    if not prefix and qualified_name.endswith(f".{name}"):
        prefix = qualified_name.removesuffix(f".{name}")
    dataset = Dataset(
        id=dataset_id,
        name=name,
        qualified_name=qualified_name or ".".join(filter(None, (prefix, name))),
        path=_table_path(item, as_text(datasource.get("name")) or "", prefix, name),
        datasource=as_text(datasource.get("name")) or "",
        url=url,
        attributes=_optional(item, "attributes", dict) or {},
        owners=read_owners(_optional(item, "owners", list)),
        last_updated=as_moment(item.get("lastUpdated")),
        contract_name=as_text(item.get("datasetQualifiedName")) or "",
        datasource_version=str(datasource.get("version") or ""),
    )
    return ParsedDataset(dataset, *organisation_url, as_count(item.get("checks")) or 0)


def _table_path(item: Json, datasource: str, prefix: str, name: str) -> tuple[str, ...]:
    """`datasetQualifiedName` is source/database/schema/table. Unlike in `prefix`, a dot in it separates nothing."""
    full_name = as_text(item.get("datasetQualifiedName")) or ""
    # The names of the data source and the table may contain slashes themselves.
    start = datasource if full_name.startswith(f"{datasource}/") else full_name.partition("/")[0]
    end = name if full_name.endswith(f"/{name}") else full_name.rpartition("/")[2]
    qualifiers = full_name.removeprefix(start).removesuffix(end).strip("/")
    if qualifiers and qualifiers != prefix:
        return tuple(unquoted(part) for part in (*qualifiers.split("/"), name) if part)
    return with_project_joined([unquoted(part) for part in (*_NAME_PART.findall(prefix), name)])


def read_check(item: Json, parsed: ParsedDataset) -> Check:
    check_id = _required(item, "id")
    name = as_text(_optional(item, "name", str)) or check_id
    status = sys.intern(_required(item, "evaluationStatus"))
    result = _optional(item, "lastCheckResultValue", dict) or {}
    figures = _optional(result, "diagnostics", dict) or {}
    definition = as_text(_optional(item, "definition", str))
    check_type = as_text(item.get("checkType"))
    # A check that did not run may still carry the figures of an earlier run.
    evaluated = status in VERDICTS
    url = (as_text(item.get("cloudUrl")) or "").strip()
    usual_url = f"{parsed.organisation_url}/checks/{quote(check_id, safe='')}"
    return Check(
        key=asset_id(parsed.scope, check_id),
        id=check_id,
        name=name,
        dataset=parsed.dataset,
        status=status,
        column=as_text(_optional(item, "column", str)),
        last_run=as_moment(result.get("dataTimestamp")) or as_moment(item.get("lastCheckRunTime")),
        definition=with_check_type(definition, check_type),
        # An adopted asset is known by its link alone, so the link must name the check.
        url=url if url == usual_url or _names(url, parsed.scope, check_id) else usual_url,
        description=as_text(item.get("description")),
        attributes=_optional(item, "attributes", dict) or {},
        rows=row_metrics(figures, name) if evaluated else RowMetrics(),
        value=as_number(result.get("value")) if evaluated else None,
        # SodaCL freshness is always in milliseconds. A v4 value without the measure is in the check's own unit.
        is_duration=result.get("measure") == "time" or is_sodacl_freshness(definition),
        threshold=threshold(definition),
        incidents=tuple(_open_incidents(item)),
        failed_rows_query=failed_rows_query(figures),
        is_monitor=bool(item.get("metricType")),
        has_diagnostics=bool(figures),
    )


def check_id_of(item: Any) -> str | None:
    """The id of a check, even of one that cannot be read."""
    item = as_map(item)
    # An id with an invalid byte is not the id from which the check's asset was derived.
    if (check_id := as_text(item.get("id"))) and not value_error(item["id"]):
        return check_id
    if value_error(item.get("cloudUrl")):
        return None
    return next((link.check_id for link in linked_checks(as_text(item.get("cloudUrl")) or "")), None)


def require_readable(item: Json) -> None:
    if error := record_error(item):
        raise InvalidItem(error)


def read_owners(items: Any) -> tuple[Owner, ...]:
    return tuple(filter(None, map(_owner, as_maps(items))))


def dataset_ids_of(item: Json) -> list[str]:
    return [found for dataset in as_maps(_optional(item, "datasets", list)) if (found := as_text(dataset.get("id")))]


def _names(url: str, scope: IdScope, check_id: str) -> bool:
    linked = [(link.scope, link.check_id) for link in linked_checks(url)]
    return bool(cloud_home(url)) and linked == [(scope, check_id)]


def _required(item: Json, field: str) -> str:
    if (text := as_text(item.get(field))) is None:
        raise InvalidItem(f"its {field} is missing or is not text")
    return text


def _optional(item: Json, field: str, kind: type) -> Any:
    """A field of the wrong shape is not an absent one: taking it so would remove valid values from Collibra."""
    value = item.get(field)
    if value is not None and not isinstance(value, kind):
        raise InvalidItem(f"its {field} does not have the form that Soda's specification gives")
    return value


def _owner(item: Json) -> Owner | None:
    user, group = as_map(item.get("user")), as_map(item.get("userGroup"))
    if item.get("type") != "user" and (group_id := as_text(group.get("userGroupId"))):
        return Owner("userGroup", group_id, as_text(group.get("name")) or group_id)
    user_id = as_text(user.get("userId"))
    return Owner("user", user_id, as_text(user.get("email")) or user_id) if user_id else None


def _open_incidents(item: Json) -> Iterator[Link]:
    incidents = [incident for incident in as_maps(item.get("incidents")) if incident.get("status") != "resolved"]
    for incident in sorted(incidents, key=lambda each: as_number(each.get("number")) or 0):
        number, status = incident.get("number"), as_text(incident.get("status"))
        words = (f"#{number}" if number is not None else "", as_text(incident.get("name")), status and f"({status})")
        yield Link(" ".join(filter(None, words)) or "Incident", as_text(incident.get("cloudUrl")))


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
