"""Our requests and the sandbox's replies, against both vendors' OpenAPI files."""

import json
import re
from copy import deepcopy
from dataclasses import replace

import pytest
import requests
import yaml

from integration.sandbox import ids, shop
from tests.e2e.openapi import Specification
from tests.support import command

TEXT = {"type": "string"}
VALUE = {"anyOf": [{"type": ["string", "number", "boolean"]}, {"type": "array", "items": TEXT}]}


@pytest.fixture(scope="module")
def specifications(reference):
    soda = yaml.load((reference / "vendor" / "soda-cloud-openapi.yaml").read_bytes(), yaml.CSafeLoader)
    collibra = json.loads((reference / "vendor" / "collibra-core-openapi-2026.json").read_bytes())
    # The file's name for Java's Object, which is any value: the recordings show text and booleans there.
    soda["components"]["schemas"]["_object"] = {}
    # The file is from 2025. The 2026 reference adds this route, with other names for the select types.
    route = soda["paths"]["/api/v1/attributes"] = deepcopy(soda["paths"]["/api/v1/datasets/attributes"])
    route["get"]["parameters"].append({"name": "resourceType", "in": "query", "schema": {"enum": ["dataset", "check"]}})
    soda["components"]["schemas"]["DatasetAttributeTypeDTO"]["enum"] += ["singleSelect", "multiSelect"]
    # The 2026 reference also adds a read of one dataset. Its reply is taken to be an item of the listing.
    dataset = soda["paths"]["/api/v1/datasets/{datasetId}"]
    dataset["get"] = {"responses": dataset["post"]["responses"]}
    # Collibra's file types a written value as an object, but its description lists scalars and lists of strings.
    for request in ("AddAttributeRequest", "ChangeAttributeRequest"):
        collibra["components"]["schemas"][request]["properties"]["value"] = VALUE
    return {"soda": Specification(soda), "collibra": Specification(collibra, "/rest/2.0")}


def use_every_route(tool, sandbox, monkeypatch):
    shop.stock(sandbox)
    shop.add_governance(sandbox)
    tool.config = shop.config(sandbox)
    tool.set("check_relations", [{"attribute": "business_rule", "relation_type": ids.IMPLEMENTED_BY}])
    by_attribute = {"attribute_type": ids.IS_PRIMARY_KEY, "value": True}
    tool.set("critical_columns", {"relation_type": ids.REPRESENTS, "tag": "critical", **by_attribute})
    tool.set("collibra.previous_accounts", "catalog.steward")
    sandbox.faults.add("lose_reply", "collibra", "POST", "/assets/bulk")
    records = []

    def run(*flags):
        assert tool.command(*flags).code == 0
        records.extend(sandbox.requests)

    run()
    shop.next_day(sandbox)
    next(iter(sandbox.soda.checks.values()))["attributes"]["dimension"] = "Accuracy"
    sandbox.collibra.add_asset("Old check", ids.METRIC, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
    replaced = list(sandbox.soda.checks.values())[-1]
    old_asset = next(
        row["asset_id"] for row in tool.sync(dry_run=True).to_dict()["checks"] if row["id"] == replaced["id"]
    )
    run()
    sandbox.collibra.add_tags(old_asset, "audited")
    sandbox.collibra.add_comment(old_asset, "<p>Agreed</p>")
    sandbox.soda.checks[ids.STEWARD] = {**sandbox.soda.checks.pop(replaced["id"]), "id": ids.STEWARD}
    tool.set("removal.on_removed", "delete")
    for flags in ((), ("--test-soda",), ("--test-collibra",), ("--draft-contracts", "drafts")):
        run(*flags)
    for name in ("base_url", "username", "password"):
        monkeypatch.setenv(f"COLLIBRA_{name.upper()}", tool.config["collibra"][name])
    assert command("--init").code == 0
    sandbox.collibra.global_permissions.add("SYSTEM_ADMINISTRATION")
    sandbox.collibra.restrict(ids.RULE, ids.COMPLIES_TO, ids.BUSINESS_RULE)
    assert command("--setup", "--community", "Data Warehouse").code == 0
    return [record for record in records + sandbox.requests if record.status]


@pytest.mark.parametrize("old_server", [False, True])
def test_every_request_and_reply_agrees_with_its_specification(tool, sandbox, specifications, monkeypatch, old_server):
    sandbox.collibra.old_server = sandbox.soda.old_attributes_route = old_server
    records = use_every_route(tool, sandbox, monkeypatch)

    assert sorted({fault for record in records for fault in specifications[record.service].faults(record)}) == []
    routes = {(record.service, record.method, re.sub(r"[0-9a-f-]{36}", "{id}", record.path)) for record in records}
    assert len([route for route in routes if route[1] != "GET"]) == 14
    assert len(routes) >= 38


@pytest.mark.parametrize(
    "change",
    [
        {"path": "/rest/2.0/attributes/upsert"},
        {"query": {"upsert": ["true"]}},
        {"body": [{"assetId": ids.TABLE, "typeId": ids.URL, "value": "x", "id": ids.URL}]},
        {"body": [{"assetId": "not-an-id", "typeId": ids.URL, "value": "x"}]},
        {"reply": [{"id": ids.URL, "resourceType": "Attribute", "invented": 1}]},
        {"reply": [{"id": ids.URL, "resourceType": "StringAttribute", "invented": 1}]},
        {"reply": [{"id": ids.URL, "resourceType": "BooleanAttribute", "value": "x"}]},
        {"method": "GET", "path": "/rest/2.0/attributes", "status": 200, "reply": None},
    ],
)
def test_the_check_detects_what_the_specification_lacks(tool, sandbox, specifications, change):
    shop.stock(sandbox)
    tool.sync()
    record = next(each for each in sandbox.writes() if each.path.endswith("/attributes/bulk"))

    assert specifications["collibra"].faults(record) == []
    assert specifications["collibra"].faults(replace(record, **change)) != []


@pytest.mark.parametrize(("old_server", "permissions"), [(False, "globalPermissions"), (True, "permissions")])
def test_aggregations_assignments_and_permissions_agree_with_the_specification(
    sandbox, specifications, old_server, permissions
):
    collibra = sandbox.collibra
    collibra.old_server = old_server
    collibra.builtin_aggregations_listed = True
    collibra.assign(ids.TABLE, ids.RESULT, via_trait=True)
    collibra.restrict(ids.VIEW, ids.COMPLIES_TO, ids.METRIC)
    collibra.add_scoped_assignment(ids.VIEW, domains=[ids.PHYSICAL_DOMAIN], communities=[ids.COMPANY_COMMUNITY])
    view = collibra.add_table("dwh>scoped", type_id=ids.VIEW)
    assignments = (f"/assignments/assetType/{ids.VIEW}", f"/assignments/asset/{view}")
    for route in ("/dataQualityRules", *assignments, f"/users/current/{permissions}"):
        url = f"{sandbox.collibra_url}/rest/2.0{route}"
        assert requests.get(url, auth=(collibra.username, collibra.password), timeout=10).ok

    assert [fault for record in sandbox.requests for fault in specifications["collibra"].faults(record)] == []


def test_the_read_of_one_dataset_agrees_with_the_specification(sandbox, soda, specifications):
    url = f"{sandbox.soda_url}/datasets/{soda.add_dataset('orders')['id']}"
    assert requests.get(url, auth=(soda.api_key_id, soda.api_key_secret), timeout=10).ok

    assert [specifications["soda"].faults(record) for record in sandbox.requests] == [[]]
