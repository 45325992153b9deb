from datetime import timedelta

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import cases, sync_and_verify

ANN, BOB, EVE = (f"{name}@shop.example" for name in ("ann", "bob", "eve"))
HR_USERS = "snowflake>HR_PROD>public>users"


@pytest.fixture
def users(soda):
    return {email: soda.add_user(email) for email in (ANN, BOB, EVE)}


@pytest.fixture
def owned_table(collibra, users):
    """Adds a table that Ann owns."""
    ann = collibra.add_user(ANN)

    def add(name, **fields):
        table = collibra.add_table(name, **fields)
        collibra.add_responsibility(table, ann)
        return table

    return add


def checked(soda, name, **fields):
    dataset = soda.add_dataset(name, **fields)
    soda.add_check(dataset, f"Check in {fields.get('datasource', 'warehouse')}")
    return dataset


def test_a_datasets_own_owner_stays(tool, soda, users, owned_table):
    owned_table("dwh>shop>public>orders")
    dataset = checked(soda, "orders")
    soda.set_owners(dataset, [users[BOB]])
    sync_and_verify(tool)
    assert soda.owners(dataset) == {ANN, BOB}


def test_a_new_owner_of_a_community_does_not_get_every_dataset_unasked(tool, soda, collibra, users):
    datasets = [checked(soda, f"table_{number}") for number in range(30)]
    collibra.catalog_tables(soda)
    collibra.add_responsibility(ids.COMPANY_COMMUNITY, collibra.add_user(ANN))
    assert (tool.sync().exit_code, [each for each in datasets if soda.owners(each)]) == (3, [])
    assert tool.sync(allow_owner_changes=30).counts["datasets_with_new_owners"] == 30


@pytest.mark.parametrize("has_dataset_route", [True, False])
def test_what_an_admin_changes_during_the_run_stays(tool, sandbox, soda, users, owned_table, has_dataset_route):
    soda.has_dataset_route = has_dataset_route
    owned_table("dwh>shop>public>orders")
    dataset = checked(soda, "orders", attributes={"team": "Sales", "catalog_status": "Old"})
    soda.set_owners(dataset, [users[BOB]])
    tool.set("dataset_attributes", {"status": "catalog_status"})

    def edit():
        soda.set_owners(dataset, [users[EVE]])
        dataset["attributes"]["team"] = "Finance"

    # The run lists Soda's users after its datasets.
    sandbox.faults.add("call", "soda", path="/users", callback=edit)
    (update,) = tool.sync().to_dict()["dataset_updates"]

    assert soda.owners(dataset) == {ANN, EVE}
    assert dataset["attributes"] == {"team": "Finance", "catalog_status": "Candidate"}
    assert (update["owners"]["old"], update["owners"]["new"]) == ([EVE], [ANN, EVE])


def test_a_retried_update_reads_the_dataset_again(tool, sandbox, soda, users, owned_table):
    owned_table("dwh>shop>public>orders")
    dataset = checked(soda, "orders")
    soda.set_owners(dataset, [users[BOB]])
    sandbox.faults.add("status", "soda", "POST", status=429)
    sandbox.faults.add("call", "soda", "GET", dataset["id"], after=1, callback=lambda: soda.set_owners(dataset, []))
    assert tool.sync().ok
    assert soda.owners(dataset) == {ANN}


def test_a_dataset_that_cannot_be_read_again_is_not_written(tool, sandbox, soda, owned_table):
    owned_table("dwh>shop>public>orders")
    dataset = checked(soda, "orders")
    sandbox.faults.add("status", "soda", "GET", dataset["id"], status=500, times=None)
    assert (tool.sync().exit_code, soda.owners(dataset)) == (3, set())


@pytest.mark.parametrize(
    ("prefix", "table", "is_linked"),
    [
        ("public", HR_USERS, False),
        (None, HR_USERS, False),
        ("HR_PROD.public", HR_USERS, True),
        ("HR_PROD.public", f"aws>{HR_USERS}", True),
        ("shop", "mysql>shop>users", True),
        (None, "mysql>shop>users", False),
    ],
)
def test_half_a_name_links_nothing(tool, soda, owned_table, prefix, table, is_linked):
    owned_table(table)
    dataset = checked(soda, "users", prefix=prefix)
    report = sync_and_verify(tool).to_dict()
    assert tool.related("Check in warehouse") == ([table] if is_linked else [])
    assert soda.owners(dataset) == ({ANN} if is_linked else set())
    assert [each["candidates"][0]["table"] for each in report["suggestions"]] == ([] if is_linked else [table])


def test_a_link_that_a_prefix_made_stays_without_it(tool, soda, owned_table):
    owned_table(HR_USERS)
    dataset = checked(soda, "users", prefix="public")
    tool.set("collibra.general.datasource_prefixes", {"warehouse": "snowflake>HR_PROD"})
    sync_and_verify(tool)
    assert soda.owners(dataset) == {ANN}

    soda.set_owners(dataset, [])
    tool.set("collibra.general.datasource_prefixes", {})
    tool.assert_in_sync()
    assert tool.related("Check in warehouse") == [HR_USERS]


@pytest.mark.parametrize("mapping", [[], [{"dataset": "*", "table": "dwh>shop>public>orders"}]])
def test_a_dropped_table_gives_no_owners(tool, soda, owned_table, mapping):
    owned_table("dwh>shop>public>orders", status_id=ids.MISSING_FROM_SOURCE)
    dataset = checked(soda, "orders")
    tool.set("table_mapping", mapping)
    assert cases(sync_and_verify(tool), "Missing from source") == ["dwh>shop>public>orders"]
    assert soda.owners(dataset) == set()


@pytest.mark.parametrize("options", [{}, {"datasources": "dev"}, {"datasets": "orders"}, {"since": "1h"}])
@pytest.mark.parametrize("production_has_checks", [True, False])
def test_a_table_of_several_data_sources_gives_nothing_until_one_is_confirmed(
    tool, soda, fake_time, owned_table, options, production_has_checks
):
    owned_table("dwh>shop>public>orders")
    soda.define_attribute("catalog_status", "text")
    tool.set("dataset_attributes", {"status": "catalog_status"})
    soda.scan_time = fake_time.now() - timedelta(days=1)
    production = checked(soda, "orders") if production_has_checks else soda.add_dataset("orders")
    soda.scan_time = fake_time.now()
    development = checked(soda, "orders", datasource="dev", attributes={"collibra_sync": True})
    tool.set("soda.general.filter_datasets_to_sync_to_collibra", not production_has_checks)

    assert tool.sync(**options).to_dict()["dataset_updates"] == []

    tool.set("collibra.general.datasource_prefixes", {"warehouse": "dwh"})
    sync_and_verify(tool)
    assert (soda.owners(production), soda.owners(development)) == ({ANN} if production_has_checks else set(), set())
