"""Builds the fields of checks and datasets that depend on a scan result."""

from collections import Counter

from integration.sandbox.web import Json

_DEFAULT_KIND = "missing"


def plain_definition(dataset_name: str, column: str | None) -> str:
    rule = f"missing_count({column}) = 0" if column else "row_count > 0"
    return f"checks for {dataset_name}:\n  - {rule}\n"


def measurement(tested: int | None, failed: int | None, value: float | None, kind: str, query: str | None) -> Json:
    """The value and the diagnostics of a result, as far as they are known."""
    figures: Json = {}
    if tested is not None:
        figures["datasetRowsTested"] = tested
        if kind not in ("failed_rows", "freshness", "metric"):
            figures["checkRowsTested"] = tested
    if failed is not None:
        figures["failedRowsCount"] = failed
        if tested:
            figures["failedRowsPercent"] = round(100 * failed / tested, 4)
    if query:
        figures["failedRowsSourceQuery"] = query
    measured: Json = {"diagnostics": {kind: figures}} if figures else {}
    if (number := failed if value is None else value) is not None:
        measured["value"] = float(number)
    return measured


def kind_and_query(check: Json) -> tuple[str, str | None]:
    diagnostics = (check.get("lastCheckResultValue") or {}).get("diagnostics") or {_DEFAULT_KIND: {}}
    kind, figures = next(iter(diagnostics.items()))
    return kind, figures.get("failedRowsSourceQuery")


def record(check: Json, status: str, measured: Json, result_id: str, timestamp: str) -> None:
    check["evaluationStatus"] = status
    check["lastUpdated"] = timestamp
    if status == "notEvaluated" and not measured:
        check.pop("lastCheckResultValue", None)
        check.pop("lastCheckRunTime", None)
        return
    check["lastCheckRunTime"] = timestamp
    check["lastCheckResultValue"] = {"id": result_id, "dataTimestamp": timestamp, **measured}
    if "diagnostics" in measured:
        check["checkType"] = next(iter(measured["diagnostics"]))


def summarise(dataset: Json, statuses: Counter[str]) -> None:
    evaluated = statuses["pass"] + statuses["warn"] + statuses["fail"]
    dataset["checks"] = statuses.total()
    dataset["healthStatus"] = round(100 * statuses["pass"] / evaluated) if evaluated > 0 else 100
    dataset["dataQualityStatus"] = next((status for status in ("fail", "warn") if statuses[status] > 0), "pass")
