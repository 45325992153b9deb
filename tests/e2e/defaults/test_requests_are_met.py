import json
import math

import pytest
import yaml

from integration.errors import ConfigError
from integration.sandbox import ids
from tests.support import CUSTOM_MAPPING, command


@pytest.fixture(autouse=True)
def _check(soda, orders):
    soda.add_check(orders, "A", tested=4, failed=0)


@pytest.mark.parametrize(
    ("key", "nearest"),
    [
        ("soda.general.exclude_datasource", "soda.general.exclude_datasources"),
        ("exclude_column", "failed_rows.exclude_columns"),
    ],
)
def test_an_unknown_key_stops_the_run_before_any_request(tool, sandbox, key, nearest):
    tool.set(key, "hr")
    ran = tool.command()
    assert (ran.code, sandbox.requests) == (2, [])
    assert f"The nearest known one is {nearest}." in ran.err


def test_a_repeated_section_stops_the_run_before_any_request(tool, sandbox):
    path = tool.config_file()
    path.write_text(path.read_text() + "removal:\n  on_removed: keep\nremoval:\n  max_assets: 5\n")
    ran = command("--config", path)
    assert (ran.code, sandbox.requests) == (2, [])
    assert "repeats the key" in ran.err


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("collibra.attribute_types.check_evaluation_status_attribute", "Reslt"),
        ("collibra.relation_types.check_to_dq_dimension_relation_type", "Reslt"),
        ("collibra.responsibilities.owner_role_id", "Reslt"),
        ("collibra.domains.soda_collibra_domain_mapping", {"Unused": "Reslt"}),
        ("collibra.previous_accounts", "Reslt"),
        ("soda.general.exclude_datasources", "Reslt"),
        (CUSTOM_MAPPING, {"a.b": "Reslt"}),
        ("removal.retired_status_id", "Reslt"),
        ("check_relations", [{"attribute": "rule", "relation_type": "Reslt"}]),
        ("dataset_attributes", {"status": "Reslt"}),
        ("table_mapping", [{"dataset": "*", "table": "Reslt"}]),
    ],
)
def test_a_name_that_does_not_resolve_needs_attention_and_the_rest_is_synced(tool, key, value):
    tool.set(key, value)
    ran = tool.command()
    assert (ran.code, tool.values("A", ids.LOADED_ROWS)) == (3, [4])
    assert "reslt" in ran.err.lower()


def test_the_junk_of_a_real_config_still_gives_exit_0(tool):
    for key, value in {
        "collibra.attribute_types.check_last_run_date_attribute": "01975dd9-a7b0-79fb-bb74-2c1f76402663",
        "collibra.attribute_types.collira_row_count_attribute": "abc",
        "collibra.attribute_types.check_rows_passed_attribute": "",
        "collibra.asset_types.column_asset_type": "00000000-0000-0000-0000-000000031109",
        "collibra.relation_types.check_to_dq_dimension_relation_type": "f7e0a26b-eed6-4ba9-9152-4a1363226640",
        "collibra.responsibilities.owner_role_id": "abc-123",
        "collibra.domains.soda_collibra_domain_mapping": '{"Sales": "0197377f-e595-7434-82c7-3ce1499ac620"}',
        "soda.attributes.sync_monitors": True,
        CUSTOM_MAPPING: '{"business_impact": "01975f7b-0c04-7b98-9fb8-6635261a7c7b"}',
    }.items():
        tool.set(key, value)
    assert (tool.command().code, tool.values("A", ids.RESULT)) == (0, [True])


@pytest.mark.parametrize("flag", ["--report-json", "--report-html", "--report-csv", "--metrics-file"])
def test_an_output_that_cannot_be_written_needs_attention(tool, tmp_path, flag):
    (tmp_path / "file").touch()
    ran = tool.command(flag, "file/report")
    assert (ran.code, tool.values("A", ids.RESULT)) == (3, [True])
    assert f"{flag} was not delivered" in ran.err.splitlines()[-1]


def test_the_other_outputs_show_that_the_page_was_lost(tool, tmp_path):
    (tmp_path / "file").touch()
    tool.command("--report-html", "file/page", "--report-json", "report.json", "--metrics-file", "metrics.prom")
    assert json.loads((tmp_path / "report.json").read_text())["exit_code"] == 3
    assert 'soda_collibra_exit_code{source="cloud"} 3.0' in (tmp_path / "metrics.prom").read_text()


@pytest.mark.parametrize("count", [-1, math.inf])
def test_an_invalid_argument_raises(tool, sandbox, count):
    with pytest.raises(ConfigError, match="allow_removals"):
        tool.sync(allow_removals=count)
    assert sandbox.requests == []


def test_an_invalid_tuning_value_is_bad_usage(tool):
    tool.set("tuning.batch_size", "many")
    assert tool.command().code == 2


def test_init_keeps_the_filter_if_every_dataset_opts_out(tool, orders, monkeypatch, tmp_path):
    orders["attributes"] = {"collibra_sync": False}
    for key in ("base_url", "username", "password"):
        monkeypatch.setenv(f"COLLIBRA_{key.upper()}", tool.config["collibra"][key])
    for key in ("base_url", "api_key_id", "api_key_secret"):
        monkeypatch.setenv(f"SODA_{key.upper()}", tool.config["soda"][key])
    command("--init")
    general = yaml.safe_load((tmp_path / "config.yaml").read_text())["soda"].get("general", {})
    assert general.get("filter_datasets_to_sync_to_collibra", True) is True
    assert (command().code, tool.assets()) == (0, [])
