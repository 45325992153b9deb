"""Soda Core results, in the shapes that the real packages give. testing/ecosystem runs those packages."""

from datetime import UTC, datetime
from types import SimpleNamespace

MISSING = "metric-shop-orders-customer_id-missing_count"


def item(name="A", table="orders", header=None, line="missing_count(customer_id) = 0", attributes=None, **fields):
    return {
        "identity": "653a982a",
        "name": name,
        "definition": f"{header or f'checks for {table}'}:\n  {line}",
        "resourceAttributes": [{"name": key, "value": value} for key, value in (attributes or {}).items()],
        "dataSource": "shop",
        "table": table,
        "column": "customer_id",
        "metrics": [MISSING],
        "outcome": "fail",
        "diagnostics": {"blocks": [], "value": 50},
        **fields,
    }


def unnamed(**fields):
    return item("failed rows", line="- failed rows:\n      fail condition: id < 0", column=None, **fields)


def scan(*items, day=1, **fields):
    metrics = [(MISSING, "missing_count", 50), ("metric-shop-orders-row_count", "row_count", 1000)]
    return {
        "definitionName": None,
        "defaultDataSource": "shop",
        **dict.fromkeys(("dataTimestamp", "scanStartTimestamp", "scanEndTimestamp"), f"2026-03-0{day}T06:00:00+00:00"),
        "hasErrors": False,
        "metrics": [{"identity": key, "metricName": name, "value": value} for key, name, value in metrics],
        "checks": list(items),
        **fields,
    }


def contract(kind="missing", outcome="FAILED", text="columns: []", file="contract.yml", **figures):
    check = SimpleNamespace(
        identity="1a2b3c4d", name="A", type=kind, column_name="customer_id", definition="", attributes={}
    )
    source = SimpleNamespace(source_content_str=text, local_file_path=file)
    evaluated = SimpleNamespace(
        check=check, outcome=SimpleNamespace(name=outcome), threshold_value=1, diagnostic_metric_values=figures
    )
    return SimpleNamespace(
        contract=SimpleNamespace(
            data_source_name="shop", dataset_prefix=["main"], dataset_name="orders", source=source
        ),
        check_results=[evaluated],
        has_errors=False,
        get_errors=list,
        **dict.fromkeys(("data_timestamp", "started_timestamp", "ended_timestamp"), datetime(2026, 3, 1, tzinfo=UTC)),
    )
