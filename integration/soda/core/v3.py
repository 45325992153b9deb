"""Parses a Soda Core 3 result, from `soda scan -srf` or `Scan.get_scan_results()`. Both give the same checks.

Scopes and check ids are a stored format: see docs/stored-formats.md.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from integration.identity import asset_id
from integration.model import VERDICTS, Check, Core3Spelling, Dataset, Reject, unquoted
from integration.soda.check_kinds import is_sodacl_freshness
from integration.soda.core.scan import (
    NOT_EVALUATED,
    Entry,
    Scan,
    dataset_of,
    disambiguated,
    measured,
    scan_definition_of,
)
from integration.soda.core.scan_errors import causes_of
from integration.soda.core.v3_row_metrics import Measurements, options_of
from integration.soda.core.v3_spelling import check_ids, has_quoted_table, name_as_written
from integration.soda.table_names import with_project_joined
from integration.util.json_values import Json, as_map, as_maps, as_moment, as_number, as_text, record_error, writable

_DATASET_FILTER = re.compile(r"checks for \S.*\s\[([^\[\]]+)\]['\"]?:?$")
_GROUP_BY = re.compile(r".*\n\s*- group by:\s")
_NOT_EVALUATED_LOG = re.compile(r"\d+ checks not evaluated\.")
_OUTCOMES = (*VERDICTS, None)
_FIELD_TYPES = {"table": str, "column": str, "definition": str, "resourceAttributes": list, "diagnostics": dict}
# These options either appear in the name that Soda generates, or do not change what a check tests.
_NEUTRAL_OPTIONS = {"warn", "fail", "attributes", "samples limit", "samples columns", "collect failed rows"}
_FIXED_NAMES = ("Schema Check", "Group Evolution Check")
# The queries that Soda builds on a check's table. A query that a user wrote may read any table.
_GENERATED_QUERY = re.compile(r"\.(aggregation\[\d+\]|duplicate_count|reference\[.*\])$")
_IDENTIFIER = r'"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$#:-]+'
_FROM = re.compile(rf"\bFROM\s+((?:{_IDENTIFIER})(?:\.(?:{_IDENTIFIER}))*)")


def is_result(result: Any) -> bool:
    fields = as_map(result)
    return isinstance(fields.get("checks"), list) and isinstance(fields.get("hasErrors"), bool)


def read_scan(result: Json) -> Scan:
    entries = tuple(_entries(result).values())
    rejects = []
    for item in result["checks"]:
        if error := _validation_error(item):
            rejects.append(_reject(item, error))
    scopes = frozenset(entry.scope for entry in entries)
    incomplete_reason = "contains a check that cannot be read" if rejects else _incomplete_reason(result)
    unfinished = set(scopes if incomplete_reason else ())
    if rejects or result["hasErrors"]:
        # An error can leave out a whole table, and the result then does not name it.
        unfinished.add(
            ("core3", _text(result, "defaultDataSource"), scan_definition_of(_text(result, "definitionName")))
        )
    return Scan(
        label=_label(result),
        ended=as_moment(result.get("scanEndTimestamp")),
        scopes=scopes,
        entries=entries,
        incomplete_reason=incomplete_reason,
        unfinished=frozenset(unfinished),
        rejects=tuple(rejects),
        error_causes=causes_of(_errors(result)) if result["hasErrors"] else None,
    )


def _errors(result: Json) -> list[str]:
    return [_text(line, "message") for line in as_maps(result.get("logs")) if _text(line, "level").lower() == "error"]


def checks_by_item(result: Json) -> dict[int, Check]:
    """Return each check that would be published, keyed by the `id()` of its item in the result."""
    entries = _entries(result)
    return dict(zip(entries, disambiguated(list(entries.values())), strict=True))


def table_path(table: str) -> tuple[str, ...]:
    """Split a table name into parts. Quotes may enclose the whole name, as in BigQuery's `project.dataset.table`."""
    parts = [unquoted(part) for part in unquoted(table).split(".")]
    return with_project_joined([part for part in parts if part])


def _label(result: Json) -> str:
    label = "scan"
    if datasource := _text(result, "defaultDataSource"):
        label += f" of {datasource}"
    if started := as_moment(result.get("scanStartTimestamp")):
        label += f" at {started:%Y-%m-%d %H:%M:%S} UTC"
    return label


def _incomplete_reason(result: Json) -> str | None:
    if result["hasErrors"]:
        return "had errors"
    # Soda omits a check whose metric is NULL, such as the average of no rows, and mentions it only in the log.
    for line in as_maps(result.get("logs")):
        if _NOT_EVALUATED_LOG.fullmatch(_text(line, "message")):
            return "left out checks that were not evaluated"
    return None


def _validation_error(item: Any) -> str | None:
    fields = as_map(item)
    for name in ("name", "dataSource", "identity"):
        if not as_text(fields.get(name)):
            return f"its {name} is missing or is not text"
    for name, field_type in _FIELD_TYPES.items():
        if not isinstance(fields.get(name), field_type | None):
            return f"its {name} has the wrong type"
    if fields.get("outcome", "") not in _OUTCOMES:
        return "its outcome is not pass, warn or fail"
    return record_error(_without_diagnostics(fields))


def _without_diagnostics(item: Any) -> Json:
    """Diagnostics may contain row values, and only their numbers are read."""
    return {name: value for name, value in as_map(item).items() if name != "diagnostics"}


def _reject(item: Any, error: str) -> Reject:
    record = _without_diagnostics(item)
    return Reject(
        kind="source",
        dataset=_text(record, "table"),
        check=_text(record, "name") or "(no name)",
        reason=f"Soda's check cannot be read: {error}.",
        record=writable(record),
    )


def _entries(result: Json) -> dict[int, Entry]:
    measurements = Measurements(result)
    schemas = scanned_schemas(result)
    entries = {}
    for item in result["checks"]:
        # The `group by` itself is in the Python result but not in the file. Both list each group as a check.
        if _validation_error(item) or _GROUP_BY.match(_text(item, "definition")):
            continue
        entries[id(item)] = _entry(item, result, measurements, schemas)
    return entries


def _entry(item: Json, result: Json, measurements: Measurements, schemas: dict[str, str]) -> Entry:
    datasource = _text(item, "dataSource")
    table = _text(item, "table")
    header = _text(item, "definition").partition("\n")[0].strip()
    dot_is_quoted = "." in table and f'"{table}"' in header
    path = (table,) if dot_is_quoted else table_path(table)
    scope = ("core3", datasource, scan_definition_of(_text(result, "definitionName")), ".".join(path))
    spelling = Core3Spelling(
        scope=scope,
        ignores_case=not has_quoted_table(header) and table == unquoted(table),
        written_name=name_as_written(item),
        dataset_filter=_dataset_filter(item, header),
        column=unquoted(_text(item, "column")),
        user_identity=_text(item, "source_identity") or _text(as_map(item.get("identities")), "v4"),
        group=_text(as_map(item.get("group")), "distinctLabel"),
        soda_hash=_text(item, "identity"),
    )
    if spelling.ignores_case:
        scope = (*scope[:-1], scope[-1].lower())
    check_id, exact_id = check_ids(spelling, spelling.written_name)
    if not spelling.user_identity and _has_generic_name(item):
        # Another call may publish a different check with this name, and that collision could not be detected.
        check_id = exact_id
    dataset = dataset_of(scope, datasource, path)
    if len(path) == 1 and datasource in schemas:
        # Only matching uses the schema. The scope and the qualified name are stored, so they do not get it.
        dataset = replace(dataset, path=(schemas[datasource], *path))
    check = _check(item, asset_id(scope, check_id), check_id, dataset, result, measurements)
    rows, value, invalid = measured(
        check.status, lambda: (measurements.rows(item), as_number(measurements.value(item)))
    )
    return Entry(
        check=replace(check, spelling=spelling, rows=rows, value=value),
        scope=scope,
        file=_text(as_map(item.get("location")), "filePath"),
        exact_id=exact_id,
        has_invalid_number=invalid,
    )


def _dataset_filter(item: Json, header: str) -> str:
    # The results file has no `filter` field, so the filter is read from the header.
    in_header = _DATASET_FILTER.search(header)
    return unquoted(_text(item, "filter") or (in_header[1] if in_header else ""))


def _has_generic_name(item: Json) -> bool:
    """Return whether Soda generated the name, and the name omits part of what the check tests."""
    options = options_of(item.get("definition") or "") or {}
    if "name" in options:
        return False
    return bool(options.keys() - _NEUTRAL_OPTIONS) or item["name"] in _FIXED_NAMES


def _check(item: Json, key: str, check_id: str, dataset: Dataset, result: Json, measurements: Measurements) -> Check:
    attributes = as_maps(item.get("resourceAttributes"))
    return Check(
        key=key,
        id=check_id,
        name=_text(item, "name"),
        dataset=dataset,
        status=item["outcome"] or NOT_EVALUATED,
        column=unquoted(_text(item, "column")) or None,
        last_run=as_moment(result.get("dataTimestamp")) or as_moment(result.get("scanStartTimestamp")),
        definition=as_text(item.get("definition")),
        attributes={name: each.get("value") for each in attributes if (name := _text(each, "name"))},
        is_duration=is_sodacl_freshness(item.get("definition")),
        failed_rows_query=measurements.failed_rows_query(item),
    )


def _text(fields: Json, name: str) -> str:
    return as_text(fields.get(name)) or ""


def scanned_schemas(result: Json) -> dict[str, str]:
    """By data source, the schema that Soda put before unqualified table names, if all its queries agree."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for query in as_maps(result.get("queries")):
        name, datasource, table, sql = (as_text(query.get(key)) or "" for key in ("name", "dataSource", "table", "sql"))
        if not _GENERATED_QUERY.search(name) or "." in table:
            continue
        for qualified_name in _FROM.findall(sql):
            parts = _parts(qualified_name)
            if parts[-1].casefold() == unquoted(table).casefold():
                found[datasource].add(parts[-2] if len(parts) > 1 else "")
    return {datasource: schemas.pop() for datasource, schemas in found.items() if len(schemas) == 1 and any(schemas)}


def _parts(qualified_name: str) -> list[str]:
    parts = []
    for identifier in re.findall(_IDENTIFIER, qualified_name):
        # BigQuery's backticks may enclose several parts.
        if identifier.startswith("`"):
            parts += unquoted(identifier).split(".")
        else:
            parts.append(unquoted(identifier))
    return parts
