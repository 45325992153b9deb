"""A Core 3 scan's result as Dagster's asset check results."""

from collections import defaultdict
from typing import Any

import dagster as dg

from integration.collibra.client import asset_url
from integration.dagster.sodacl import Declared
from integration.model import Check
from integration.soda.core.v3 import checks_by_item
from integration.util.json_values import Json, as_map

_WORST_FIRST = ("fail", "warn", "pass")


def check_key(declared: Declared) -> dg.AssetCheckKey:
    return dg.AssetCheckKey(dg.AssetKey.from_user_string(declared.asset), declared.name)


class Results:
    def __init__(self, result: Json, default_severity: dg.AssetCheckSeverity, collibra_url: str | None) -> None:
        self._default_severity = default_severity
        self._collibra_url = collibra_url
        self._published = checks_by_item(result)
        # Names and identities repeat, but a place in a file does not, unless a YAML alias reuses it.
        self._by_place: defaultdict[tuple[Any, ...], list[Json]] = defaultdict(list)
        self._group_outcomes: defaultdict[str, set[str]] = defaultdict(set)
        for item in result["checks"]:
            if group := as_map(item.get("group")):
                self._group_outcomes[group["identity"]].add(item["outcome"])
            else:
                self._by_place[tuple(item["location"][part] for part in ("filePath", "line", "col"))].append(item)

    def of(self, declared: Declared) -> dg.AssetCheckResult | None:
        """None for a check that did not run."""
        item = next((each for each in self._by_place[declared.place] if _is_under(each, declared.header)), None)
        if item is None:
            return None
        # Soda lets a `group by` pass when its groups only warn.
        outcome = min({item["outcome"], *self._group_outcomes[item["identity"]]}, key=_WORST_FIRST.index)
        key, severity = check_key(declared), self._severity(declared, outcome)
        metadata = {
            "soda_outcome": outcome,
            "severity": severity.value.lower(),
            "soda_check_name": item["name"],
            "check_definition": item["definition"],
            **self._figures(self._published.get(id(item))),
        }
        return dg.AssetCheckResult(
            passed=outcome == "pass", asset_key=key.asset_key, check_name=key.name, severity=severity, metadata=metadata
        )

    def _severity(self, declared: Declared, outcome: str) -> dg.AssetCheckSeverity:
        if outcome == "warn" or declared.levels == {"warn"}:
            return dg.AssetCheckSeverity.WARN
        return dg.AssetCheckSeverity.ERROR if "fail" in declared.levels else self._default_severity

    def _figures(self, check: Check | None) -> Json:
        if check is None:
            return {}
        figures = {
            "value": check.value,
            "rows_tested": check.rows.loaded,
            "rows_failed": check.rows.failed,
            "rows_passed": check.rows.passed,
            "passing_fraction": check.rows.fraction,
            "collibra_url": self._collibra_url and dg.MetadataValue.url(asset_url(self._collibra_url, check.key)),
        }
        return {name: value for name, value in figures.items() if value is not None}


def _is_under(item: Json, header: str) -> bool:
    # Soda fills in a header's variables, so only what precedes them can be compared.
    literal, variable, _ = header.partition("${")
    return (literal if variable else f"{literal}:") in item["definition"].partition("\n")[0]
