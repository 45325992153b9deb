from dataclasses import astuple, replace

import pytest

from integration.collibra.model import Assignment, Metamodel, RelationType, RelationUse
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType
from integration.commands.verdict.rules import decide
from integration.commands.verdict.tenant_setup import TenantSetup
from integration.commands.verdict.text import format_verdict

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


def verdict(resolved=RESOLVED, model=MODEL, permissions=("POLICY_MANAGER",), aggregated=(), scale="percent", **changed):
    setup = TenantSetup(
        assignments={name: assignment(ids) for name, ids in ASSIGNED.items()} | changed,
        global_permissions=None if permissions is None else frozenset(permissions),
        aggregated_relations=frozenset(aggregated),
    )
    return decide(resolved, model, setup, score_scale=scale)


def test_a_complete_tenant_needs_nothing_from_the_admin():
    found = verdict()
    assert [each.shows for each in (found.quality_tab, found.table_page, found.column_page)] == ["yes"] * 3
    assert found.quality_tab_for_tables.shows == "no"
    assert found.admin_steps == []
    assert "admin" not in format_verdict(found)


@pytest.mark.parametrize(
    ("assigned", "shows", "steps"), [("score governs complies", "unknown", 1), ("governs complies", "no", 2)]
)
def test_the_tab_needs_both_scores_assigned(assigned, shows, steps):
    found = verdict(rule=assignment(assigned))
    assert (found.quality_tab.shows, len(found.admin_steps)) == (shows, steps)
    assert (
        found.admin_steps[0]
        == 'Add the attribute type "Fraction" (fraction) to the assignment of the asset type "Rule".'
    )


def test_what_the_config_lacks_is_not_sent_to_the_admin():
    found = [
        verdict(scale="fraction"),
        verdict(replace(RESOLVED, attributes={})),
        verdict(replace(RESOLVED, column_relation=None)),
        verdict(replace(RESOLVED, check_type="")),
    ]
    assert [each.quality_tab.shows for each in found] == ["partly", "no", "no", "no"]
    assert [each.admin_steps for each in found] == [[]] * 4


def test_a_view_with_its_own_assignment_is_named():
    found = verdict(view=assignment(""))
    assert astuple(found.table_page) == ("partly", '"Asset complies to Rule" is not assigned to "View".')
    assert [step.endswith('asset type "View".') for step in found.admin_steps] == [True]


def test_an_inherited_assignment_is_changed_once_where_it_is_defined():
    found = verdict(table=assignment("", "table"), view=assignment("", "table"))
    assert found.table_page.shows == "no"
    assert [step.endswith('asset type "Table".') for step in found.admin_steps] == [True]


def test_the_summary_must_be_assigned_to_tables_and_views():
    found = verdict(replace(RESOLVED, table_summary={"score_attribute": MEAN}))
    assert [step.split('"')[1::2] for step in found.admin_steps] == [["Mean", "Table"], ["Mean", "View"]]


def test_another_relation_needs_a_custom_aggregation():
    resolved = replace(RESOLVED, column_relation=RESOLVED.table_relation)
    without = verdict(resolved, column=assignment("complies"))
    assert without.quality_tab.shows == "no"
    assert [step.startswith("Create a quality score aggregation") for step in without.admin_steps] == [True]
    listed = verdict(resolved, column=assignment("complies"), aggregated=["complies"])
    assert (listed.quality_tab.shows, listed.quality_tab_for_tables.shows) == ("unknown", "unknown")
    assert listed.admin_steps == []


@pytest.mark.parametrize(("products", "permission"), [({}, "POLICY_MANAGER"), ({"rule": "GLOSSARY"}, "GLOSSARY")])
def test_the_global_permission_is_that_of_the_check_types_product(products, permission):
    found = verdict(model=replace(MODEL, products=products), permissions=["CATALOG"])
    assert found.admin_steps == [f'Give the account "sync" a global role with the permission {permission}.']


def test_what_could_not_be_read_is_unknown_and_not_a_step():
    found = verdict(permissions=None, rule=None, column=None)
    assert (found.quality_tab.shows, found.column_page.shows, found.admin_steps) == ("unknown", "unknown", [])
    assert '"Rule", "Column"' in found.unknowns[0]
    assert "global permission" in found.unknowns[1]


def test_a_name_cannot_add_a_line_to_the_list():
    text = format_verdict(verdict(replace(RESOLVED, account_name="a\n  2. b\x1b"), permissions=[]))
    assert text.splitlines()[-1].startswith('  1. Give the account "a 2. b "')
