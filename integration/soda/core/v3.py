"""Soda Core 3's result, from `soda scan -srf` or `Scan.get_scan_results()`. Both forms give the same checks.

Scopes and check ids are a stored format: see docs/soda-core.md.
"""

import re
from typing import Any

from integration.identity import asset_id
from integration.model import VERDICTS, Check, Dataset, Reject, RowMetrics, unquoted
from integration.soda.core.scan import NOT_EVALUATED, Entry, Scan, dataset_of, disambiguated, joined, scan_definition_of
from integration.soda.core.v3_row_metrics import Measurements, options_of
from integration.util.json_values import Json, as_map, as_maps, as_moment, as_number, as_text

_DATASET_FILTER = re.compile(r"checks for \S.*\s\[([^\[\]]+)\]['\"]?:?$")
_GROUP_BY = re.compile(r".*\n\s*- group by:\s")
_LEFT_OUT = re.compile(r"\d+ checks not evaluated\.")
_OUTCOMES = (*VERDICTS, None)
_FORMS = {"table": str, "column": str, "definition": str, "resourceAttributes": list, "diagnostics": dict}
# Options that are part of the name that Soda makes up, or that do not change what a check tests.
_NEUTRAL_OPTIONS = {"warn", "fail", "attributes", "samples limit", "samples columns", "collect failed rows"}
_FIXED_NAMES = ("Schema Check", "Group Evolution Check")


def is_result(result: Any) -> bool:
    fields = as_map(result)
    return isinstance(fields.get("checks"), list) and isinstance(fields.get("hasErrors"), bool)


def read_scan(result: Json) -> Scan:
    entries = tuple(_entries(result).values())
    rejects = tuple(_reject(item, fault) for item in result["checks"] if (fault := _fault(item)))
    source, started = _text(result, "defaultDataSource"), as_moment(result.get("scanStartTimestamp"))
    return Scan(
        label="scan"
        + (f" of {source}" if source else "")
        + (f" at {started:%Y-%m-%d %H:%M:%S} UTC" if started else ""),
        ended=as_moment(result.get("scanEndTimestamp")),
        scopes=frozenset(entry.scope for entry in entries),
        entries=entries,
        incomplete_reason="holds a check that cannot be read" if rejects else _incomplete_reason(result),
        rejects=rejects,
    )


def checks_by_item(result: Json) -> dict[int, Check]:
    """Each check that would be published, by the `id()` of its item in the result."""
    entries = _entries(result)
    return dict(zip(entries, disambiguated(list(entries.values())), strict=True))


def table_path(table: str) -> tuple[str, ...]:
    """Quotes may be around the whole name, as in BigQuery's `project.dataset.table`."""
    return tuple(filter(None, (unquoted(part) for part in unquoted(table).split("."))))


def _incomplete_reason(result: Json) -> str | None:
    if result["hasErrors"]:
        return "had errors"
    # A check whose metric is NULL, as an average of no rows is, goes missing with no error. Only the log tells.
    messages = (as_text(line.get("message")) or "" for line in as_maps(result.get("logs")))
    return "left out checks that were not evaluated" if any(map(_LEFT_OUT.fullmatch, messages)) else None


def _fault(item: Any) -> str | None:
    fields = as_map(item)
    for name in ("name", "dataSource", "identity"):
        if not as_text(fields.get(name)):
            return f"its {name} is missing or is not text"
    for name, form in _FORMS.items():
        if not isinstance(fields.get(name), form | None):
            return f"its {name} does not have the form that Soda gives it"
    return None if fields.get("outcome", "") in _OUTCOMES else "its outcome is none of pass, warn and fail"


def _reject(item: Any, fault: str) -> Reject:
    # Diagnostics may hold row values.
    record = {name: value for name, value in as_map(item).items() if name != "diagnostics"}
    table, name = as_text(record.get("table")) or "", as_text(record.get("name")) or "(no name)"
    return Reject("source", table, name, f"Soda's check cannot be read: {fault}.", record)


def _entries(result: Json) -> dict[int, Entry]:
    # A `group by` is in the dict but not in the file. Its groups are checks of their own in both.
    items = (item for item in result["checks"] if not _fault(item) and not _GROUP_BY.match(_text(item, "definition")))
    measurements = Measurements(result)
    return {id(item): _entry(item, result, measurements) for item in items}


def _entry(item: Json, result: Json, measurements: Measurements) -> Entry:
    table, header = _text(item, "table"), _text(item, "definition").partition("\n")[0].strip()
    is_one_name = "." in table and f'"{table}"' in header
    source, path = _text(item, "dataSource"), (table,) if is_one_name else table_path(table)
    scope = ("core3", source, scan_definition_of(_text(result, "definitionName")), ".".join(path))
    check_id, exact_id = _ids(item, header)
    check = _check(item, asset_id(scope, check_id), check_id, dataset_of(scope, source, path), result, measurements)
    return Entry(check, scope, _text(as_map(item.get("location")), "filePath"), exact_id)


def _ids(item: Json, header: str) -> tuple[str, str]:
    # The file has no `filter` field.
    in_header = _DATASET_FILTER.search(header)
    dataset_filter = _text(item, "filter") or (in_header[1] if in_header else "")
    parts = [unquoted(dataset_filter), unquoted(_text(item, "column")), _text(item, "name")]
    own = _text(item, "source_identity") or _text(as_map(item.get("identities")), "v4")
    if not own:
        exact = joined(*parts, _text(item, "identity"))
        # Its namesake may be published by another call, where no tie would show.
        return exact if _has_generic_name(item) else joined(*parts), exact
    # Every group of a `group by` inherits the one identity.
    group = _text(as_map(item.get("group")), "distinctLabel")
    return joined(own, group) if group else joined(own), joined(own, *parts, _text(item, "identity"))


def _has_generic_name(item: Json) -> bool:
    """Whether Soda made the name up, and left out of it something that the check tests."""
    options = options_of(item.get("definition") or "") or {}
    return "name" not in options and (bool(options.keys() - _NEUTRAL_OPTIONS) or item["name"] in _FIXED_NAMES)


def _check(item: Json, key: str, check_id: str, dataset: Dataset, result: Json, measurements: Measurements) -> Check:
    evaluated = item["outcome"] is not None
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
        rows=measurements.rows(item) if evaluated else RowMetrics(),
        value=as_number(as_map(item.get("diagnostics")).get("value")) if evaluated else None,
        failed_rows_query=measurements.failed_rows_query(item),
    )


def _text(fields: Json, name: str) -> str:
    return as_text(fields.get(name)) or ""
