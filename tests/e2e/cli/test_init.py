import json
import os
import re
from dataclasses import replace
from pathlib import Path
from unittest import mock

import jsonschema
import pytest
import yaml

from integration import builtin_ids
from integration.builtin_ids import BuiltinId
from integration.config import Purpose, load_config
from integration.sandbox import ids
from tests.e2e.cli.admin import Admin, steps_in
from tests.support import BANNER, command, finish, start_process

pytestmark = pytest.mark.usefixtures("signed_in")

CONFIG = Path("config.yaml")
SUBJECT = "relation_types.table_column_to_check_relation_type"
DIMENSION = "relation_types.check_to_dq_dimension_relation_type"

METRIC_TO_DIMENSION = "data quality metric is classified by data quality dimension"


@pytest.fixture
def without_rules(collibra):
    collibra.remove_relation_type(ids.RULE_GOVERNS_COLUMN)


def written():
    return CONFIG.read_text(encoding="utf-8")


def setting(key, section="collibra"):
    """The value that a sync would use."""
    value = load_config(CONFIG, Purpose.INIT).model_dump()[section]
    for name in key.split("."):
        value = value[name]
    return value


def init():
    ran = command("--init")
    assert ran.code == 0, ran.text
    return ran


def assert_syncs(collibra, checks=19, check_type=ids.RULE):
    ran = command()
    assert ran.code == 0, ran.text
    assert len(collibra.assets_of(check_type)) == checks


def name_rulebook(soda, name):
    (orders,) = [each for each in soda.datasets.values() if each["name"] == "orders"]
    orders["attributes"]["rulebook"] = name


def checks_in(collibra, domain):
    return sum(asset.domain_id == domain for asset in collibra.assets_of(ids.RULE))


def test_from_init_to_a_finished_sync_with_no_edit(collibra):
    assert finish(start_process("--init")).out.rstrip().endswith("--dry-run")
    assert CONFIG.exists()
    assert [command(flag).code for flag in ("--test-soda", "--test-collibra")] == [0, 0]

    assert BANNER in finish(start_process()).out

    (check,) = [each for each in collibra.assets_of(ids.RULE) if each.display_name == "Every order has a customer"]
    assert check.domain_id == ids.SALES_DOMAIN
    assert collibra.values(check.id, ids.PASSING_FRACTION) == [98.79]
    assert collibra.values(check.id, ids.QUALITY_SCORE) == [98.79]
    assert len(collibra.values(check.id, ids.LAST_RUN_DATE)) == 1
    assert collibra.related(check.id, ids.RULE_TO_DIMENSION) == ["Completeness"]
    assert collibra.related(check.id, ids.RULE_GOVERNS_COLUMN) == ["dwh>shop>public>orders>customer_id(column)"]
    assert checks_in(collibra, ids.DEFAULT_DOMAIN) == 14


def test_it_repeats_no_default():
    init()
    document = yaml.safe_load(written())
    assert {name: " ".join(section) for name, section in document.items()} == {
        "collibra": "base_url username password asset_types attribute_types relation_types responsibilities domains",
        "soda": "base_url api_key_id api_key_secret",
    }
    assert document["collibra"]["asset_types"] == {"soda_check_asset_type": "DataQualityRule"}


@pytest.mark.usefixtures("without_rules")
def test_a_tenant_without_the_rule_relation_gets_metrics(collibra):
    assert "needs a custom aggregation" in init().out
    assert (setting(SUBJECT), setting(DIMENSION)) == (ids.COMPLIES_TO, METRIC_TO_DIMENSION)
    assert setting("attribute_types.check_quality_score_attribute") == ""
    assert_syncs(collibra, check_type=ids.METRIC)


@pytest.mark.parametrize(
    ("asset_type", "preferred", "other", "key"),
    [
        (ids.TABLE, ids.GOVERNED_BY, ids.COMPLIES_TO, "relation_types.table_to_check_relation_type"),
        (ids.RULE, ids.URL, ids.RESULT_PAGE_LINK, "attribute_types.check_cloud_url_attribute"),
    ],
)
def test_of_two_built_in_types_it_takes_the_assigned_one(collibra, asset_type, preferred, other, key):
    init()
    types = collibra.attribute_types | collibra.relation_types
    assert setting(key) == types[preferred].public_id.lower()
    CONFIG.unlink()
    collibra.unassign(asset_type, preferred)
    init()
    assert setting(key) == types[other].public_id.lower()


def uncommented(text, section):
    return re.sub(rf"(?m)^# {section}:.*\n(#   .*\n)*", lambda block: re.sub("(?m)^# ", "", block[0]), text)


def test_the_business_rules_and_critical_columns_work_once_uncommented():
    init()
    CONFIG.write_text(uncommented(uncommented(written(), "check_relations"), "critical_columns"), "utf-8")
    ran = command("--test-collibra")
    assert ran.code == 0
    assert re.search(r"check_relations\.0\.relation_type: .*is implemented by", ran.out)
    assert "critical_columns.asset_type: Critical Data Element" in ran.out


def test_the_table_summary_takes_its_own_types_and_none_that_another_tool_may_fill(collibra):
    collibra.assign(ids.TABLE, ids.QUALITY_SCORE, ids.RESULT, ids.LAST_RUN_DATE)
    total = collibra.add_attribute_type("soda total checks", kind="Numeric", assigned_to=[ids.TABLE])
    init()
    summary = yaml.safe_load(written())["table_summary"]
    assert summary == {"total_checks_attribute": "soda total checks"}
    assert_syncs(collibra)
    assert any(collibra.values(table.id, total) for table in collibra.assets_of(ids.TABLE))


def test_a_summary_value_stays_off_without_the_check_attribute_that_it_needs(collibra):
    collibra.remove_attribute_type(ids.LAST_RUN_DATE)
    collibra.add_attribute_type("Soda Last Run Date", kind="Date", assigned_to=[ids.TABLE])
    init()
    assert setting("last_run_attribute", "table_summary") == ""
    assert_syncs(collibra)


def test_a_selection_that_lacks_an_option_is_on_the_list(collibra):
    collibra.add_attribute_type("Soda Table Status", kind="SingleValueList", allowed=["failing", "Passing"])
    assert 'Add the options "Warning", "Incomplete" to the attribute type "Soda Table Status".' in init().out


def test_it_only_reads(sandbox):
    init()
    assert {(each.service, each.method) for each in sandbox.requests} == {("soda", "GET"), ("collibra", "GET")}


def test_only_an_ambiguous_name_gives_way_to_an_id(collibra):
    collibra.add_domain("SODA CHECKS", ids.PHYSICAL_DOMAIN_TYPE, ids.COMPANY_COMMUNITY)
    collibra.add_domain("sales", ids.PHYSICAL_DOMAIN_TYPE)
    init()
    assert re.findall(r"[0-9a-f-]{36}.*", written()) == [f'{ids.SALES_DOMAIN}"  # Sales']
    assert setting("domains.soda_collibra_default_domain") == "data governance council>soda checks"
    assert_syncs(collibra)


def test_the_optional_lines_work_once_uncommented(collibra):
    init()
    CONFIG.write_text(written().replace("    # check_", "    check_"), encoding="utf-8")
    assert_syncs(collibra)
    assert all(collibra.values(asset.id, ids.SODA_STATUS) for asset in collibra.assets_of(ids.RULE))


@pytest.mark.parametrize(
    "variables",
    [
        {"COLLIBRA_USERNAME": "username", "COLLIBRA_PASSWORD": "password"},
        {"COLLIBRA_CLIENT_ID": "client_id", "COLLIBRA_CLIENT_SECRET": "client_secret"},
        {"COLLIBRA_TOKEN": "jwt"},
    ],
    ids=["password", "oauth", "token"],
)
def test_each_way_of_signing_in_is_named_and_no_secret_is_written(soda, collibra, variables):
    del os.environ["COLLIBRA_USERNAME"], os.environ["COLLIBRA_PASSWORD"]
    os.environ.update({name: getattr(collibra, field) for name, field in variables.items()})

    seen = command("--init", "--debug").text + written()

    assert all(f"${{{name}}}" in written() for name in variables)
    secrets = [collibra.password, collibra.client_secret, collibra.jwt, *collibra.token_expiries]
    assert [each for each in (*secrets, soda.api_key_id, soda.api_key_secret) if each in seen] == []
    assert_syncs(collibra)


def test_it_takes_the_next_free_name():
    CONFIG.write_text("mine")
    Path("config-2.yaml").symlink_to("nowhere")
    assert "--config config-3.yaml --dry-run" in init().out
    assert written() == "mine"
    assert sorted(each.name for each in Path().glob("*.yaml")) == ["config-2.yaml", "config-3.yaml", "config.yaml"]


@pytest.mark.parametrize("by_flag", [True, False])
def test_for_an_existing_config_it_prints_what_is_lacking_or_wrong(collibra, by_flag):
    init()
    flags = ["--config", CONFIG] if by_flag else []
    assert "already uses everything" in command("--init", *flags).out
    mine = written().replace('"Owner"', '""').replace('"Predicate"', '"Gone"').replace('"Url"', '"Open Incidents"')
    CONFIG.write_text(mine, encoding="utf-8")
    collibra.add_attribute_type("Soda Total Checks", kind="Numeric", assigned_to=[ids.TABLE])

    ran = command("--init", *flags)

    assert (ran.code, written(), len(list(Path().glob("*.yaml")))) == (0, mine, 1)
    assert yaml.safe_load(ran.out.partition("these lines in it:")[2].partition("For your")[0]) == {
        "collibra": {"attribute_types": {"check_definition_attribute": "Predicate"}},
        "table_summary": {"total_checks_attribute": "Soda Total Checks"},
    }


def edit(change):
    """Writes the first config, and changes its section `collibra`."""
    init()
    document = yaml.safe_load(written())
    for section, settings in change.items():
        document["collibra"][section] |= settings
    CONFIG.write_text(yaml.safe_dump(document), encoding="utf-8")


@pytest.mark.parametrize(
    "change",
    [
        {"relation_types": {SUBJECT.partition(".")[2]: ids.COMPLIES_TO, "table_to_check_relation_type": ""}},
        {"attribute_types": {"check_cloud_url_attribute": "Predicate", "check_definition_attribute": ""}},
    ],
    ids=["one relation for tables and columns", "a type that another key fills"],
)
def test_it_advises_nothing_that_would_undo_a_working_choice(change):
    edit(change)
    assert "already uses everything" in init().out


def test_it_does_not_advise_to_replace_a_list_that_has_one_wrong_entry():
    edit({"asset_types": {"table_asset_type": ["Table", "Schema", "Gone"]}})
    ran = command("--init")
    assert (ran.code, "these lines" in ran.out, "already uses" in ran.out) == (3, False, False)
    assert "--test-collibra says why: collibra.asset_types.table_asset_type" in ran.out


def test_a_config_with_a_table_type_of_its_own_is_ready(collibra):
    edit({"asset_types": {"table_asset_type": "Tabelle"}})
    collibra.add_asset_type("Tabelle", ids.ASSET)
    with mock.patch.object(builtin_ids, "TABLE", BuiltinId("", "Not in this tenant")):
        assert "cannot run" not in init().out


def test_a_config_for_metrics_gets_no_lines_for_rules(sandbox):
    ran = command("--init", "--config", sandbox.write_config(CONFIG))
    assert (ran.code, "relation_types" in ran.out, "check_status_attribute" in ran.out) == (0, False, True)


def test_a_file_that_cannot_be_written_is_a_usage_error():
    ran = command("--init", "--config", "no/such/folder.yaml")
    assert ran.code == 2
    assert "Cannot write no/such/folder.yaml" in ran.err


@pytest.mark.parametrize(
    ("name", "value", "code"),
    [
        ("COLLIBRA_BASE_URL", "", 2),
        ("COLLIBRA_PASSWORD", "", 2),
        ("COLLIBRA_PASSWORD", "wrong", 1),
        ("SODA_API_KEY_SECRET", "wrong", 1),
    ],
)
def test_a_bad_variable_is_named_and_leaves_no_file(name, value, code):
    os.environ[name] = value
    ran = command("--init")
    assert (ran.code, list(Path().iterdir())) == (code, [])
    assert name in ran.err


def test_without_a_soda_key_it_asks_only_collibra_and_keeps_the_filter(sandbox):
    del os.environ["SODA_BASE_URL"], os.environ["SODA_API_KEY_ID"], os.environ["SODA_API_KEY_SECRET"]
    assert "cloud.us.soda.io" in init().out
    assert {each.service for each in sandbox.requests} == {"collibra"}
    assert setting("general.filter_datasets_to_sync_to_collibra", "soda") is True


def test_the_filter_is_off_when_no_dataset_is_marked(soda, collibra):
    for dataset in soda.datasets.values():
        dataset.pop("attributes", None)
    assert "the filter is off" in init().out
    assert_syncs(collibra, checks=20)


def test_the_filter_stays_on_when_the_key_sees_no_dataset(soda):
    for dataset in list(soda.datasets.values()):
        soda.remove_dataset(dataset)
    init()
    assert setting("general.filter_datasets_to_sync_to_collibra", "soda") is True


@pytest.mark.parametrize(
    ("rows", "gone", "key", "ask"),
    [
        (
            "attribute_types",
            ids.LAST_RUN_DATE,
            "attribute_types.check_last_run_date_attribute",
            '"Last Run Date": Date',
        ),
        (
            "attribute_types",
            ids.RESULT,
            "attribute_types.check_evaluation_status_attribute",
            '"Result" of the kind True/False',
        ),
        ("relation_types", ids.RULE_TO_DIMENSION, DIMENSION, 'to "Data Quality Dimension"'),
        ("roles", ids.OWNER, "responsibilities.owner_role_id", 'No role is named "Owner"'),
    ],
)
def test_what_is_missing_is_listed_and_the_rest_syncs(collibra, rows, gone, key, ask):
    del getattr(collibra, rows)[gone]
    for asset_type in list(collibra.assignments):
        collibra.unassign(asset_type, gone)
    assert ask in init().out
    assert setting(key) == ""
    assert_syncs(collibra)


@pytest.mark.parametrize("traits", [{"kind": "String"}, {"kind": "Numeric", "is_integer": True}])
def test_a_type_of_the_same_name_that_cannot_hold_the_value_is_not_taken(collibra, traits):
    collibra.remove_attribute_type(ids.PASSING_FRACTION)
    collibra.add_attribute_type("Passing Fraction", **traits)
    assert '"Passing Fraction" of the kind Number (decimals). It must be the only one' in init().out
    assert command("--test-collibra").code == 0


@pytest.mark.usefixtures("without_rules")
def test_unassigned_types_are_asked_for(collibra):
    collibra.predicate_and_url_assigned = False
    Admin(collibra).follow(init().out)
    assert collibra.is_assigned(ids.PREDICATE, ids.METRIC)
    assert collibra.is_assigned(ids.URL, ids.METRIC)


@pytest.mark.usefixtures("without_rules")
def test_a_check_type_of_the_tenants_own_is_found_with_its_assignment(collibra):
    del collibra.asset_types[ids.METRIC]
    collibra.remove_relation_type(ids.METRIC_TO_DIMENSION)
    own = collibra.add_asset_type("data quality metric", ids.GOVERNANCE_ASSET)
    collibra.assign(own, ids.DESCRIPTION)
    step = 'Add these to the assignment of the asset type "data quality metric":'
    items = next(items for text, items in steps_in(init().out) if text == step)
    assert f'attribute type "Result" ({ids.RESULT})' in items
    assert_syncs(collibra, check_type=own)


@pytest.mark.parametrize("is_meta", [False, True])
def test_a_dimensions_domain_of_the_tenants_own_is_found(collibra, is_meta):
    collibra.remove_domain(ids.DIMENSIONS_DOMAIN)
    own = collibra.add_domain("Data Quality Dimensions", ids.GOVERNANCE_DOMAIN_TYPE)
    collibra.meta_domains = {own} if is_meta else set()
    init()
    assert setting("domains.data_quality_dimensions_domain") == "data quality dimensions"
    assert command("--test-collibra").code == 0


def test_rulebooks_are_found_when_their_type_was_renamed(collibra):
    collibra.domain_types[ids.RULEBOOK] = replace(collibra.domain_types[ids.RULEBOOK], name="Regelwerk")
    init()
    assert setting("domains.soda_collibra_default_domain") == "soda checks"


def test_with_no_rulebook_the_config_is_written_but_not_called_ready(collibra):
    collibra.remove_domain(ids.DEFAULT_DOMAIN)
    collibra.remove_domain(ids.SALES_DOMAIN)
    ran = command("--init")
    assert (ran.code, setting("domains.soda_collibra_default_domain")) == (3, "")
    assert "1. Create a Rulebook domain" in ran.out
    assert "--dry-run" not in ran.out


@pytest.mark.usefixtures("without_rules")
def test_with_no_check_type_the_config_is_not_called_ready(collibra):
    del collibra.asset_types[ids.METRIC]
    collibra.remove_relation_type(ids.METRIC_TO_DIMENSION)
    ran = command("--init")
    assert ran.code == 3
    assert 'Create the asset type "Data Quality Metric"' in ran.out


@pytest.mark.usefixtures("without_rules")
def test_of_several_relation_types_none_is_guessed(collibra):
    collibra.add_relation_type("measures", ids.METRIC, ids.DIMENSION)
    assert "Several relation types fit" in init().out
    assert setting(DIMENSION) == ""
    assert re.findall(r'# check_to_dq.*"Data Quality Metric (.+) Data', written()) == ["is classified by", "measures"]
    assert_syncs(collibra, check_type=ids.METRIC)


@pytest.mark.usefixtures("without_rules")
def test_the_built_in_relation_wins_over_one_of_the_tenants_own(collibra):
    collibra.add_relation_type("is measured by", ids.ASSET, ids.METRIC)
    init()
    assert setting(SUBJECT) == ids.COMPLIES_TO


@pytest.mark.usefixtures("without_rules")
def test_without_the_built_in_relation_it_takes_one_that_serves_columns_too(collibra):
    collibra.remove_relation_type(ids.COMPLIES_TO)
    collibra.remove_relation_type(ids.GOVERNED_BY)
    collibra.add_relation_type("is related to", ids.ASSET, ids.ASSET)
    collibra.add_relation_type("is scored by", ids.TABLE, ids.METRIC)
    collibra.add_relation_type("is measured by", ids.ASSET, ids.METRIC)
    init()
    assert setting(SUBJECT) == "asset is measured by data quality metric"
    assert command("--test-collibra").code == 0


@pytest.mark.parametrize(
    "name",
    [
        'a: "b" # c',
        "x\nremoval:\n  max_assets: 9",
        "${COLLIBRA_PASSWORD}",
        "No",
        "*a \\n",
        "a\u00a0b\u2028c",
        "売上 🎉",
        "\x1b[2J",
    ],
)
def test_names_stay_text(soda, collibra, name):
    domain = collibra.add_domain(name)
    name_rulebook(soda, name)
    collibra.roles[ids.OWNER] = replace(collibra.roles[ids.OWNER], name=name)
    init()
    assert " ".join(yaml.safe_load(written())) == "collibra soda"
    assert list(setting("domains.soda_collibra_domain_mapping")) == [name]
    assert_syncs(collibra)
    assert checks_in(collibra, domain) == 5


@pytest.mark.parametrize("twin", ["Sales", "SALES"])
def test_rulebooks_of_one_name_are_left_to_the_user(collibra, twin):
    collibra.add_domain(twin, community_id=ids.COMPANY_COMMUNITY)
    assert 'No single rulebook is named "sales"' in init().out
    assert_syncs(collibra)
    assert checks_in(collibra, ids.DEFAULT_DOMAIN) == 19


def test_the_config_is_strict_and_fits_the_schema_beside_it():
    init()
    name = re.match(r"# yaml-language-server: \$schema=(.+)", written())[1]
    jsonschema.validate(yaml.safe_load(written()), json.loads(Path(name).read_text()))

    CONFIG.write_text(written() + "table_summaries: {}\n", encoding="utf-8")
    ran = command()
    assert (ran.code, "The nearest known one is table_summary." in ran.err) == (2, True)
