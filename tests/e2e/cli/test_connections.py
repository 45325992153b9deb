import pytest

from integration.sandbox import ids
from tests.e2e.cli.admin import steps_in
from tests.support import BANNER, warnings_of

pytestmark = pytest.mark.usefixtures("shop_sandbox")
UNKNOWN = "01970000-0000-7000-8000-00000000c620"
HALVES = pytest.mark.parametrize(("service", "other"), [("soda", "collibra"), ("collibra", "soda")])


@HALVES
@pytest.mark.parametrize("broken", [False, True])
def test_each_reads_only_its_own_service_with_only_its_half_of_the_config(tool, sandbox, service, other, broken):
    del tool.config[other]
    if broken:
        secret = "password" if other == "collibra" else "api_key_secret"
        tool.config[other] = {"base_url": "not a url", secret: "${UNSET}"}
    ran = tool.command(f"--test-{service}")
    assert (ran.code, ran.err) == (0, "")
    assert {(each.service, each.method) for each in sandbox.requests} == {(service, "GET")}
    assert BANNER not in ran.out


@HALVES
def test_each_needs_its_own_half(tool, sandbox, service, other):
    del tool.config[service]
    ran = tool.command(f"--test-{service}")
    assert (ran.code, sandbox.requests) == (2, [])
    assert f"{service}.base_url" in ran.err
    assert f"{other}." not in ran.err


@pytest.mark.parametrize(("service", "key"), [("soda", "api_key_secret"), ("collibra", "password")])
def test_bad_credentials_cost_one_request_and_are_not_shown(tool, sandbox, service, key):
    tool.set(f"{service}.{key}", "not-the-secret")
    ran = tool.command(f"--test-{service}", "--debug")
    assert (ran.code, ran.out, len(sandbox.requests)) == (1, "", 1)
    assert key.upper() in ran.err
    assert "not-the-secret" not in ran.err


@pytest.mark.parametrize(("filtered", "datasets", "checks"), [(False, 6, 20), (True, 5, 19)])
def test_soda_counts_what_a_sync_then_makes(tool, filtered, datasets, checks):
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", filtered)
    out = tool.command("--test-soda").out
    assert "Organisation: Sandbox Shop\nIt lists 6 datasets and 20 checks." in out
    assert f"Would sync: {datasets} datasets with {checks} checks." in out
    tool.sync()
    assert len(tool.assets()) == checks


def test_soda_says_what_it_cannot_count(tool):
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", True)
    assert "no single table in Collibra will be skipped" in tool.command("--test-soda").out


def test_soda_says_why_nothing_would_sync(tool):
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)
    tool.set("soda.attributes.soda_collibra_sync_dataset_attribute", "misspelt")
    ran = tool.command("--test-soda")
    assert "Would sync: 0 datasets" in ran.out
    assert "No dataset has the attribute 'misspelt'" in ran.err


def test_soda_names_the_permission_when_it_lists_nothing(tool, soda):
    for dataset in list(soda.datasets.values()):
        soda.remove_dataset(dataset)
    assert "View dataset" in tool.command("--test-soda").err


def test_soda_tells_of_an_item_that_cannot_be_read(tool, soda):
    del next(iter(soda.checks.values()))["id"]
    ran = tool.command("--test-soda")
    assert "with 19 checks" in ran.out
    assert "Every order has a customer" in ran.err


def test_collibra_gives_its_version_the_account_and_each_id_by_name(tool, sandbox):
    out = tool.command("--test-collibra").out
    (info,) = [each.reply for each in sandbox.requests if each.path.endswith("/application/info")]
    assert f"Collibra {info['version']['fullVersion']} at" in out
    assert "Account: soda-sync" in out
    for section in ("asset_types", "attribute_types", "relation_types", "responsibilities", "domains"):
        assert [key for key in tool.config["collibra"][section] if f"collibra.{section}.{key}" not in out] == []
    assert "check_rows_failed_attribute: Rows Failed" in out
    assert "soda_collibra_domain_mapping.Sales: Sales" in out


def test_collibra_passes_when_it_keeps_its_version_to_itself(tool, sandbox):
    sandbox.faults.add("status", path="/application/info", status=403)
    ran = tool.command("--test-collibra")
    assert ran.code == 0
    assert "of unknown version" in ran.out


def test_collibra_gives_all_errors_at_once_and_still_says_what_it_found(tool):
    wrong = {
        "collibra.attribute_types.check_rows_failed_attribute": UNKNOWN,
        "collibra.attribute_types.check_last_run_date_attribute": ids.SODA_STATUS,
        "collibra.relation_types.table_column_to_check_relation_type": ids.METRIC_TO_DIMENSION,
        "collibra.responsibilities.owner_role_id": "abc-123",
        "collibra.domains.soda_collibra_default_domain": UNKNOWN,
    }
    for key, value in wrong.items():
        tool.set(key, value)
    ran = tool.command("--test-collibra")
    assert ran.code == 2
    assert [key for key in wrong if key not in ran.err or key in ran.out] == []
    assert f'"Rows Failed" is {ids.ROWS_FAILED}' in ran.err
    assert "table_asset_type: Table" in ran.out


def test_an_unassigned_type_is_only_a_warning(tool, collibra):
    collibra.predicate_and_url_assigned = False
    ran = tool.command("--test-collibra")
    assert ran.code == 0
    assert "Ask your Collibra admin" in ran.err


def test_a_name_cannot_pass_for_a_line_of_the_answer(tool, soda):
    soda.organisation_name = "Shop\nWould sync: all"
    assert "Organisation: Shop Would sync: all\n" in tool.command("--test-soda").out


def test_a_negative_verdict_has_a_step_and_is_not_an_error(tool):
    ran = tool.command("--test-collibra")
    assert ran.code == 0
    assert "Quality tab, checks on columns: no." in ran.out
    assert any(step.startswith("Create a quality score aggregation") for step, _ in steps_in(ran.out))


@pytest.mark.parametrize("old_server", [False, True])
@pytest.mark.parametrize("permission", ["POLICY_MANAGER", "TAGS_VIEW"])
def test_a_missing_global_permission_is_on_the_admins_list(tool, sandbox, collibra, old_server, permission):
    tool.config = sandbox.rule_config()
    collibra.old_server = old_server
    assert permission not in tool.command("--test-collibra").out
    collibra.global_permissions.remove(permission)
    step = f'. Give the account "soda-sync" a global role with {permission}.'
    assert step in tool.command("--test-collibra").out


@pytest.mark.parametrize("status", [403, 500])
@pytest.mark.parametrize(
    "path", ["/assignments/assetType/", "/users/current/globalPermissions", "/dataQualityRules", "/application/info"]
)
def test_the_verdict_survives_a_failed_read(tool, sandbox, path, status):
    sandbox.faults.add("status", path=path, status=status, times=999)
    ran = tool.command("--test-collibra")
    assert ran.code == 0
    assert "Verdict" in ran.out


@pytest.mark.parametrize("holder", [ids.METRIC, ids.PARENT_OF_RULES])
def test_a_type_assigned_through_a_trait_causes_no_warning(tool, sandbox, collibra, holder):
    collibra.unassign(ids.METRIC, ids.PREDICATE)
    assert "is not assigned" in warnings_of(tool.sync(dry_run=True))
    collibra.assign(holder, ids.PREDICATE, via_trait=True)
    assert "is not assigned" not in warnings_of(tool.sync(dry_run=True))
    assert sum("/assignments/" in each.path for each in sandbox.requests) == 2  # The second is for the dimension type.


def items_of(out, step):
    """The list repeats a step for each feature that needs it."""
    return [item for text, items in steps_in(out) if text == step for item in items]


def test_a_check_type_without_an_assignment_uses_its_parents(tool, collibra):
    tool.set("collibra.asset_types.soda_check_asset_type", collibra.add_asset_type("Soda Check", ids.METRIC))
    collibra.unassign(ids.METRIC, ids.PREDICATE)
    out = tool.command("--test-collibra").out
    items = items_of(out, 'Add these to the assignment of the asset type "Data Quality Metric":')
    assert f'attribute type "Predicate" ({ids.PREDICATE})' in items


def test_the_list_names_only_the_scoped_assignment_that_applies(tool, collibra):
    elsewhere = collibra.add_domain("Elsewhere")
    collibra.add_scoped_assignment(ids.METRIC, domains=[elsewhere], remove=[ids.URL], name="Unrelated")
    collibra.add_scoped_assignment(ids.METRIC, domains=[ids.SALES_DOMAIN], remove=[ids.PREDICATE], name="Sales")
    out = tool.command("--test-collibra").out
    items = items_of(out, 'Add these to the assignment of the asset type "Data Quality Metric" for the scope "Sales":')
    assert items == [f'attribute type "Predicate" ({ids.PREDICATE})', 'attribute type "Failing Since"']
    assert "Unrelated" not in out
