from dataclasses import astuple, replace

import pytest

from integration.collibra.model import Assignment, AssignmentScope, Metamodel, RelationType, RelationUse
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType
from integration.commands.verdict.command import format_verdict
from integration.commands.verdict.rules import decide
from integration.commands.verdict.tenant_setup import TenantSetup

GOVERNS = RelationType(id="governs", name="Rule governs Column", source="rule", target="column")
COMPLIES = RelationType(id="complies", name="Asset complies to Rule", source="asset", target="rule")
FRACTION, SCORE, MEAN = (AttributeType.of({"id": name.lower(), "name": name}) for name in ("Fraction", "Score", "Mean"))
MODEL = Metamodel(
    asset_types={"rule": "Rule", "table": "Table", "view": "View", "column": "Column"},
    parents={"view": "table"},
    attribute_types={each.id: each for each in (FRACTION, SCORE, MEAN)},
    relation_types={each.id: each for each in (GOVERNS, COMPLIES)},
    public_ids={"governs": "DataQualityRuleGovernsColumn", "fraction": "PassingFraction", "score": "DataQualityScore"},
)
RESOLVED = ResolvedConfig(
    account_name="sync",
    domains={"checks"},
    names={"checks": "Checks"},
    check_type="rule",
    table_types=("table",),
    column_types=("column",),
    column_relation=RelationUse(type=GOVERNS.id, own_end="source"),
    table_relation=RelationUse(type=COMPLIES.id, own_end="target"),
    attributes={"check_passing_fraction_attribute": FRACTION, "check_quality_score_attribute": SCORE},
)
ASSIGNED = {"rule": "fraction score governs complies", "table": "complies", "view": "complies", "column": "governs"}


def assignment(ids, defined_on=""):
    return Assignment(characteristics=frozenset(ids.split()), domain_types=frozenset(), asset_type=defined_on)


def verdict(
    resolved=RESOLVED,
    model=MODEL,
    permissions=("POLICY_MANAGER", "TAGS_VIEW"),
    aggregated=(),
    scale="percent",
    scoped=None,
    **changed,
):
    assignments = {name: assignment(ids) for name, ids in ASSIGNED.items()} | changed
    setup = TenantSetup(
        assignments={name: (each,) for name, each in assignments.items()},
        scoped=scoped or {},
        global_permissions=None if permissions is None else frozenset(permissions),
        aggregated_relations=None if aggregated is None else frozenset(aggregated),
    )
    return decide(replace(resolved, uses_percent=scale == "percent"), model, setup)


def steps(found, text):
    return [step for step in found.admin_steps if text in step.text]


def to_assign(found):
    """The existing types to assign, as pairs of the names in the step and the type's id."""
    listed = [(step.text, item) for step in steps(found, "Add these to the assignment") for item in step.items]
    return [(*text.split('"')[1::2], item.split("(")[1][:-1]) for text, item in listed if item.endswith(")")]


def test_a_complete_tenant_needs_no_assignment_but_the_steps_that_cannot_be_verified():
    found = verdict()
    assert [each.shows for each in (found.quality_tab, found.table_page, found.column_page)] == ["yes"] * 3
    assert (found.quality_tab_for_tables.shows, to_assign(found)) == ("no", [])
    for text in ("ASSET_TYPE_CHANGE", "Collibra Console", 'page layout for the asset type "View"'):
        assert [step.is_verified for step in steps(found, text)] == [False]


@pytest.mark.parametrize(
    ("assigned", "shows", "lacking"), [("score", "unknown", ["fraction"]), ("", "no", ["fraction", "score"])]
)
def test_the_tab_needs_both_scores_assigned(assigned, shows, lacking):
    found = verdict(rule=assignment(f"{assigned} governs complies"))
    assert (found.quality_tab.shows, to_assign(found)) == (shows, [("Rule", each) for each in lacking])


def test_what_the_config_lacks_is_not_sent_to_the_admin():
    found = [
        verdict(scale="fraction"),
        verdict(replace(RESOLVED, attributes={})),
        verdict(replace(RESOLVED, column_relation=None)),
        verdict(replace(RESOLVED, check_type="")),
    ]
    assert [each.quality_tab.shows for each in found] == ["partly", "no", "no", "no"]
    assert [to_assign(each) + steps(each, "Create a relation") for each in found] == [[]] * 4


def test_a_view_with_its_own_assignment_is_named():
    found = verdict(view=assignment(""))
    assert astuple(found.table_page) == ("partly", '"Asset complies to Rule" is not assigned to "View".')
    assert to_assign(found) == [("View", "complies")]


def test_an_inherited_assignment_is_changed_once_where_it_is_defined():
    found = verdict(table=assignment("", "table"), view=assignment("", "table"))
    assert (found.table_page.shows, to_assign(found)) == ("no", [("Table", "complies")])


def test_the_summary_must_be_assigned_to_tables_and_views():
    found = verdict(replace(RESOLVED, table_summary={"score_attribute": MEAN}))
    assert to_assign(found) == [("Table", "mean"), ("View", "mean")]


def test_the_scoped_assignment_that_applies_to_the_checks_is_named():
    found = verdict(rule=replace(assignment("score governs complies"), scope=AssignmentScope("Finance")))
    assert to_assign(found) == [("Rule", "Finance", "fraction")]


@pytest.mark.parametrize(
    ("globally", "in_scope", "shows", "lacking"),
    [("", "governs", "no", ("Column", "governs")), ("governs", "", "partly", ("Column", "Finance", "governs"))],
)
def test_a_scope_of_columns_never_makes_the_answer_yes(globally, in_scope, shows, lacking):
    scoped = {"column": (replace(assignment(in_scope), scope=AssignmentScope("Finance")),)}
    found = verdict(column=assignment(globally), scoped=scoped)
    assert (found.column_page.shows, to_assign(found)) == (shows, [lacking])


def test_a_restriction_that_excludes_checks_is_on_the_list():
    found = verdict(column=replace(assignment("governs"), restrictions={"governs": frozenset({"table"})}))
    assert (found.column_page.shows, to_assign(found)) == ("no", [])
    assert len(steps(found, 'Allow "Rule" in the restriction')) == 1


def test_another_relation_needs_a_custom_aggregation():
    resolved = replace(RESOLVED, column_relation=RESOLVED.table_relation)
    found = [verdict(resolved, column=assignment("complies"), aggregated=each) for each in ([], None, ["complies"])]
    assert [each.quality_tab.shows for each in found] == ["no", "unknown", "unknown"]
    assert [[step.is_verified for step in steps(each, "aggregation")] for each in found] == [[True], [False], []]
    assert found[2].quality_tab_for_tables.shows == "unknown"


@pytest.mark.parametrize(
    ("product", "permission"),
    [(None, "POLICY_MANAGER"), ("Data Governance", "POLICY_MANAGER"), ("DATA_HELPDESK", "DATA_HELPDESK")],
)
def test_the_global_permission_is_the_check_types_product_if_that_is_a_known_one(product, permission):
    found = verdict(model=replace(MODEL, products={"rule": product} if product else {}), permissions=["TAGS_VIEW"])
    (step,) = steps(found, "global role")
    assert step.text == f'Give the account "sync" a global role with {permission}.'


def test_the_permission_to_view_tags_is_listed_until_it_is_granted():
    (step,) = steps(verdict(permissions=["POLICY_MANAGER"]), "global role")
    assert (step.text, step.is_verified) == (
        'Give the account "sync" a global role with TAGS_VIEW.',
        True,
    )
    assert steps(verdict(), "global role") == []


def test_what_could_not_be_read_is_unknown_and_its_steps_are_marked():
    found = verdict(permissions=None, rule=None, column=None)
    assert (found.quality_tab.shows, found.column_page.shows) == ("unknown", "unknown")
    assert '"Rule", "Column"' in found.unknowns[0]
    for text in ("POLICY_MANAGER", "TAGS_VIEW", 'assignment of the asset type "Rule"'):
        assert {step.is_verified for step in steps(found, text)} == {False}


def test_a_name_cannot_add_a_line_to_the_list():
    text = format_verdict(verdict(replace(RESOLVED, account_name="a\n  2. b\x1b"), permissions=[]))
    assert '. Give the account "a 2. b " a global role' in text
