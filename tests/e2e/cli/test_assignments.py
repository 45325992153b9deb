"""Which assignment a sync goes by, and what it knows to be unassigned."""

from contextlib import closing

import pytest

from integration.collibra.client import CollibraClient
from integration.config import load_config
from integration.sandbox import ids
from integration.sync.resolve import resolve
from integration.util.concurrency import CancelToken
from tests.support import warnings_of

pytestmark = pytest.mark.usefixtures("shop_sandbox")
MAPPING = "collibra.domains.soda_collibra_domain_mapping"


def unassigned(tool):
    config = load_config(tool.config_file())
    with closing(CollibraClient(config, CancelToken())) as client:
        return resolve(client, config).unassigned


@pytest.mark.parametrize(
    ("scope", "assigned"),
    [
        ({"domains": [ids.PHYSICAL_DOMAIN]}, False),
        ({"communities": [ids.COMPANY_COMMUNITY]}, False),
        ({"domains": [ids.DEFAULT_DOMAIN, ids.SALES_DOMAIN]}, True),
        ({"communities": [ids.GOVERNANCE_COMMUNITY]}, True),
    ],
)
def test_a_scoped_assignment_counts_only_where_it_applies(tool, collibra, scope, assigned):
    collibra.unassign(ids.METRIC, ids.URL)
    collibra.add_scoped_assignment(ids.METRIC, add=[ids.URL], **scope)
    assert unassigned(tool) == (set() if assigned else {(ids.METRIC, ids.URL)})
    assert ("the list that --test-collibra prints" not in warnings_of(tool.sync(dry_run=True))) == assigned


def test_a_type_that_one_domain_lacks_is_named_with_it_and_still_sent(tool, collibra):
    tool.set(MAPPING, {"Sales": ids.SALES_DOMAIN})
    collibra.add_scoped_assignment(ids.METRIC, domains=[ids.SALES_DOMAIN], remove=[ids.URL])
    assert '"Data Quality Metric" in "Sales", so' in warnings_of(tool.sync(dry_run=True))
    assert unassigned(tool) == set()


@pytest.mark.parametrize("old_server", [False, True])
@pytest.mark.parametrize(("other_end", "usable"), [(ids.VIEW, True), (ids.DIMENSION, False)])
def test_a_relation_is_unassigned_if_its_restriction_excludes_every_linked_type(
    tool, collibra, other_end, usable, old_server
):
    collibra.old_server = old_server
    collibra.restrict(ids.METRIC, ids.COMPLIES_TO, other_end)
    assert unassigned(tool) == (set() if usable else {(ids.METRIC, ids.COMPLIES_TO)})


def test_the_summary_costs_one_request_for_each_table_type(tool, sandbox):
    """The other two requests are for the check type and the dimension type."""
    tool.set("collibra.asset_types.table_asset_type", ids.TABLE)
    tool.set("table_summary.total_checks_attribute", ids.LOADED_ROWS)
    assert unassigned(tool) == {(ids.TABLE, ids.LOADED_ROWS)}
    assert sum("/assignments/" in each.path or "/breadcrumb" in each.path for each in sandbox.requests) == 3


@pytest.mark.parametrize("status", [403, 404, 500])
@pytest.mark.parametrize("path", ["/assignments/", f"/domains/{ids.DEFAULT_DOMAIN}/breadcrumb"])
def test_a_failed_read_leaves_the_assignment_unknown(tool, sandbox, collibra, path, status):
    collibra.unassign(ids.METRIC, ids.URL)
    collibra.add_scoped_assignment(ids.METRIC, communities=[ids.COMPANY_COMMUNITY])
    sandbox.faults.add("status", path=path, status=status, times=99)
    assert unassigned(tool) == set()
    assert tool.sync().ok
