"""What stewards set on a table becomes its dataset's attributes in Soda."""

import pytest

from integration.errors import ConfigError
from integration.sandbox import ids
from tests.support import warnings_of

DAY = 86_400_000
# By Soda attribute: its type, the kind in Collibra, and two values as (in Collibra, in Soda).
KINDS = {
    "note": ("text", {"rich": True}, ("<p>Gold &amp; <b>silver</b></p>", "Gold & silver"), ("Tin", "Tin")),
    "code": ("text", {"kind": "Numeric"}, (7, "7"), (0, "0")),
    "tier": ("single_select", {"kind": "SingleValueList", "allowed": ["A", "B"]}, ("A", "a"), ("B", "b")),
    "tags": (
        "multi_select",
        {"kind": "MultiValueList", "allowed": ["A", "B"]},
        (["B", "A"], ["a", "b"]),
        (["B"], ["b"]),
    ),
    "personal": ("checkbox", {"kind": "Boolean"}, (True, True), (False, False)),
    "certified": ("checkbox", {}, ("No", None), (" Yes ", True)),
    "days": ("number", {"kind": "Numeric"}, (2.5, 2.5), (0, 0)),
    "review": ("datetime", {"kind": "Date"}, (DAY, "1970-01-02T00:00:00Z"), (2 * DAY, "1970-01-03T00:00:00Z")),
}
EMPTY = {"note": "", "code": "", "tags": [], "personal": False, "certified": False}
UNMAPPED = {"team": "Sales"}


@pytest.fixture
def orders(estate):
    return estate.pair("orders", attributes=UNMAPPED)


@pytest.fixture
def mapped(tool, soda, collibra, orders):
    """Maps a new attribute type to a new Soda attribute, and gives the table these values. Returns their ids."""

    def add(name, *values, soda_type="text", allowed=None, **traits):
        soda.define_attribute(name, soda_type, allowed)
        type_id = collibra.add_attribute_type(name.title(), assigned_to=[ids.TABLE], **traits.get("kind", {}))
        tool.set(f"dataset_attributes.{type_id}", name)
        return [collibra.add_attribute(orders.table, type_id, value) for value in values]

    return add


def reasons(result):
    return [reject["reason"].partition(" (X-Soda-Trace-Id")[0] for reject in result.to_dict()["rejects"]]


@pytest.mark.parametrize("replaces", [False, True], ids=["merges", "replaces"])
def test_every_type_arrives_changes_and_goes(tool, soda, collibra, estate, orders, mapped, replaces):
    soda.attributes_replace, soda.null_clears = replaces, True
    values = {
        name: mapped(name, first[0], soda_type=kind, allowed=["a", "b"] if "select" in kind else None, kind=traits)[0]
        for name, (kind, traits, first, _) in KINDS.items()
    }
    estate.own(orders.table, "sales")

    def assert_synced(expected):
        assert tool.sync().ok
        assert (orders.dataset["attributes"], estate.updates()) == (UNMAPPED | expected, [200])
        assert estate.owners(orders) == {"sales"}
        tool.assert_in_sync()

    assert_synced({name: first[1] for name, (_, _, first, _) in KINDS.items() if first[1] is not None})
    for name, (*_, second) in KINDS.items():
        collibra.change_attribute(values[name], second[0])
    assert_synced({name: second[1] for name, (*_, second) in KINDS.items()})
    for value in values.values():
        collibra.remove_attribute(value)
    assert_synced(EMPTY)


@pytest.mark.parametrize("null_clears", [False, True], ids=["null refused", "null clears"])
@pytest.mark.parametrize("replaces", [False, True], ids=["merges", "replaces"])
@pytest.mark.parametrize(("kind", "old"), [("number", 5), ("text", "old")])
def test_a_value_is_cleared_or_rejected(tool, soda, estate, orders, mapped, replaces, null_clears, kind, old):
    soda.attributes_replace, soda.null_clears = replaces, null_clears
    soda.refuse(lambda _, body: "" in body.get("attributes", {}).values())
    mapped("gone", soda_type=kind)
    mapped("note", "new")
    orders.dataset["attributes"]["gone"] = old
    estate.own(orders.table, "sales")
    result = tool.sync()
    assert (len(estate.updates()) <= 4, estate.owners(orders)) == (True, {"sales"})
    if replaces or null_clears:
        assert (result.ok, orders.dataset["attributes"]) == (True, UNMAPPED | {"note": "new"})
        tool.assert_in_sync()
    else:
        assert (result.exit_code, orders.dataset["attributes"]) == (3, UNMAPPED | {"note": "new", "gone": old})
        assert [reason[:9] for reason in reasons(result)] == ["gone: 400"]
        assert result.counts["dataset_attributes_updated"] == 1


def test_domain_community_and_status_follow_the_table(tool, soda, collibra, orders):
    for name in ("area", "business_unit", "state"):
        soda.define_attribute(name, "text")
    tool.set("dataset_attributes", {"domain": "area", "Community": "Business Unit", "status": "STATE"})
    tool.sync()
    expected = {"area": "Warehouse Tables", "business_unit": "Data Warehouse", "state": "Candidate"}
    assert orders.dataset["attributes"] == UNMAPPED | expected

    lake = collibra.add_domain("Lake", ids.PHYSICAL_DOMAIN_TYPE, ids.COMPANY_COMMUNITY)
    collibra.change_asset(orders.table, domain_id=lake, status_id=ids.ACCEPTED)
    tool.sync()
    assert orders.dataset["attributes"] == UNMAPPED | {"area": "Lake", "business_unit": "Shop", "state": "Accepted"}
    tool.assert_in_sync()


def test_the_same_value_in_another_form_is_no_difference(tool, estate, orders, mapped):
    mapped("tags", "a", "b", soda_type="multi_select")
    mapped("review", "2025-01-01", soda_type="datetime")
    mapped("days", "5", soda_type="number")
    mapped("tier", "a", " a ", " ", soda_type="single_select", allowed=["a"])
    mapped("note", "b", "a")
    orders.dataset["attributes"].update(
        tags=["b", "a"], review="2025-01-01T01:00:00+01:00", days=5.0, tier="a", note="a, b"
    )
    assert (tool.sync().ok, estate.updates()) == (True, [])


def test_options_that_are_not_text_leave_the_judging_to_soda(tool, soda, orders, mapped):
    mapped("tier", "gold", soda_type="single_select", allowed=[{"value": "a"}, 2])
    (reason,) = reasons(tool.sync())
    assert reason.startswith("tier: 400")


@pytest.mark.parametrize("target", ["collibra_sync", "Rulebook"])
def test_mapping_onto_a_steering_attribute_is_refused(tool, sandbox, orders, target):
    tool.set("dataset_attributes", {"domain": target})
    with pytest.raises(ConfigError, match=r"dataset_attributes\.domain:\s+.*affect the next run"):
        tool.sync()
    assert sandbox.requests == []


@pytest.mark.parametrize(
    ("target", "cause"), [("Collibra Sync", "controls the sync"), ("aera", "It has: collibra_sync")]
)
def test_the_label_of_a_control_attribute_or_an_unknown_name_switches_the_entry_off(
    tool, soda, estate, orders, target, cause
):
    soda.define_attribute("collibra_sync", "text")
    tool.set("dataset_attributes", {"domain": target})
    assert cause in warnings_of(tool.sync())
    assert estate.updates() == []


def test_an_attribute_type_that_collibra_lost_clears_nothing(tool, soda, estate, orders):
    tool.set("dataset_attributes", {"01970000-0000-7000-8000-000000000001": "team"})
    assert "Collibra has no attribute type" in warnings_of(tool.sync())
    assert orders.dataset["attributes"] == UNMAPPED


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("single_select", ["c"], "'c' is not one of: a, b"),
        ("single_select", ["a", "b"], "it takes one value"),
        ("number", ["many"], "'many' is not a number"),
        ("checkbox", ["maybe"], "neither true nor false"),
        ("datetime", ["soon"], "does not fit the type datetime"),
    ],
)
def test_a_value_that_cannot_fit_is_rejected_unsent(tool, estate, orders, mapped, kind, values, cause):
    mapped("bad", *values, soda_type=kind, allowed=["a", "b"] if "select" in kind else None)
    mapped("note", "new")
    estate.own(orders.table, "sales")
    result = tool.sync()
    assert (result.exit_code, [cause in reason for reason in reasons(result)]) == (3, [True])
    assert (orders.dataset["attributes"], estate.owners(orders)) == (UNMAPPED | {"note": "new"}, {"sales"})
    assert estate.updates() == [200]


@pytest.mark.parametrize("refused", [["a"], ["a", "c"], ["a", "b", "c"], ["owners"], ["owners", "b"]], ids="+".join)
def test_what_soda_refuses_is_one_record_and_the_rest_is_written(tool, soda, estate, orders, mapped, refused):
    soda.attributes_replace = True
    for name in "abc":
        mapped(name, "new")
    estate.own(orders.table, "sales")
    soda.refuse(lambda _, body: {*body, *body.get("attributes", ())} & set(refused), message="Not allowed.")
    result = tool.sync()
    assert (result.exit_code, reasons(result)) == (3, [f"{', '.join(refused)}: 400 refused: Not allowed."])
    assert orders.dataset["attributes"] == UNMAPPED | {name: "new" for name in "abc" if name not in refused}
    assert estate.owners(orders) == (set() if "owners" in refused else {"sales"})
    assert (len(estate.updates()) <= 5, result.counts["ownership_sync_failures"]) == (True, "owners" in refused)


def test_ten_refused_datasets_cost_two_requests_each_plus_one_per_attribute(tool, soda, estate):
    for name in ("area", "unit", "state"):
        soda.define_attribute(name, "text")
    tool.set("dataset_attributes", {"domain": "area", "community": "unit", "status": "state"})
    for number in range(10):
        estate.pair(f"table{number}")
    estate.own(ids.PHYSICAL_DOMAIN, "sales")
    soda.refuse(lambda *_: True, message="No.")
    assert reasons(tool.sync()) == ["owners, area, unit, state: 400 refused: No."] * 10
    assert estate.updates() == [400] * 50


def test_the_reason_names_the_refused_value_and_not_the_null(tool, soda, orders, mapped):
    soda.attributes_replace = True
    mapped("gone", soda_type="number")
    mapped("note", "new")
    orders.dataset["attributes"]["gone"] = 5
    soda.refuse(lambda _, body: None in body["attributes"].values(), message="No null.")
    soda.refuse(lambda _, body: "note" in body["attributes"], message="No note.")
    assert reasons(tool.sync()) == ["note: 400 refused: No note."]
    assert orders.dataset["attributes"] == UNMAPPED


@pytest.mark.parametrize(("service", "path"), [("collibra", ids.PHYSICAL_DOMAIN), ("soda", "/attributes")])
def test_a_forbidden_read_clears_nothing_and_blocks_nothing_else(tool, sandbox, estate, orders, service, path):
    tool.set("dataset_attributes", {"community": "team"})
    estate.own(orders.table, "sales")
    sandbox.faults.add("status", service, "GET", path, times=None, status=403)
    result = tool.sync()
    assert [reason.partition(":")[0] for reason in reasons(result)] == ["No dataset attributes are synced"]
    assert (orders.dataset["attributes"], estate.owners(orders), len(tool.assets())) == (UNMAPPED, {"sales"}, 1)


def test_a_dry_run_shows_it_all_and_writes_nothing(tool, sandbox, estate, orders, mapped):
    tool.set("owners.mode", "replace")
    mapped("team", "Finance")
    mapped("note", "new")
    mapped("gone", soda_type="number")
    mapped("days", "many", soda_type="number")
    orders.dataset["attributes"]["gone"] = 5
    estate.own_in_soda(orders, "former")
    estate.own(orders.table, "sales")
    ran = tool.command("--dry-run")
    assert (ran.code, sandbox.writes()) == (3, [])
    for line in (
        "owners changed: 1",
        "Owners added in Soda: sales@shop.example",
        "Owners removed in Soda: former@shop.example",
        "team in Soda: Sales → Finance",
        "note in Soda: (none) → new",
        "gone in Soda: 5 → (none)",
        "days: 'many' is not a number",
    ):
        assert line in ran.out


@pytest.mark.parametrize("options", [{}, {"datasets": "orders"}], ids=["full", "narrowed"])
def test_a_table_summary_arrives_in_the_run_that_writes_it(tool, soda, orders, options):
    soda.define_attribute("score", "number")
    soda.define_attribute("passes", "checkbox")
    tool.set("table_summary", {"score_attribute": ids.QUALITY_SCORE, "result_attribute": ids.RESULT})
    tool.set("dataset_attributes", {ids.QUALITY_SCORE: "score", ids.RESULT: "passes"})
    check = soda.add_check(orders.dataset, "scored")

    # The dataset's other check passes without row counts, so it scores 100.
    for status, failed, score in (("pass", 5, 97.5), ("fail", 20, 90)):
        soda.set_result(check, status, 100, failed)
        preview = tool.sync(dry_run=True, **options).to_dict()
        done = tool.sync(**options).to_dict()

        assert orders.dataset["attributes"] == UNMAPPED | {"score": score, "passes": status == "pass"}
        assert preview["dataset_updates"] == done["dataset_updates"]
        tool.assert_in_sync()
