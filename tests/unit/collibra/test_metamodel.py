import pytest

from integration.collibra.model import Metamodel
from integration.collibra.read.metamodel import parse_assignment
from integration.config.builtin_ids import TABLE


def listing(type_id):
    return {"assignedCharacteristicTypeReferences": [{"assignedResourceReference": {"id": type_id}}]}


def test_an_assignment_includes_its_own_and_inherited_traits():
    row = {
        **listing("direct"),
        "traitAssignmentInheritances": [listing("trait")],
        "assignmentInheritances": [{"traitAssignmentInheritances": [listing("inherited trait")]}],
    }
    assert parse_assignment([row]).characteristics == {"direct", "trait", "inherited trait"}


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
