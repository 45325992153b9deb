from dataclasses import replace
from datetime import timedelta

import pytest

from integration.attributes.checks import LINK, RESULT, STATUS
from integration.history.records import Transition
from integration.model import RowMetrics
from integration.sync.plan.transitions import Observer, only_written, transition_lines, transitions_of
from tests.unit.sync.catalog import NOW, RESOLVED, SYNC, Catalog, check

OTHER = check("other")


def without(key):
    return replace(RESOLVED, attributes={name: each for name, each in RESOLVED.attributes.items() if name != key})


def transitions(catalog, checks, is_first_load=False, applied=lambda changes: changes, **fields):
    """As a run without a history finds them."""
    planned = catalog.planned(checks, **fields)
    observed = Observer(planned.plan, planned.catalog, planned.inputs.scope, is_first_load, has_owners=True)
    written = only_written(observed, applied(planned.plan.changes), planned.catalog)
    return transitions_of(written, planned.catalog.staleness.now)


def kinds(*arguments, **fields):
    return [(each.kind, each.status) for each in transitions(*arguments, **fields)]


@pytest.mark.parametrize(
    ("old", "new", "with_status", "without_status"),
    [
        *((old, new, "failing", "failing") for old in (None, "notEvaluated", "pass") for new in ("fail", "warn")),
        ("warn", "fail", "failing", None),
        *((old, "pass", "recovered", "recovered") for old in ("fail", "warn")),
        *((old, "notEvaluated", "lost", "lost") for old in ("pass", "warn", "fail")),
        *((old, "pass", None, None) for old in (None, "notEvaluated", "pass")),
        *(("fail", new, None, None) for new in ("fail", "warn", "excluded")),
        ("warn", "warn", None, None),
        (None, "notEvaluated", None, None),
    ],
)
def test_each_change_of_result_is_reported_once(old, new, with_status, without_status):
    for resolved, kind in ((RESOLVED, with_status), (without(STATUS), without_status)):
        catalog, checks = Catalog(), [OTHER, check("a", status=new)]
        catalog.sync([OTHER, *([check("a", status=old)] if old else [])], resolved=resolved)

        assert kinds(catalog, checks, resolved=resolved) == ([(kind, new)] if kind else [])
        catalog.sync(checks, resolved=resolved)
        assert kinds(catalog, checks, resolved=resolved) == []


def test_a_transition_names_its_table_rows_and_link():
    failing = check("a", status="fail", column="id", rows=RowMetrics.of(2000, 5))

    (found,) = transitions(Catalog(), [failing])

    assert str(found) == "failing: shop>orders: a [column id] (fail, failed rows: 5 of 2,000)"
    assert (found.asset_id, found.dataset, found.soda_url) == (failing.key, "shop.orders", failing.url)


def test_a_first_load_has_none():
    assert kinds(Catalog(), [check("a", status="fail")], is_first_load=True) == []


def test_a_result_that_was_not_written_is_none():
    catalog = Catalog()
    catalog.sync([check("a")])

    def all_but_the_result(changes):
        types = (RESOLVED.attributes[RESULT], RESOLVED.attributes[STATUS])
        return [replace(each, values=tuple(one for one in each.values if one.type not in types)) for each in changes]

    assert kinds(catalog, [check("a", status="fail")], applied=all_but_the_result) == []


def test_a_stale_result_is_lost_when_it_is_cleared():
    catalog = Catalog(results={"stale_after_days": 7})
    catalog.sync([check("a")])

    assert kinds(catalog, [check("a")], now=NOW + timedelta(days=9)) == [("lost", "stale")]


@pytest.mark.parametrize("mode", ["retire", "delete"])
@pytest.mark.parametrize(("status", "expected"), [("fail", [("removed", "removed")]), ("pass", [])])
def test_a_removed_check_is_one_only_if_it_was_failing(mode, status, expected):
    catalog = Catalog(removal={"on_removed": mode})
    catalog.sync([OTHER, check("a", status=status)])

    assert [each.action for each in catalog.plan([OTHER]).changes] == [mode]
    assert kinds(catalog, [OTHER]) == expected


@pytest.mark.parametrize(("stored", "expected"), [(True, [("failing", "fail")]), (False, [])])
def test_an_adopted_asset_is_compared_like_any_other(stored, expected):
    catalog, failing = Catalog(), check("a", status="fail")
    catalog.add_asset("script")
    catalog.add_value("script", RESOLVED.attributes[LINK].id, failing.url, SYNC)
    catalog.add_value("script", RESOLVED.attributes[RESULT].id, stored, SYNC)

    assert catalog.plan([failing]).checks[0].adopted
    assert kinds(catalog, [failing]) == expected


def test_enabling_the_result_attribute_reports_only_new_checks():
    catalog = Catalog()
    checks = [check("a", status="fail", rows=RowMetrics.of(10, 5)), check("b", status="fail")]
    catalog.sync(checks, resolved=without(RESULT))

    assert [each.check for each in transitions(catalog, [*checks, check("c", status="fail")])] == ["c"]


def test_a_long_list_is_cut():
    many = [Transition(kind="lost", key="", asset_id="", dataset="", check="a\nb", status="stale")] * 53

    assert list(transition_lines(many)) == [*["lost: a b (stale)"] * 50, "and 3 more, which --report-json lists"]
