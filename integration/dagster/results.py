"""Converts a Core 3 scan result to Dagster asset check results."""

from collections import defaultdict
from typing import Any

import dagster as dg

from integration.collibra.client import asset_url
from integration.dagster.sodacl import DeclaredCheck
from integration.model import Check
from integration.soda.core.v3 import checks_by_item
from integration.util.json_values import Json, as_map

_WORST_FIRST = ("fail", "warn", "pass")


def check_key(declared: DeclaredCheck) -> dg.AssetCheckKey:
    return dg.AssetCheckKey(dg.AssetKey.from_user_string(declared.asset), declared.name)


class Results:
    def __init__(
        self, result: Json, default_severity: dg.AssetCheckSeverity, collibra_url: str | None, asset_ids: dict[str, str]
    ) -> None:
        """`asset_ids` is by check key. An asset from an earlier release may have another id than its check's key."""
        self._asset_ids = asset_ids
        self._default_severity = default_severity
        self._collibra_url = collibra_url
        self._published = checks_by_item(result)
        # Names and identities can repeat. A location in a file is unique, unless a YAML alias reuses it.
        self._by_location: defaultdict[tuple[Any, ...], list[Json]] = defaultdict(list)
        self._group_outcomes: defaultdict[str, set[str]] = defaultdict(set)
        for item in result["checks"]:
            if group := as_map(item.get("group")):
                self._group_outcomes[group["identity"]].add(item["outcome"])
            else:
                location = item["location"]
                self._by_location[location["filePath"], location["line"], location["col"]].append(item)

    def of(self, declared: DeclaredCheck) -> dg.AssetCheckResult | None:
        """Return None for a check that did not run."""
        candidates = self._by_location[declared.location]
        item = next((each for each in candidates if _has_header(each, declared.header)), None)
        if item is None:
            return None
        # Soda lets a `group by` pass when its groups only warn.
        outcome = min({item["outcome"], *self._group_outcomes[item["identity"]]}, key=_WORST_FIRST.index)
        key = check_key(declared)
        severity = self._severity(declared, outcome)
        metadata = {
            "soda_outcome": outcome,
            "severity": severity.value.lower(),
            "soda_check_name": item["name"],
            "check_definition": item["definition"],
            **self._check_metadata(self._published.get(id(item))),
        }
        return dg.AssetCheckResult(
            passed=outcome == "pass", asset_key=key.asset_key, check_name=key.name, severity=severity, metadata=metadata
        )

    def _severity(self, declared: DeclaredCheck, outcome: str) -> dg.AssetCheckSeverity:
        if outcome == "warn" or declared.levels == {"warn"}:
            return dg.AssetCheckSeverity.WARN
        return dg.AssetCheckSeverity.ERROR if "fail" in declared.levels else self._default_severity

    def _check_metadata(self, check: Check | None) -> Json:
        if check is None:
            return {}
        metadata: Json = {
            "value": check.value,
            "rows_tested": check.rows.loaded,
            "rows_failed": check.rows.failed,
            "rows_passed": check.rows.passed,
            "passing_fraction": check.rows.fraction,
        }
        if self._collibra_url:
            asset_id = self._asset_ids.get(check.key, check.key)
            metadata["collibra_url"] = dg.MetadataValue.url(asset_url(self._collibra_url, asset_id))
        return {name: value for name, value in metadata.items() if value is not None}


def _has_header(item: Json, header: str) -> bool:
    # Soda substitutes a header's variables, so only the text before the first one can be compared.
    literal, variable, _ = header.partition("${")
    expected = literal if variable else f"{literal}:"
    return expected in item["definition"].partition("\n")[0]
