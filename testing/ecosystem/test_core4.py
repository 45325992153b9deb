"""Real Soda Core 4 contracts verified on DuckDB, and published into the sandbox."""

import logging
from pathlib import Path

import pytest
from soda_core.contracts import verify_contract_locally

from integration.api import publish_scan
from integration.sandbox import ids
from integration.soda.core.source import CoreSource
from testing.ecosystem.examples import catalog, open_shop, run, without_passes
from tests.support import CUSTOM_MAPPING, warnings_of

EXAMPLE = {
    "Row count meets expected threshold": (True, 1000, None, None, 100),
    "Orders have a customer": (False, 1000, 50, 950, 95),
    "Status is known": (True, 1000, 40, 960, 96),
}
EVERY_KIND = """
dataset: shop/main/orders
checks:
  - failed_rows: {name: expression, expression: amount < 0}
  - failed_rows: {name: query, qualifier: q, query: select * from orders where id <= 150}
  - metric: {name: metric, expression: "cast(1.5 as decimal(3, 1)) * count(*)", threshold: {must_be: 1500}}
  - schema: {name: schema, allow_extra_columns: true}
columns:
  - name: customer_id
    checks:
      - missing: {name: filtered, filter: id <= 200, threshold: {level: warn, must_be: 0}}
      - invalid: {name: invalid, valid_max: 39, attributes: {description: 2020-01-31, dimension: [Validity]}}
      - duplicate: {name: duplicate}
"""


@pytest.fixture(autouse=True)
def _shop(tool):
    open_shop(tool, "soda-core.md")


def verified(contract=None, **options):
    if contract:
        Path("contract.yml").write_text(contract)
    return verify_contract_locally(
        data_source_file_path="data_source.yml", contract_file_path="contract.yml", **options
    )


def example_with(old, new):
    text = Path("contract.yml").read_text()
    assert old in text
    return text.replace(old, new)


def test_the_script_in_the_docs(tool):
    ran = run("python", "verify.py")

    assert ran.returncode == 0, ran.stderr
    assert catalog(tool) == EXAMPLE
    assert {asset.domain_id for asset in tool.assets()} == {ids.SALES_DOMAIN}
    assert tool.related("Status is known") == ["dwh>shop>main>orders>status(column)"]


def test_row_metrics_of_every_kind_of_check(tool):
    tool.set("collibra.attribute_types.check_measured_value_attribute", ids.MEASURED_VALUE)
    tool.set(CUSTOM_MAPPING, {"description": ids.DESCRIPTION})

    assert publish_scan(verified(EVERY_KIND), tool.config).ok
    assert catalog(tool) == {
        "expression": (False, 1000, 3, 997, 99.7),
        "query": (False, None, 150, None, 0),
        "metric": (True, None, None, None, 100),
        "schema": (True, None, None, None, 100),
        "filtered": (False, 200, 10, 190, 95),
        "invalid": (False, 1000, 190, 810, 81),
        "duplicate": (False, 1000, 900, 100, 10),
    }
    assert tool.values("metric", ids.MEASURED_VALUE) == [1500]
    assert "2020-01-31" in tool.values("invalid", ids.DESCRIPTION)[0]
    assert tool.related("invalid", ids.METRIC_TO_DIMENSION) == ["Validity"]


def test_an_edited_check_keeps_its_asset(tool):
    publish_scan(verified(), tool.config)
    asset_id = tool.asset("Status is known").id
    edited = example_with("must_be_less_than: 5", "must_be_less_than: 1").replace("Status is known", "Renamed")

    (one_contract,) = verified(edited).contract_verification_results
    publish_scan(one_contract, tool.config)

    assert (tool.asset("Renamed").id, tool.values("Renamed", ids.RESULT)) == (asset_id, [False])
    assert len(tool.assets()) == 3


def test_each_filter_has_its_own_assets_whatever_its_variables_hold(tool):
    def contract(condition):
        return f"dataset: shop/main/orders\nvariables:\n  N:\nfilter: {condition}\ncolumns: []\nchecks: [row_count: ]"

    for number in (100, 400):
        for condition in ("id <= ${var.N}", "id > ${var.N}"):
            publish_scan(verified(contract(condition), variables={"N": number}), tool.config)

    assert sorted(tool.sandbox.collibra.values(each.id, ids.LOADED_ROWS) for each in tool.assets()) == [[400], [600]]


def test_prune_spares_checks_that_a_selector_excludes(tool):
    publish_scan(verified(), tool.config)
    without_row_count = example_with("checks:\n  - row_count:\n", "")

    session = verified(without_row_count, check_paths=["columns.status.checks.invalid"])
    result = publish_scan(session, tool.config, prune=True)

    assert (result.ok, result.counts["checks"], result.counts["checks_retired"]) == (True, 1, 1)
    assert catalog(tool) == {name: EXAMPLE[name] for name in ("Orders have a customer", "Status is known")}


def test_a_check_that_was_not_evaluated_loses_its_result(tool):
    publish_scan(verified(), tool.config)
    broken = example_with("name: Orders have a customer", "name: Orders have a customer\n          filter: nope = 1")

    result = publish_scan(verified(broken), tool.config, prune=True)

    assert result.exit_code == 3
    assert "verification of shop.main.orders had errors" in warnings_of(result)
    assert catalog(tool)["Orders have a customer"] == (None,) * 5


def test_a_contract_with_a_mistake_only_clears_the_passes(tool):
    publish_scan(verified(), tool.config)

    result = publish_scan(verified(example_with("- missing:", "- mising:")), tool.config, prune=True)

    assert result.exit_code == 3
    assert "had errors" in warnings_of(result)
    assert catalog(tool) == without_passes(EXAMPLE)


def test_a_contract_with_errors_and_no_checks_exits_3_without_prune(tool):
    result = publish_scan(verified(example_with("- missing:", "- hunter2:")), tool.config)

    assert result.exit_code == 3
    assert "a check or configuration file is invalid" in str(result)
    assert "hunter2" not in str(result)


@pytest.mark.parametrize(("qualifier", "assets"), [("", 1), (", qualifier: b", 2)])
def test_two_contracts_that_share_an_asset_get_a_warning(tool, qualifier, assets):
    contract = "dataset: shop/main/orders\ncolumns:\n  - name: customer_id\n    checks:\n      - invalid: {{{}}}"
    publish_scan(verified(contract.format("name: Strict, valid_max: 1")), tool.config)

    result = publish_scan(verified(contract.format(f"name: Lenient, valid_min: -1{qualifier}")), tool.config)

    assert len(tool.assets()) == assets
    assert ("`qualifier`" in warnings_of(result)) is (assets == 1)


@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_is_published_when_two_checks_have_one_identity(tool, order):
    checks = ["failed_rows: {name: bad, expression: amount < 0}", "failed_rows: {name: good, expression: id < 0}"]
    # Soda finds its errors in its own log, so it misses the duplicate identity when logging is off.
    logging.disable(logging.CRITICAL)
    try:
        session = verified(f"dataset: shop/main/orders\ncolumns: []\nchecks: [{', '.join(checks[::order])}]")
    finally:
        logging.disable(logging.NOTSET)

    result = publish_scan(session, tool.config)

    assert catalog(tool) == {"bad": (False, 1000, 3, 997, 99.7)}
    assert "shop.main.orders: bad, good" in warnings_of(result)


@pytest.mark.parametrize(
    "threshold",
    ["{metric: percent, must_be_less_than: 5}", '\n    metric: "percent" # a\n    must_be_less_than: 5 # b'],
)
def test_a_threshold_is_read_in_any_yaml_style(threshold):
    check = f"- failed_rows:\n   expression: id < 0\n   threshold: {threshold}"
    session = verified(f"dataset: shop/main/orders\ncolumns: []\nchecks:\n{check}")

    assert [each.threshold for each in CoreSource([session]).read().checks] == [0.05]


@pytest.mark.parametrize("unit", ["minute", "hour", "day"])
def test_freshness_is_in_milliseconds_and_the_definition_names_the_type(tool, unit):
    # The scan has a fixed date, and must not be stale.
    tool.set("results.stale_after_days", 36500)
    tool.set("collibra.attribute_types.check_measured_value_attribute", ids.MEASURED_VALUE)
    contract = f"""
dataset: shop/main/orders
columns: []
checks:
  - freshness:
      name: fresh
      column: loaded
      column_expression: "timestamp '2026-03-01 04:30:00'"
      threshold: {{unit: {unit}, must_be_less_than: 1}}
"""
    assert publish_scan(verified(contract, data_timestamp="2026-03-01T06:00:00+00:00"), tool.config).ok
    assert tool.values("fresh", ids.MEASURED_VALUE) == [90 * 60 * 1000]
    assert "# Check type: freshness" in tool.values("fresh", ids.PREDICATE)[0]
