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
    sandbox.soda.define_attribute("dq_dimension", "text", resource_type="check")

    ran = draft(tool)

    url = f"{sandbox.collibra_url}/asset"
    assert "(checks: 3, critical columns that still need one: 1)" in ran.out
    assert DRAFT.read_text(encoding="utf-8").split("\n", 1)[1] == (
        f"""# Do not verify it with --publish: Soda Cloud may take it for the dataset's whole set of checks.
# Table dwh>shop>public>orders: {url}/{table}
dataset: "warehouse/shop/public/orders"
columns:
  - name: "id"
    checks:
      - missing:
          # The column is not nullable: {url}/{key}
          name: "id is never missing"
          qualifier: collibra
          attributes:
            "dq_dimension": "Completeness"
      - duplicate:
          # The column id is in the primary key: {url}/{key}
          name: "id is unique"
          qualifier: collibra
          attributes:
            "dq_dimension": "Uniqueness"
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
            "dq_dimension": "Validity"
  - name: "total"
    # This column is critical, but has no check. Add one: {url}/{total}
"""
    )


def test_a_composite_key_is_checked_on_the_dataset(tool, orders, add_column):
    add_column("order_id", key=True)
    add_column("line", key=True)

    draft(tool)

    contract = yaml.safe_load(DRAFT.read_bytes())
    assert {name: list(each) for name, each in checks_by_column().items()} == {
        "line": ["missing"],
        "order_id": ["missing"],
    }
    assert [each["duplicate"]["columns"] for each in contract["checks"]] == [["line", "order_id"]]


def test_a_dataset_gets_only_the_checks_that_it_lacks(tool, soda, orders, add_column):
    add_column("id", nullable=False, key=True)
    soda.add_check(orders, "set", column="ID", definition="checks for orders:\n  - missing_count(ID) = 0")
    draft(tool)
    assert list(checks_by_column()["id"]) == ["duplicate"]

    soda.add_check(orders, "unique", column="id", definition="checks for orders:\n  - duplicate_count(id) = 0")
    draft(tool, folder="later")
    assert files("later") == {}


def test_drafts_coverage_and_links_agree(tool, soda, collibra, table, orders, add_column):
    spellings = {"cast": "cast::text", "Order ID": '"Order ID"', "upper": "UPPER", "Twin": "Twin", "moved": "moved"}
    columns = {name: add_column(name, nullable=False) for name in (*spellings, "twin", "unchecked", "dropped")}
    collibra.change_asset(columns["dropped"], status_id=ids.MISSING_FROM_SOURCE)
    old = collibra.add_asset("dwh>shop>public>orders>moved", ids.COLUMN, collibra.store.assets[table].domain_id)
    collibra.change_asset(old, status_id=ids.MISSING_FROM_SOURCE)
    other_domain = collibra.add_domain("Other", ids.PHYSICAL_DOMAIN_TYPE)
    elsewhere = collibra.add_asset("dwh>shop>public>orders>elsewhere(column)", ids.COLUMN, other_domain)
    soda.add_dataset("gone")
    gone = add_column(
        "id", key=True, of_table=collibra.add_table("dwh>shop>public>gone", status_id=ids.MISSING_FROM_SOURCE)
    )
    for column in (*columns.values(), old, elsewhere, gone):
        collibra.add_tags(column, "critical")
    for name, spelling in spellings.items():
        definition = f"checks for orders:\n  - missing_count({spelling}) = 0"
        soda.add_check(orders, f"{name} is set", column=spelling, definition=definition)
    tool.set("critical_columns.tag", "critical")

    draft(tool)
    uncovered = tool.sync().to_dict()["coverage"]["uncovered"]

    full_name = "dwh>shop>public>orders>{}(column)".format
    assert list(files()) == [DRAFT.name]
    assert list(checks_by_column()) == ["elsewhere", "twin", "unchecked"]
    assert sorted(each["column"] for each in uncovered) == list(map(full_name, checks_by_column()))
    for name in spellings:
        assert list(tool.related(f"{name} is set")) == [full_name(name)]


def test_two_assets_of_one_column_are_one_column(tool, soda, collibra, table, orders, add_column):
    add_column("id", key=True, codes=["a"])
    twin = collibra.add_asset("dwh>shop>public>orders>id", ids.COLUMN, collibra.store.assets[table].domain_id)
    collibra.add_attribute(twin, ids.IS_PRIMARY_KEY, True)
    soda.add_check(orders, "set", column="ID", definition="checks for orders:\n  - missing_count(ID) = 0")

    draft(tool)

    contract = yaml.safe_load(DRAFT.read_bytes())
    assert (len(contract["columns"]), "checks" in contract) == (1, False)
    assert list(checks_by_column()["id"]) == ["invalid", "duplicate"]


def test_a_key_that_lost_a_column_is_left_out(tool, collibra, orders, add_column):
    add_column("order_id", key=True)
    collibra.change_asset(add_column("line_no", key=True), status_id=ids.MISSING_FROM_SOURCE)

    assert "line_no is missing from the source" in draft(tool, code=3).err
    assert "duplicate:" not in DRAFT.read_text(encoding="utf-8")


def test_a_key_column_stays_in_the_key_when_it_gets_a_new_asset(tool, collibra, orders, table, add_column):
    add_column("order_id", key=True)
    collibra.change_asset(add_column("line_no", key=True), status_id=ids.MISSING_FROM_SOURCE)
    collibra.add_asset("dwh>shop>public>orders>line_no", ids.COLUMN, collibra.store.assets[table].domain_id)

    draft(tool)

    assert yaml.safe_load(DRAFT.read_bytes())["checks"][0]["duplicate"]["columns"] == ["line_no", "order_id"]


def test_codes_that_are_obsolete_or_of_another_type_are_comments(tool, collibra, orders, add_column):
    collibra.add_attribute(add_column("flag", codes=["0", "1", "2", "N/A"]), ids.TECHNICAL_DATA_TYPE, "bigint")
    old = next(each for each in collibra.assets_of(ids.CODE_VALUE) if each.display_name == "2")
    collibra.change_asset(old.id, status_id=ids.OBSOLETE)

    draft(tool)

    assert checks_by_column()["flag"]["invalid"]["valid_values"] == [0, 1]
    assert '# Left out: the code "2" is obsolete.' in DRAFT.read_text(encoding="utf-8")
    assert '# Left out: the code "N/A" does not fit bigint.' in DRAFT.read_text(encoding="utf-8")


def test_the_dataset_has_the_name_that_soda_gives_it(tool, soda, collibra, add_column):
    soda.add_dataset("orders", "my.schema", "wh", datasetQualifiedName="wh/my.schema/orders")
    table = collibra.add_table("dwh>my.schema>orders")
    add_column("id", key=True, of_table=table)
    tool.set("table_mapping", [{"dataset": "*orders", "table": table}])

    draft(tool)

    assert [yaml.safe_load(each)["dataset"] for each in files().values()] == ["wh/my.schema/orders"]


@pytest.mark.parametrize(
    ("prefix", "version", "warning"), [("shop.public", "3", "is on Soda v3"), (None, "4", "no database or schema")]
)
def test_a_draft_that_cannot_run_as_it_is_has_a_warning(tool, soda, add_column, prefix, version, warning):
    tool.set("collibra.general.datasource_prefixes", {"warehouse": "dwh"})
    soda.add_dataset("orders", prefix)["datasource"]["version"] = version
    add_column("id", key=True)

    assert warning in draft(tool).err
    assert [warning in each.decode() for each in files().values()] == [True]


@pytest.mark.parametrize(
    ("definition", "attributes"),
    [
        (("Dimension", "single_select", ["completeness"], "check"), {"Dimension": "completeness"}),
        (("dimension", "multi_select", ["COMPLETENESS"], "check"), {"dimension": ["COMPLETENESS"]}),
        (("dimension", "single_select", ["Accuracy"], "check"), None),
        (("dimension", "number", None, "check"), None),
        (("dimension", "text", None, "dataset"), None),
    ],
)
def test_a_dimension_is_spelt_as_in_soda_or_left_out(tool, soda, orders, add_column, definition, attributes):
    soda.define_attribute(*definition)
    add_column("id", nullable=False)

    draft(tool)

    assert checks_by_column()["id"]["missing"].get("attributes") == attributes
    is_refused = attributes is None and definition[-1] == "check"
    assert ("# Left out: the dimension Completeness" in DRAFT.read_text(encoding="utf-8")) == is_refused


def test_no_attribute_is_drafted_if_the_definitions_cannot_be_read(tool, soda, orders, add_column):
    soda.define_attribute("dimension", "text", resource_type="check")
    soda.old_attributes_route = True
    add_column("id", nullable=False)

    assert "check attributes cannot be read" in draft(tool).err
    assert "attributes" not in checks_by_column()["id"]["missing"]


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


@pytest.mark.usefixtures("core_prefix")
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
    assert "would split the dataset's name at a slash" in ran.err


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
    assert list(checks_by_column()["id"]) == ["missing", "duplicate"]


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
