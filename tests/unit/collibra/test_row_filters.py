import pytest

from integration.collibra.row_filters import matching_rows

PARENTS = {"asset": "", "table": "asset", "view": "table", "column": "asset"}
EITHER = {"sourceId": "a", "targetId": "a", "sourceTargetLogicalOperator": "OR"}


@pytest.mark.parametrize(
    ("route", "query", "references", "is_kept"),
    [
        ("/assets", {"typeIds": ["table"]}, {"type": "view"}, True),
        ("/assets", {"typeIds": ["table"]}, {"type": "unlisted"}, True),
        ("/assets", {"typeIds": ["table"]}, {"type": "column"}, False),
        ("/assets", {"typeIds": ["table"], "typeInheritance": "false"}, {"type": "view"}, False),
        ("/assets", {"domainId": "A"}, {"domain": "a"}, True),
        ("/assets", {"domainId": "a"}, {"domain": "b"}, False),
        ("/assets", {"domainId": "a"}, {}, True),
        ("/comments", {"baseResourceId": "a"}, {"baseResource": "b"}, False),
        ("/relations", EITHER, {"source": "b", "target": "a"}, True),
        ("/relations", EITHER, {"source": "b", "target": "c"}, False),
        ("/responsibilities", {"resourceIds": ["a"]}, {"baseResource": "domain"}, True),
        ("/responsibilities", {"resourceIds": ["a"], "includeInherited": "false"}, {"baseResource": "b"}, False),
        ("/users", {"userId": ["other"]}, {}, False),
    ],
)
def test_a_row_is_dropped_only_if_it_contradicts_a_filter(route, query, references, is_kept):
    row = {"id": "row", **{field: {"id": value} for field, value in references.items()}}
    assert bool(matching_rows(route, query, [row], PARENTS)) is is_kept
