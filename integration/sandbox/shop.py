"""A small web shop's checks, tables and owners, for the demo and for trying the tool."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from integration.sandbox import ids, settings
from integration.sandbox.collibra import downstream_types
from integration.sandbox.services import Sandbox
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.web import Json

_ORDERS, _CUSTOMERS, _PAYMENTS, _PRODUCTS = 274_577, 48_210, 269_904, 1_862
_CRITICALITY = {"orders": "High", "payments": "High", "customers": "Medium", "products": "Low"}
# The checks that enforce each rule, and the columns that each element represents.
_BUSINESS_RULES = {
    "Every order can be invoiced": ("Every order has a customer", "Total is not negative"),
    "Payments reconcile with orders": ("Every payment has an order",),
}
_CRITICAL_DATA_ELEMENTS = {
    "Customer ID": ("orders>customer_id", "customers>customer_id"),
    "Order Total": ("orders>total",),
    "Order Currency": ("orders>currency",),
    "Payment Amount": ("payments>amount", "payments>amount_refunded"),
    "VAT Number": ("invoices>vat_number",),
}


# By the day and the check's name.
_EVENTS = {
    (3, "Order id is unique"): "fail",
    (5, "Order id is unique"): "pass",
    (8, "Every order has a customer"): "pass",
    (11, "Price is positive"): "fail",
    (13, "Legacy code is filled"): "deleted",
    (19, "Method is a known one"): "pass",
    (23, "Price is positive"): "pass",
    (25, "E-mail is valid"): "fail",
}


def stock(sandbox: Sandbox) -> None:
    """Populate both services. The checks last ran yesterday."""
    soda = sandbox.soda
    soda.scan_time -= timedelta(days=1)
    soda.define_attribute("collibra_sync", "checkbox")
    soda.define_attribute("rulebook", "text")
    soda.define_attribute("criticality", "single_select", ("Low", "Medium", "High"))
    for name in ("data_domain", "data_community", "catalog_status"):
        soda.define_attribute(name, "text")
    _check_orders(_Dataset.add(soda, "orders", collibra_sync=True, rulebook="Sales"))
    _check_customers(_Dataset.add(soda, "customers", collibra_sync=True))
    _check_payments(_Dataset.add(soda, "payments", collibra_sync=True))
    _check_products(_Dataset.add(soda, "products", collibra_sync=True))
    _Dataset.add(soda, "orders_staging").v3("Staging is loaded", "row_count > 0", "Completeness", value=1_204)
    tables = {soda.datasets[key]["name"]: table for key, table in sandbox.collibra.catalog_tables(soda).items()}
    # Added after the tables, so Collibra has none for it.
    _check_returns(_Dataset.add(soda, "returns", collibra_sync=True))
    sandbox.collibra.add_column(tables["orders"], "currency")
    for name, level in _CRITICALITY.items():
        sandbox.collibra.add_attribute(tables[name], ids.CRITICALITY, level)
    sandbox.collibra.assign(ids.TABLE, ids.QUALITY_SCORE, ids.RESULT)
    _assign_owners(sandbox, tables)


def add_governance(sandbox: Sandbox) -> None:
    """Add business rules, critical columns, reports, keys and allowed values to a stocked shop."""
    collibra = sandbox.collibra
    sandbox.soda.define_attribute("dimension", "text", resource_type="check")
    rules = collibra.add_domain("Business Rules")
    glossary = collibra.add_domain("Glossary", ids.GOVERNANCE_DOMAIN_TYPE)
    checks = {check["name"]: check for check in sandbox.soda.checks.values()}
    for rule, names in _BUSINESS_RULES.items():
        collibra.add_asset(rule, ids.BUSINESS_RULE, rules)
        for name in names:
            checks[name]["attributes"]["business_rule"] = rule

    tables = {table.display_name: table.id for table in collibra.assets_of(ids.TABLE)}
    finance = collibra.add_domain("Finance Tables", ids.PHYSICAL_DOMAIN_TYPE, ids.WAREHOUSE_COMMUNITY)
    collibra.add_table("dwh>shop>public>invoices", ["vat_number"], domain_id=finance)
    collibra.add_column(tables["payments"], "amount_refunded")
    collibra.add_column(tables["customers"], "customer_id")
    prefix, suffix = "dwh>shop>public>", "(column)"
    columns = {each.name.removeprefix(prefix).removesuffix(suffix): each.id for each in collibra.assets_of(ids.COLUMN)}
    for element, names in _CRITICAL_DATA_ELEMENTS.items():
        element_id = collibra.add_asset(element, ids.CRITICAL_DATA_ELEMENT, glossary)
        for name in names:
            collibra.add_relation(ids.REPRESENTS, element_id, columns[name])
    downstream_types.add(collibra)
    for report, used in (("Board report", tables["payments"]), ("Weekly revenue", columns["orders>customer_id"])):
        collibra.add_relation(ids.SOURCE_FOR_REPORT, used, collibra.add_asset(report, ids.BI_REPORT, glossary))
    for name in ("orders>order_id", "payments>payment_id", "customers>customer_id"):
        collibra.add_attribute(columns[name], ids.IS_PRIMARY_KEY, True)
    for name in ("orders>customer_id", "customers>customer_id"):
        collibra.add_attribute(columns[name], ids.IS_NULLABLE, False)
    countries = collibra.add_asset("Delivery countries", ids.CODE_SET, glossary)
    collibra.add_relation(ids.ALLOWED_VALUE_SET, columns["customers>country"], countries)
    for code in ("BE", "NL", "NO"):
        collibra.add_relation(ids.CODE_PART_OF_SET, collibra.add_asset(code, ids.CODE_VALUE, glossary), countries)


def next_day(sandbox: Sandbox) -> None:
    """In Soda, fix one check, rename one, delete one and add one."""
    soda = sandbox.soda
    soda.scan_time += timedelta(days=1)
    checks = {check["name"]: check for check in soda.checks.values()}
    fixed = checks["Every order has a customer"]
    soda.set_result(fixed, "pass", tested=275_912, failed=0)
    fixed["incidents"][0]["status"] = "resolved"
    checks["E-mail is valid"]["name"] = "E-mail address is well formed"
    soda.remove_check(checks["Legacy code is filled"])
    orders = _Dataset(soda, soda.datasets[fixed["datasets"][0]["id"]])
    orders.v4("Currency is known", "invalid", "currency", "Validity", 275_912, 0)


def play_day(sandbox: Sandbox, day: int, now: datetime) -> bool:
    """Run the scans of one day of four weeks. Returns whether the sync runs too, which it misses on three days."""
    soda = sandbox.soda
    soda.scan_time = now - timedelta(hours=1)
    for check in list(soda.checks.values()):
        status = _EVENTS.get((day, check["name"])) or check["evaluationStatus"]
        if status == "deleted":
            soda.remove_check(check)
        else:
            soda.set_result(check, status, tested=_PRODUCTS, failed=0 if status == "pass" else 12 + day)
    return day not in (15, 16, 17)


def config(sandbox: Sandbox) -> Json:
    """A config for the shop in which checks are Data Quality Metrics, as with Soda's script."""
    result = sandbox.config()
    result["collibra"]["general"]["passing_fraction_scale"] = "percent"
    result["collibra"]["attribute_types"].update(
        check_status_attribute=ids.SODA_STATUS,
        check_measured_value_attribute=ids.MEASURED_VALUE,
        check_incidents_attribute=ids.OPEN_INCIDENTS,
        check_failed_rows_query_attribute=ids.FAILED_ROWS_QUERY,
    )
    result["soda"]["general"].update(filter_datasets_to_sync_to_collibra=True, derive_row_metrics=True)
    mapping = {"description": ids.DESCRIPTION, "threshold": ids.THRESHOLD}
    result["soda"]["attributes"][settings.CUSTOM_MAPPING] = json.dumps(mapping)
    result["dataset_attributes"] = {
        ids.CRITICALITY: "criticality",
        "domain": "data_domain",
        "community": "data_community",
        "status": "catalog_status",
    }
    result["owners"] = {"mode": "add", "groups": True, "all_datasets": True}
    return result


def demo_config(sandbox: Sandbox) -> Json:
    """A config with every feature that the shop shows, in which checks are Data Quality Rules."""
    result = config(sandbox)
    settings.use_rules(result["collibra"])
    result["collibra"]["attribute_types"]["check_threshold_attribute"] = ids.THRESHOLD
    result["soda"]["attributes"][settings.CUSTOM_MAPPING] = json.dumps({"description": ids.DESCRIPTION})
    result["table_summary"] = {"score_attribute": ids.QUALITY_SCORE, "result_attribute": ids.RESULT}
    result["check_relations"] = [{"attribute": "business_rule", "relation_type": ids.IMPLEMENTED_BY}]
    result["critical_columns"] = {"relation_type": ids.REPRESENTS, "asset_type": ids.CRITICAL_DATA_ELEMENT}
    return result


@dataclass
class _Dataset:
    """Adds checks to one dataset, in the style of either version of Soda."""

    soda: Soda
    item: Json

    @classmethod
    def add(cls, soda: Soda, name: str, **attributes: object) -> "_Dataset":
        return cls(soda, soda.add_dataset(name, attributes=attributes))

    def v4(self, name: str, kind: str, column: str, dimension: str, tested: int, failed: int, **more: Any) -> Json:
        definition = f"columns:\n  - name: {column}\n    checks:\n      - {kind}:\n          name: {name}\n"
        more = {"status": "fail" if failed else "pass", "kind": kind, "column": column, **more}
        return self._add(name, dimension, definition=definition, tested=tested, failed=failed, **more)

    def v3(self, name: str, rule: str, dimension: str, **more: Any) -> Json:
        definition = f"checks for {self.item['name']}:\n  - {rule}:\n      name: {name}\n"
        column = rule.partition("(")[2].partition(")")[0] or None
        return self._add(name, dimension, definition=definition, column=column, **more)

    def _add(self, name: str, dimension: str, about: str | None = None, **more: Any) -> Json:
        attributes = {"dimension": dimension, **({"description": about} if about else {})}
        return self.soda.add_check(self.item, name, attributes=attributes, **more)


def _check_orders(orders: _Dataset) -> None:
    check = orders.v4(
        "Every order has a customer",
        "missing",
        "customer_id",
        "Completeness",
        _ORDERS,
        3_331,
        about="An order without a customer cannot be invoiced.",
        query="SELECT * FROM shop.public.orders WHERE customer_id IS NULL",
    )
    orders.soda.add_incident(check, "Guest checkout drops the customer id", "investigating", number=42)
    orders.v4("Order id is unique", "duplicate", "order_id", "Uniqueness", _ORDERS, 0)
    orders.v4("Status is a known one", "invalid", "status", "Validity", _ORDERS, 0)
    about = "Refunds belong in payments, so a total < 0 is a booking error."
    orders.v4(
        "Total is not negative", "invalid", "total", "Validity, Accuracy", _ORDERS, 412, status="warn", about=about
    )
    orders.v3("Orders arrive every day", "freshness(ordered_at) < 1d", "Timeliness")


def _check_customers(customers: _Dataset) -> None:
    customers.v3("Customers are loaded", "row_count > 0", "Completeness", value=_CUSTOMERS)
    customers.v3("Every customer has a country", "missing_count(country) = 0", "Completeness", status="fail", value=57)
    about = "Couriers phone ahead for bulky goods."
    customers.v3("Most customers have a phone", "missing_percent(phone) < 5%", "Completeness", value=3.2, about=about)
    customers.v4("E-mail is valid", "invalid", "email", "Validity", _CUSTOMERS, 0, description="Receipts go here.")


def _check_payments(payments: _Dataset) -> None:
    payments.v4("Payment id is unique", "duplicate", "payment_id", "Uniqueness", _PAYMENTS, 0)
    about = "Finance reconciles payments with orders each night."
    payments.v4("Every payment has an order", "missing", "order_id", "Consistency", _PAYMENTS, 0, about=about)
    payments.v4("Method is a known one", "invalid", "method", "Validity", _PAYMENTS, 208)
    payments.v3("Average amount is usual", "avg(amount) between 20 and 200", "Accuracy", status="notEvaluated")


def _check_products(products: _Dataset) -> None:
    products.v3("Products are loaded", "row_count > 1000", "Completeness", value=_PRODUCTS)
    products.v3("SKU is unique", "duplicate_count(sku) = 0", "Uniqueness", value=0)
    products.v4("Price is positive", "invalid", "price", "Validity", _PRODUCTS, 0)
    products.v4("Legacy code is filled", "missing", "legacy_code", "Completeness", _PRODUCTS, 431, status="warn")


def _check_returns(returns: _Dataset) -> None:
    returns.v3("Returns are loaded", "row_count > 0", "Completeness", value=9_318)
    returns.v4("Every return has a reason", "missing", "reason", "Completeness", 9_318, 0)


def _assign_owners(sandbox: Sandbox, tables: dict[str, str]) -> None:
    soda, collibra = sandbox.soda, sandbox.collibra
    roles = ("sales.steward", "finance.steward", "finance.controller", "crm.steward", "crm.analyst", "warehouse.owner")
    in_soda = {role: soda.add_user(f"{role}@shop.example") for role in roles}
    users = {role: collibra.add_user(f"{role}@shop.example") for role in roles}
    finance, crm = ("finance.steward", "finance.controller"), ("crm.steward", "crm.analyst")
    soda.add_group("Finance", map(in_soda.__getitem__, finance))
    collibra.add_responsibility(tables["orders"], users["sales.steward"])
    collibra.add_responsibility(tables["payments"], collibra.add_group("Finance", map(users.__getitem__, finance)))
    collibra.add_responsibility(tables["customers"], collibra.add_group("CRM", map(users.__getitem__, crm)))
    collibra.add_responsibility(ids.WAREHOUSE_COMMUNITY, users["warehouse.owner"])
    # Soda makes whoever onboards a dataset its owner.
    onboarder = soda.add_user("data.engineering@shop.example")
    for dataset in soda.datasets.values():
        soda.set_owners(dataset, [onboarder])
