"""--draft-contracts. testing/ecosystem verifies the drafts with Soda Core itself."""

from pathlib import Path

import pytest
import yaml

from integration.api import publish_scan
from integration.sandbox import ids
from tests.core_results import item, scan

DRAFT = Path("drafts/warehouse.shop.public.orders.yml")


@pytest.fixture
def add_column(collibra, table, glossary):
    def add(name, nullable=None, key=None, codes=(), of_table=table):
        column = collibra.add_column(of_table, name)
        for type_id, value in ((ids.IS_NULLABLE, nullable), (ids.IS_PRIMARY_KEY, key)):
            if value is not None:
                collibra.add_attribute(column, type_id, value)
        for number, code in enumerate(codes):
            value = collibra.add_asset(f"{column} {number}", ids.CODE_VALUE, glossary, display_name=code)
            collibra.add_relation(ids.ALLOWED_VALUE, column, value)
        return column

    return add


def draft(tool, *flags, folder="drafts", code=0):
    ran = tool.command("--draft-contracts", folder, *flags)
    assert ran.code == code, ran.text
    assert {each.method for each in tool.sandbox.requests} <= {"GET"}
    return ran


def files(folder="drafts"):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*")}


def checks_by_column(path=DRAFT):
    columns = yaml.safe_load(path.read_bytes())["columns"]
    return {each["name"]: dict(check.popitem() for check in each.get("checks", ())) for each in columns}


@pytest.mark.usefixtures("either_way_of_reading")
def test_each_kind_of_metadata_becomes_its_check(tool, sandbox, collibra, table, orders, glossary, add_column):
    key = add_column("id", nullable=False, key=True)
    add_column("note", nullable=True, key=False)
    status = add_column("status", codes=[" paid "])
    statuses = collibra.add_asset("Statuses", ids.CODE_SET, glossary)
    collibra.add_relation(ids.ALLOWED_VALUE_SET, status, statuses)
    collibra.add_relation(ids.CODE_PART_OF_SET, collibra.add_asset("lost", ids.CODE_VALUE, glossary), statuses)
    total = add_column("total")
    for column in (key, total):
        collibra.add_tags(column, "critical")
    collibra.change_asset(add_column("dropped", nullable=False), status_id=ids.MISSING_FROM_SOURCE)
    add_column("of_another_table", nullable=False, of_table=collibra.add_table("dwh>shop>public>orders_old"))
    tool.set("critical_columns.tag", "critical")
    tool.set("soda.attributes.soda_dimension_attribute_name", "dq_dimension")

    ran = draft(tool)

    url = f"{sandbox.collibra_url}/asset"
    assert "(checks: 3, critical columns that still need one: 1)" in ran.out
    assert DRAFT.read_text(encoding="utf-8").split("\n", 1)[1] == (
        f"""# Table dwh>shop>public>orders: {url}/{table}
dataset: "warehouse/shop/public/orders"
columns:
  - name: "id"
    checks:
      - missing:
          # The column is not nullable: {url}/{key}
          name: "id is never missing"
          qualifier: collibra
          attributes:
            "dq_dimension": Completeness
      - duplicate:
          # The column id is in the primary key: {url}/{key}
          name: "id is unique"
          qualifier: collibra
          attributes:
            "dq_dimension": Uniqueness
  - name: "status"
    checks:
      - invalid:
          # Allowed values from the code set Statuses: {url}/{statuses}
          # Allowed values of the column: {url}/{status}
          name: "status has only allowed values"
          qualifier: collibra
          valid_values:
            - "lost"
            - "paid"
          attributes:
            "dq_dimension": Validity
  - name: "total"
    # This column is critical, but has no check. Add one: {url}/{total}
"""
    )


def test_a_composite_key_is_checked_on_the_dataset(tool, orders, add_column):
    add_column("order_id", key=True)
    add_column("line", key=True)

    draft(tool)

    contract = yaml.safe_load(DRAFT.read_bytes())
    assert contract["columns"] == []
    assert [each["duplicate"]["columns"] for each in contract["checks"]] == [["line", "order_id"]]


def test_a_dataset_gets_only_the_checks_that_it_lacks(tool, soda, orders, add_column):
    add_column("id", nullable=False, key=True)
    soda.add_check(orders, "set", column="ID", definition="checks for orders:\n  - missing_count(ID) = 0")
    draft(tool)
    assert list(checks_by_column()["id"]) == ["duplicate"]

    soda.add_check(orders, "unique", column="id", definition="checks for orders:\n  - duplicate_count(id) = 0")
    draft(tool, folder="later")
    assert files("later") == {}


def test_a_cast_does_not_hide_an_existing_check(tool, soda, orders, add_column):
    add_column("id", nullable=False)
    soda.add_check(orders, "set", column="id::text", definition="checks for orders:\n  - missing_count(id::text) = 0")

    assert "Datasets with nothing to draft: 1." in draft(tool).out


@pytest.mark.parametrize("field", ["address>city", "address.city"])
def test_a_nested_field_is_left_out(tool, orders, add_column, field):
    for name in ("address", "net.total", field):
        add_column(name, nullable=False)

    assert "missing check on address.city: a nested field" in draft(tool, code=3).err
    assert list(checks_by_column()) == ["address", "net.total"]


def test_the_columns_of_another_table_with_the_same_name_are_not_used(tool, collibra, table, orders, add_column):
    development = collibra.add_domain("Development", ids.PHYSICAL_DOMAIN_TYPE)
    add_column("dev_only", nullable=False, of_table=collibra.add_table("dwh>shop>public>orders", domain_id=development))
    tool.set("table_mapping", [{"dataset": "*orders", "table": table}])

    assert "Datasets with nothing to draft: 1." in draft(tool).out


def test_a_check_from_soda_core_counts_while_its_result_is_current(tool, orders, add_column, fake_time):
    add_column("customer_id", nullable=False)
    assert publish_scan(scan(item(), dataTimestamp=fake_time.now().isoformat()), tool.config).ok
    draft(tool)
    assert files() == {}

    fake_time.advance(days=40)
    draft(tool)
    assert list(checks_by_column()["customer_id"]) == ["missing"]


def test_the_flags_and_the_filters_choose_the_datasets(tool, soda, collibra, add_column):
    for name, datasource in (("sales", "eu"), ("sales_old", "eu"), ("stock", "us")):
        soda.add_dataset(name, datasource=datasource, attributes={"collibra_sync": name != "sales_old"})
        add_column("id", key=True, of_table=collibra.add_table(f"dwh>shop>public>{name}"))
    soda.add_dataset("without_table", attributes={"collibra_sync": True})
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", True)

    ran = draft(tool)
    draft(tool, "--dataset", "sales*", folder="by_dataset")
    draft(tool, "--datasource", "US", folder="by_source")

    assert sorted(files()) == ["eu.shop.public.sales.yml", "us.shop.public.stock.yml"]
    assert "shop.public.without_table: Collibra has no table" in ran.err
    assert list(files("by_dataset")) == ["eu.shop.public.sales.yml"]
    assert list(files("by_source")) == ["us.shop.public.stock.yml"]
    draft(tool, "--dataset", "nothing", code=2)


def test_the_bytes_repeat_and_no_file_is_overwritten(tool, orders, add_column, fake_time):
    add_column("status", nullable=False, codes=list("qwertyuiop"))
    draft(tool)
    fake_time.advance(days=3)
    assert tool.process("--draft-contracts", "again", env={"PYTHONHASHSEED": "7"}).code == 0
    assert files("again") == files()

    DRAFT.write_bytes(DRAFT.read_bytes().replace(b"\n", b"\r\n"))
    assert "already there: 1" in draft(tool).out
    DRAFT.write_bytes(b"# edited")
    assert str(DRAFT) in draft(tool, code=3).err
    assert files() == {DRAFT.name: b"# edited"}


def test_a_link_in_the_folder_is_not_followed(tool, orders, add_column):
    add_column("id", key=True)
    DRAFT.parent.mkdir()
    DRAFT.symlink_to(Path("outside.yml").absolute())

    draft(tool, code=3)

    assert not Path("outside.yml").exists()


def test_no_name_or_value_breaks_the_yaml(tool, orders, add_column):
    names = ["a: b # c", "- it's", "{x}", "null", "注文 😀", "&anchor *alias"]
    codes = ["NO", "007", "1e3", "~", "it's", 'say "x"', "a\nchecks: []", "a\u2028b", "C:\\data", "2026-01-01"]
    for name in names:
        add_column(name, codes=codes)

    draft(tool)

    found = {name: checks["invalid"]["valid_values"] for name, checks in checks_by_column().items()}
    assert found == dict.fromkeys(names, sorted(codes))


def test_no_name_steers_a_path(tool, soda, collibra, add_column):
    for name in ("../../escape", ".._.._escape", "..\\..\\escape", "x" * 400):
        soda.add_dataset(name, datasource="..")
        add_column("id", key=True, of_table=collibra.add_table(f"dwh>shop>public>{name}"))

    ran = draft(tool, folder="deep/drafts", code=3)

    written = list(Path().rglob("*.yml"))
    assert [path.parent for path in written] == [Path("deep/drafts")] * 4
    assert "would split at a slash" in ran.err


@pytest.mark.parametrize(
    ("name", "code"), [('x" OR 1=1 --', "a"), ("${env.SECRET}", "a"), ("status", "${env.SECRET}"), ("status", "a\\")]
)
def test_text_that_soda_would_not_read_as_text_is_left_out(tool, orders, add_column, name, code):
    add_column("id", key=True)
    add_column(name, codes=[code])

    ran = draft(tool, code=3)

    assert list(checks_by_column()) == ["id"]
    assert f"invalid check on {name}: " in ran.err


def test_a_type_that_the_tenant_lacks_is_a_warning(tool, collibra, orders, add_column):
    add_column("id", nullable=False, key=True)
    collibra.remove_attribute_type(ids.IS_NULLABLE)

    assert "Is Nullable" in draft(tool).err
    assert list(checks_by_column()["id"]) == ["duplicate"]


def test_the_recorded_tenant_has_every_type(tool, sandbox, reference):
    sandbox.collibra.load_metamodel(reference / "recorded" / "collibra-metamodel.json")
    tool.config = sandbox.rule_config()
    sandbox.collibra.add_table("dwh>shop>public>orders", ["id"])
    sandbox.soda.add_dataset("orders")

    ran = draft(tool)

    assert "Datasets with a table: 1." in ran.out
    assert "Types that Collibra does not have" not in ran.err


@pytest.mark.parametrize("flags", [["drafts", "--dry-run"], ["drafts", "--init"], ["s3://bucket/drafts"], ["file"]])
def test_a_wrong_use_is_refused_before_any_request(tool, sandbox, flags):
    Path("file").touch()

    assert (tool.command("--draft-contracts", *flags).code, list(sandbox.requests)) == (2, [])
