import os
import signal

import pytest

from integration.commands.write_test.temporary_asset import ASSET_ID, ASSET_NAME
from integration.config.schema import CUSTOM_KEY
from integration.sandbox import ids

UNKNOWN = "01970000-0000-7000-8000-00000000c620"


def lines(ran, status):
    return [line.split(maxsplit=1)[1] for line in ran.out.splitlines() if line.startswith(f"  {status} ")]


def keys(ran, status):
    return [line.split(":")[0] for line in lines(ran, status)]


@pytest.mark.parametrize("model", ["config", "rule_config"])
def test_every_configured_key_is_written_and_nothing_remains(tool, shop_sandbox, collibra, model):
    tool.config = getattr(shop_sandbox, model)()
    tool.set(f"soda.attributes.{CUSTOM_KEY}", {"tags": ids.TAGS, "level": ids.CRITICALITY, "text": ids.DESCRIPTION})
    before = collibra.dump()

    ran = tool.command("--test-write", "--debug")

    assert ran.code == 0, ran.out
    for section in ("attribute_types", "relation_types"):
        configured = {f"collibra.{section}.{key}" for key, value in tool.config["collibra"][section].items() if value}
        assert configured <= set(keys(ran, "ok"))
    assert f"soda.attributes.{CUSTOM_KEY}.tags" in keys(ran, "ok")
    assert [each.method for each in shop_sandbox.writes()].count("PATCH") == 1
    assert collibra.dump() == before
    assert collibra.password not in ran.out + ran.err


@pytest.mark.parametrize("meta_domains", [set(), {ids.DIMENSIONS_DOMAIN, ids.PHYSICAL_DOMAIN}], ids=["plain", "meta"])
def test_relations_to_assets_in_built_in_and_ingested_domains_are_tested(tool, shop_sandbox, collibra, meta_domains):
    collibra.meta_domains = meta_domains

    ran = tool.command("--test-write")

    assert sum("created and deleted a relation" in line for line in lines(ran, "ok")) == 3


def test_relations_are_gone_before_the_first_value_is_written(tool, shop_sandbox):
    tool.command("--test-write")
    calls = [(each.method, each.path.split("/")[-2]) for each in shop_sandbox.writes()]
    assert calls[1:8] == [("POST", "relations"), ("DELETE", "relations")] * 3 + [("POST", "attributes")]
    assert ("POST", "relations") not in calls[8:]


def test_no_value_is_written_while_a_relation_remains(tool, shop_sandbox, collibra):
    collibra.refuse(lambda method, route, _: (method, route) == ("DELETE", "/relations/bulk"), 403)
    ran = tool.command("--test-write")
    assert (ran.code, collibra.asset(ASSET_ID)) == (1, None)
    assert not [each for each in shop_sandbox.writes() if "/attributes" in each.path]


def test_a_refusal_and_an_invalid_id_fail_only_their_own_keys(tool, shop_sandbox, collibra):
    tool.set("collibra.attribute_types.check_rows_failed_attribute", UNKNOWN)
    collibra.refuse(lambda method, _, item: method == "POST" and item["typeId"] == ids.RESULT)
    ran = tool.command("--test-write")
    assert (ran.code, collibra.asset(ASSET_ID)) == (1, None)
    assert keys(ran, "FAILED") == [
        "collibra.attribute_types.check_rows_failed_attribute",
        "collibra.attribute_types.check_evaluation_status_attribute",
    ]


def test_normalised_html_passes_and_a_rounded_number_fails(tool, shop_sandbox, collibra):
    def round_score(method, _route, item):
        if method == "POST" and item["typeId"] == ids.PASSING_FRACTION:
            item["value"] = round(item["value"], 2)

    collibra.refuse(round_score)
    collibra.tidy_html = True
    tool.set(f"soda.attributes.{CUSTOM_KEY}", {"text": ids.DESCRIPTION})
    ran = tool.command("--test-write")
    (failure,) = lines(ran, "FAILED")
    assert "changed by Collibra" in failure
    assert "sent 0.9875, stored 0.99" in failure
    assert any("normalised but equivalent" in line for line in lines(ran, "ok"))


def test_a_missing_table_and_the_table_summary_are_reported_as_skipped(tool):
    tool.set("table_summary.score_attribute", ids.MEASURED_VALUE)
    ran = tool.command("--test-write")
    assert ran.code == 0, ran.out
    assert "can see no table" in ran.out
    assert "table_summary" in keys(ran, "skipped")


@pytest.mark.parametrize("method", ["POST", "PATCH", "DELETE"])
def test_lost_replies_are_settled_by_reading(tool, shop_sandbox, collibra, method):
    fault = shop_sandbox.faults.add("lose_reply", method=method, times=1 if method == "PATCH" else None)
    ran = tool.command("--test-write")
    assert (ran.code, collibra.asset(ASSET_ID), fault.struck > 0) == (0, None, True), ran.out


def test_a_dropped_delete_is_repeated(tool, sandbox, collibra):
    sandbox.faults.add("drop", method="DELETE", path="/assets")
    assert (tool.command("--test-write").code, collibra.asset(ASSET_ID)) == (0, None)


def test_a_refused_create_is_the_only_write(tool, sandbox, collibra):
    collibra.refuse(lambda *_: True, 403)
    ran = tool.command("--test-write")
    assert (ran.code, len(sandbox.writes())) == (1, 1)
    assert keys(ran, "FAILED") == ["collibra.asset_types.soda_check_asset_type"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("path", ["/assets", "/relations", "/attributes"])
def test_a_signal_still_deletes_the_asset(tool, shop_sandbox, collibra, number, path):
    shop_sandbox.faults.add("call", method="POST", path=path, callback=lambda: os.kill(os.getpid(), number))
    ran = tool.command("--test-write", "--test-collibra")
    assert (ran.code, collibra.asset(ASSET_ID)) == (1, None)
    assert ran.out.endswith("confirmed to be gone\n")
    assert ran.err.count(f"Stopped by {number.name}") == 1


def test_an_asset_that_remains_is_ignored_by_a_sync_and_deleted_by_the_next_test(tool, shop_sandbox, collibra):
    shop_sandbox.faults.add("status", method="DELETE", path="/assets", status=403)
    ran = tool.command("--test-write")
    assert ran.code == 1
    assert f"/asset/{ASSET_ID} by hand" in ran.out

    assert tool.command("--retire-leftovers").code == 0
    asset = collibra.asset(ASSET_ID)
    assert asset.name == ASSET_NAME
    assert asset.status_id != ids.OBSOLETE

    ran = tool.command("--test-write")
    assert (ran.code, collibra.asset(ASSET_ID)) == (0, None)
    assert "earlier test" in ran.out
