"""Organisations to sync, and what the two services must hold afterwards."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from integration.sandbox import Sandbox, ids
from tests.support import Tool

# The results must not be stale, and a sandbox and its twin must show the same time.
SCAN_TIME = datetime.now(UTC) - timedelta(days=1)
# Every kind of write that the day after `change_everything` needs.
WRITES = [
    ("POST", "/assets/bulk"),
    ("PATCH", "/assets/bulk"),
    ("DELETE", "/assets/bulk"),
    ("POST", "/attributes/bulk"),
    ("PATCH", "/attributes/bulk"),
    ("DELETE", "/attributes/bulk"),
    ("POST", "/relations/bulk"),
    ("DELETE", "/relations/bulk"),
    ("POST", "/api/v1/datasets/"),
]


def constants(**values):
    return type("IntegrationConstants", (), values)


def add_checks(sandbox, count, table="orders", **attributes):
    """Checks named "orders 000" and so on, on a dataset whose table Collibra has."""
    soda = sandbox.soda
    soda.scan_time = SCAN_TIME
    dataset = soda.add_dataset(table)
    attributes = {"dimension": "Completeness", "description": "Fine", **attributes}
    checks = [
        soda.add_check(dataset, f"{table} {number:03}", column="id", tested=100, failed=0, attributes=attributes)
        for number in range(count)
    ]
    sandbox.collibra.catalog_tables(soda)
    return checks


def give_owner(sandbox, email):
    """Make a new user an owner of every table."""
    sandbox.soda.add_user(email)
    sandbox.collibra.add_responsibility(ids.PHYSICAL_DOMAIN, sandbox.collibra.add_user(email))


def refuse_descriptions(collibra, status=400):
    def bad(method, route, item):
        return method != "DELETE" and str(item.get("value")).startswith("Bad")

    collibra.refuse(bad, status, "Not that one.")


def spoil(checks, text="Bad"):
    for check in checks:
        check["attributes"] = {**check["attributes"], "description": text}


def change_everything(tool):
    """Sync seven checks, then change both sides so that the next run needs each of WRITES."""
    sandbox, soda = tool.sandbox, tool.sandbox.soda
    renamed, failing, undescribed, moved, removed, excluded, _ = add_checks(sandbox, 7)
    # The removed check's asset is deleted, and the excluded check's asset is retired.
    tool.set("removal.on_removed", "delete")
    tool.set("soda.general.sync_monitors", False)
    assert tool.sync().ok
    renamed["name"] = "renamed"
    soda.set_result(failing, "fail", tested=100, failed=7)
    del undescribed["attributes"]["description"]
    moved["attributes"]["dimension"] = "Validity"
    soda.remove_check(removed)
    excluded["metricType"] = "rowCount"
    add_checks(sandbox, 5, "payments")
    give_owner(sandbox, "sales.steward@shop.example")


def holdings(sandbox):
    """What both services hold. A sync date differs from run to run, so only their number counts."""
    catalog = sandbox.collibra.dump()
    for asset in catalog.values():
        asset["attributes"]["Last Sync Date"] = len(asset["attributes"].get("Last Sync Date", ()))
    return catalog, {each["name"]: sandbox.soda.owners(each) for each in sandbox.soda.datasets.values()}


@cache
def fault_free():
    """What a twin holds after `change_everything` and one run with no fault."""
    with Sandbox() as twin:
        tool = Tool(twin, Path())
        change_everything(tool)
        assert tool.sync().ok
        assert all(
            any(each.method == method and path in each.path for each in twin.writes()) for method, path in WRITES
        )
        return holdings(twin)


def sent(sandbox, method=None, path="", service=None):
    return [
        each
        for each in sandbox.requests
        if method in (None, each.method) and path in each.path and service in (None, each.service)
    ]


def names(tool):
    return sorted(asset.display_name for asset in tool.assets())


def tally(tool, type_id):
    """How many assets hold each value of this type."""
    return Counter(value for asset in tool.assets() for value in tool.sandbox.collibra.values(asset.id, type_id))
