"""From the catalog to drafted contracts, through real Soda Core 4 on DuckDB, and back into the catalog."""

from pathlib import Path

import duckdb
import pytest
from soda_core.contracts import verify_contract_locally

from integration.api import publish_scan
from integration.sandbox import ids
from testing.ecosystem.examples import catalog, write_examples
from tests.support import Tool

# The planted errors: 4 orders without a customer, 1 repeated id, 3 unknown countries, 2 repeated order lines and
# 5 unknown units. Everything else is valid, including the codes that YAML or SQL could misread.
TABLES = """
    create table orders as select
        case when i = 100 then 99 else i end as id,
        case when i > 4 then i end as customer_id,
        case when i <= 3 then 'XX' when i <= 50 then 'NO' else 'BE' end as "Ship Country",
        case when i <= 50 then 'it''s paid' else '007' end as status,
        i % 2 + 1 as priority,
        i as total
    from range(1, 101) t(i);
    create table lines as select
        i // 4 as order_id,
        case when i in (1, 5) then 0 else i % 4 end as line,
        case when i < 5 then 'box' else 'kg' end as unit
    from range(40) t(i);
    create table notes as select 'text' as body;
"""
# By table and column: whether it is nullable, whether it is in the key, its codes, and whether it is critical.
COLUMNS = {
    "orders": {
        "id": (False, True, (), True),
        "customer_id": (False, False, (), True),
        "Ship Country": (True, False, ("BE", "NO"), True),
        "status": (True, False, ("it's paid", "007"), False),
        "priority": (True, False, ("1", "2"), False),
        "total": (True, False, (), True),
    },
    "lines": {
        "order_id": (True, True, (), False),
        "line": (True, True, (), False),
        "unit": (True, False, ("kg",), True),
    },
    "notes": {"body": (True, False, (), True)},
}


@pytest.fixture
def tool(sandbox, tmp_path):
    with duckdb.connect("shop.duckdb") as database:
        database.execute(TABLES)
    write_examples("soda-core.md")
    sandbox.soda.define_attribute("dimension", "text", resource_type="check")
    collibra = sandbox.collibra
    codes_domain = collibra.add_domain("Reference Data", ids.GOVERNANCE_DOMAIN_TYPE)
    for name, columns in COLUMNS.items():
        sandbox.soda.add_dataset(name, "main", "shop")
        table = collibra.add_table(f"dwh>shop>main>{name}")
        for column_name, (is_nullable, is_key, codes, is_critical) in columns.items():
            column = collibra.add_column(table, column_name)
            collibra.add_attribute(column, ids.IS_NULLABLE, is_nullable)
            collibra.add_attribute(column, ids.IS_PRIMARY_KEY, is_key)
            if is_critical:
                collibra.add_tags(column, "critical")
            values = [collibra.add_asset(code, ids.CODE_VALUE, codes_domain) for code in codes]
            if column_name == "Ship Country":
                countries = collibra.add_asset("Countries", ids.CODE_SET, codes_domain)
                collibra.add_relation(ids.ALLOWED_VALUE_SET, column, countries)
                for value in values:
                    collibra.add_relation(ids.CODE_PART_OF_SET, value, countries)
            else:
                for value in values:
                    collibra.add_relation(ids.ALLOWED_VALUE, column, value)
    tool = Tool(sandbox, tmp_path)
    tool.set("critical_columns.tag", "critical")
    tool.set("collibra.general.datasource_prefixes", {"shop": "dwh>shop"})
    return tool


def draft(tool, folder):
    ran = tool.command("--draft-contracts", folder)
    assert ran.code == 0, ran.text
    return sorted(Path(folder).iterdir())


def verify(contract):
    verified = verify_contract_locally(data_source_file_path="data_source.yml", contract_file_path=str(contract))
    assert not verified.has_errors, verified.get_errors_str()
    return verified


def coverage(tool):
    found = tool.sync().to_dict()["coverage"]
    return found["covered"], found["critical"], [each["column"] for each in found["uncovered"]]


def test_drafts_find_exactly_the_planted_errors_and_raise_the_coverage(tool):
    assert coverage(tool)[:2] == (0, 6)

    contracts = draft(tool, "drafts")
    assert [each.name for each in contracts] == [f"shop.main.{name}.yml" for name in ("lines", "notes", "orders")]
    for contract in contracts:
        assert publish_scan(verify(contract), tool.config).ok

    found = {
        name: (passed, failed, *tool.related(name), *tool.related(name, ids.METRIC_TO_DIMENSION))
        for name, (passed, _, failed, _, _) in catalog(tool).items()
    }
    orders, lines = "dwh>shop>main>orders", "dwh>shop>main>lines"
    assert found == {
        "id is never missing": (True, 0, f"{orders}>id(column)", "Completeness"),
        "id is unique": (False, 1, f"{orders}>id(column)", "Uniqueness"),
        "customer_id is never missing": (False, 4, f"{orders}>customer_id(column)", "Completeness"),
        "Ship Country has only allowed values": (False, 3, f"{orders}>Ship Country(column)", "Validity"),
        "status has only allowed values": (True, 0, f"{orders}>status(column)", "Validity"),
        "priority has only allowed values": (True, 0, f"{orders}>priority(column)", "Validity"),
        "The key (line, order_id) is unique": (False, 2, lines, "Uniqueness"),
        "line is never missing": (True, 0, f"{lines}>line(column)", "Completeness"),
        "order_id is never missing": (True, 0, f"{lines}>order_id(column)", "Completeness"),
        "unit has only allowed values": (False, 5, f"{lines}>unit(column)", "Validity"),
    }
    assert coverage(tool) == (4, 6, ["dwh>shop>main>notes>body(column)", f"{orders}>total(column)"])

    # Only the two comments that ask for a check remain.
    again = {each.name: each.read_text(encoding="utf-8") for each in draft(tool, "again")}
    assert list(again) == ["shop.main.notes.yml", "shop.main.orders.yml"]
    assert [("checks:" in text, text.count("is critical")) for text in again.values()] == [(False, 1)] * 2


def test_a_draft_merges_into_a_contract_with_a_check_of_the_same_type(tool):
    *_, orders = draft(tool, "drafts")
    own_check = '  - name: "customer_id"\n    checks:\n'
    merged = orders.read_text(encoding="utf-8").replace(own_check, f"{own_check}      - missing: {{filter: id > 9}}\n")
    orders.write_text(merged, encoding="utf-8")

    assert publish_scan(verify(orders), tool.config).ok
    assert len(catalog(tool)) == 7


def outcomes(tool, rows, columns):
    """Drafts and verifies a table `t`. `columns` has the type, whether it is in the key, and the codes of each."""
    collibra = tool.sandbox.collibra
    with duckdb.connect("shop.duckdb") as database:
        database.execute(f"create table t ({', '.join(f'{name} {each[0]}' for name, each in columns.items())})")
        database.execute(f"insert into t values {rows}")
    tool.sandbox.soda.add_dataset("t", "main", "shop", datasetQualifiedName="shop/main/t")
    table = collibra.add_table("dwh>shop>main>t")
    domain = collibra.add_domain("Codes", ids.GOVERNANCE_DOMAIN_TYPE)
    for name, (data_type, is_key, codes) in columns.items():
        column = collibra.add_column(table, name)
        collibra.add_attribute(column, ids.TECHNICAL_DATA_TYPE, data_type)
        collibra.add_attribute(column, ids.IS_PRIMARY_KEY, is_key)
        for code in codes:
            value = collibra.add_asset(f"{name} {code}", ids.CODE_VALUE, domain, display_name=code)
            collibra.add_relation(ids.ALLOWED_VALUE, column, value)
    (result,) = verify(draft(tool, "drafts")[-1]).contract_verification_results
    return {each.check.name: each.outcome.name for each in result.check_results}


def test_a_key_with_nulls_fails(tool):
    found = outcomes(tool, "(1), (2), (null), (null)", {"id": ("int", True, ())})

    assert found == {"id is never missing": "FAILED", "id is unique": "PASSED"}


def test_a_valid_composite_key_passes(tool):
    found = outcomes(tool, "(1, 1), (1, 2), (2, 1)", dict.fromkeys(("order_id", "line_no"), ("int", True, ())))

    assert list(found.values()) == ["PASSED"] * 3


@pytest.mark.parametrize(
    ("row", "outcome"), [("(1, 1.5, true, '2026-01-31')", "PASSED"), ("(2, 1.51, false, '2026-02-01')", "FAILED")]
)
def test_codes_of_each_type_run(tool, row, outcome):
    columns = {
        "flag": ("bigint", False, ("0", "1", "N/A")),
        "rate": ("decimal(9,5)", False, ("1.50", "0.00001", "2", "N/A")),
        "paid": ("boolean", False, ("TRUE", "N/A")),
        "due": ("date", False, ("2026-01-31", "N/A")),
    }

    assert list(outcomes(tool, row, columns).values()) == [outcome] * 4


def test_a_draft_with_only_a_composite_key_is_a_valid_contract(tool, collibra):
    soda = tool.sandbox.soda
    collibra.remove_relation_type(ids.ALLOWED_VALUE)
    tool.set("critical_columns", {})
    dataset = next(each for each in soda.datasets.values() if each["name"] == "lines")
    for name in ("order_id", "line"):
        soda.add_check(dataset, name, column=name, definition=f"checks for lines:\n  - missing_count({name}) = 0")
    lines, _ = draft(tool, "drafts")

    assert "columns: []" in lines.read_text(encoding="utf-8")
    assert verify(lines).number_of_checks_failed == 1
