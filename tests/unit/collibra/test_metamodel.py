import pytest

from integration.builtin_ids import TABLE
from integration.collibra.model import Assignment, AssignmentScope, Metamodel, applying_assignment
from integration.collibra.read.assignments import parse_assignments


def listing(type_id):
    return {"assignedCharacteristicTypeReferences": [{"assignedResourceReference": {"id": type_id}}]}


def test_an_assignment_includes_its_own_and_inherited_traits():
    row = {
        **listing("direct"),
        "traitAssignmentInheritances": [listing("trait")],
        "assignmentInheritances": [{"traitAssignmentInheritances": [listing("inherited trait")]}],
    }
    assert parse_assignments([row])[0].characteristics == {"direct", "trait", "inherited trait"}


@pytest.mark.parametrize(
    ("domain", "communities", "expected"),
    [
        ("sales", "europe", "by domain"),
        ("hr", "europe", "by community"),
        ("hr", "", "global"),
        ("hr", "europe asia", None),
    ],
)
def test_exactly_one_assignment_applies(domain, communities, expected):
    scopes = {
        "global": None,
        "by community": AssignmentScope("", communities=frozenset({"europe"})),
        "by another community": AssignmentScope("", communities=frozenset({"asia"})),
        "by domain": AssignmentScope("", domains=frozenset({"sales"})),
    }
    assignments = {name: Assignment(frozenset(), frozenset(), scope=scope) for name, scope in scopes.items()}
    assert applying_assignment(assignments.values(), domain, frozenset(communities.split())) == assignments.get(
        expected
    )


def references(*restrictions):
    entries = [
        {"assignedResourceReference": {"id": "governs"}, "relationTypeRestriction": each and {"id": each}}
        for each in restrictions
    ]
    return {"assignedCharacteristicTypeReferences": entries}


def deprecated_list(restriction):
    entry = {"assignedResourceId": "governs", "restriction": restriction and {"id": restriction}}
    return {"characteristicTypes": [entry]}


@pytest.mark.parametrize("in_trait", [False, True])
@pytest.mark.parametrize(
    "lists",
    [
        references("table"),
        deprecated_list("table"),
        references("table") | deprecated_list("table"),
        references("table") | deprecated_list(None),
        references() | deprecated_list("table"),
    ],
)
def test_a_restriction_is_read_from_the_references_or_else_from_the_deprecated_list(lists, in_trait):
    [assignment] = parse_assignments([{"traitAssignmentInheritances": [lists]} if in_trait else lists])
    assert (assignment.characteristics, assignment.restrictions) == ({"governs"}, {"governs": {"table"}})


@pytest.mark.parametrize(
    ("restrictions", "allowed"), [(["table"], ["table", "view"]), (["view", None], ["table", "view", "column"])]
)
def test_a_restriction_narrows_the_other_end_unless_another_entry_has_none(restrictions, allowed):
    [assignment] = parse_assignments([references(*restrictions)])
    model = Metamodel(parents={"view": "table"})
    assert [each for each in ("table", "view", "column") if model.assigns(assignment, "governs", each)] == allowed


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ({"named": "Table", TABLE.id: "Tabelle", "public": "Tableau"}, "public"),
        ({"named": "Table", TABLE.id: "Tabelle"}, TABLE.id),
        ({"named": "TABLE"}, "named"),
        ({"named": "Table", "same name": "table"}, ""),
    ],
)
def test_a_type_is_found_by_public_id_then_id_then_unique_name(names, expected):
    assert Metamodel(asset_types=names, public_ids={"public": "Table"}).find_asset_type(TABLE) == expected
