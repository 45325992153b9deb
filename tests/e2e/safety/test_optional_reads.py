"""A read that only saves requests or adds advice does not fail a run."""

import pytest

from integration.collibra.read import sweep
from integration.errors import Cancelled
from integration.sandbox import ids
from integration.util.optional_reads import read_optional
from tests.e2e.safety.scene import add_checks, change_everything, fault_free, holdings, names
from tests.support import warnings_of


@pytest.fixture(params=[403, 500])
def fail(request, sandbox):
    """Fails the GET requests to Collibra that a function of their path and query chooses."""
    faults = []

    def add(is_chosen):
        fault = sandbox.faults.add("status", times=None, status=request.param)
        fault.matches = lambda service, call: (
            service == "collibra"
            and call.method == "GET"
            and is_chosen(call.path.removeprefix("/rest/2.0"), call.query)
        )
        faults.append(fault)

    yield add
    assert all(fault.struck for fault in faults)


@pytest.fixture
def sweeps(monkeypatch):
    monkeypatch.setattr(sweep, "_ALWAYS_TARGETED", 0)


def is_count(path, query):
    return "countLimit" in query


def is_sweep(path, query):
    targeted = {"assetId", "sourceId", "targetId", "baseResourceId", "resourceIds", "userId", "groupId", "name"}
    if is_count(path, query) or targeted & query.keys():
        return False
    is_catalog = path == "/assets" and ids.METRIC not in query["typeIds"] and "domainId" not in query
    return is_catalog or path in ("/attributes", "/relations", "/comments", "/responsibilities", "/users")


@pytest.mark.usefixtures("sweeps")
@pytest.mark.parametrize(
    "is_chosen", [is_count, is_sweep, lambda path, _: path == "/tags"], ids=["count", "sweep", "tags"]
)
def test_look_ups_replace_a_count_or_a_sweep(tool, sandbox, fail, is_chosen):
    change_everything(tool)
    fail(is_chosen)

    result = tool.sync()

    assert result.exit_code == 0, str(result)
    assert holdings(sandbox) == fault_free()


def test_a_sweep_that_fails_midway_gives_no_row_twice(tool, sandbox, fail):
    add_checks(sandbox, 25)
    assert tool.sync().ok
    tool.set("tuning.default_page_size", 10)
    fail(lambda path, query: is_sweep(path, query) and any(query.get("cursor", ())))

    tool.assert_in_sync()


def test_tags_are_still_found_without_the_list_of_all_tags(tool, sandbox, fail):
    removed, *_ = add_checks(sandbox, 3)
    assert tool.sync().ok
    sandbox.collibra.add_tags(tool.asset("orders 000").id, "audited")
    sandbox.soda.remove_check(removed)
    fail(lambda path, _: path == "/tags")

    assert "tag audited" in tool.command("--dry-run").out


def test_a_failed_search_fails_a_narrowed_run_before_it_writes(tool, sandbox, fail):
    renamed, _ = add_checks(sandbox, 2)
    assert tool.sync().ok
    renamed["name"] = "renamed"
    fail(lambda path, query: path == "/assets" and ids.METRIC in query["typeIds"] and "name" in query)

    result = tool.sync(datasets="orders")

    assert (result.exit_code, sandbox.writes()) == (1, [])
    assert "GET /rest/2.0/assets answered" in result.error


def test_a_run_goes_without_suggested_tables(tool, soda, fail):
    soda.add_check(soda.add_dataset("orders"), "unlinked")
    fail(lambda path, query: path == "/assets" and query.get("limit") == ["200"])

    assert (tool.sync().exit_code, names(tool)) == (0, ["unlinked"])


@pytest.mark.parametrize(
    ("route", "warning"),
    [("/attributes", "critical columns is not measured"), ("/responsibilities", "critical columns are not shown")],
)
def test_a_run_goes_without_coverage_or_its_owners(tool, sandbox, collibra, fail, route, warning):
    add_checks(sandbox, 1)
    column = collibra.add_column(collibra.add_table("dwh>shop>public>invoices"), "total")
    collibra.add_tags(column, "critical")
    other = collibra.add_asset("a steward's metric", ids.METRIC, collibra.add_domain("Stewards"))
    collibra.add_relation(ids.COMPLIES_TO, column, other)
    tool.set("critical_columns.tag", "critical")
    tool.set("collibra.responsibilities.owner_role_id", "")
    # The steward's link is read for the sync itself, and the other values only for the coverage.
    fail(lambda path, query: path == route and query.get("typeIds") != [ids.URL])

    result = tool.sync()

    assert (result.exit_code, "orders 000" in names(tool)) == (0, True)
    assert warning in warnings_of(result)


def test_refused_credentials_on_an_optional_read_stop_the_run(tool, sandbox):
    change_everything(tool)
    sandbox.faults.add("status", "collibra", "GET", "2.0/tags", status=401, times=None)

    assert "refused the credentials" in tool.sync().error
    assert sandbox.writes() == []


def test_cancellation_passes_through_an_optional_read():
    def read():
        raise Cancelled("Interrupted.")

    with pytest.raises(Cancelled):
        read_optional(read, None)


@pytest.mark.parametrize(("route", "status"), [("/datasets", 400), ("/checks", 403), ("/checks", 500)])
def test_sodas_full_listing_replaces_a_filtered_one(tool, sandbox, route, status):
    """The search for datasets is the first call to Soda, so a 403, 404 or 500 there still ends the run."""
    add_checks(sandbox, 2)
    sandbox.soda.add_check(sandbox.soda.add_dataset("invoices"), "not chosen")
    fault = sandbox.faults.add("status", times=None, status=status)
    fault.matches = lambda service, call: (
        service == "soda" and call.path.endswith(route) and bool(call.query.keys() - {"page", "size"})
    )

    assert (tool.sync(datasets="orders").exit_code, names(tool)) == (0, ["orders 000", "orders 001"])
    assert fault.struck
