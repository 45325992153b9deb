import json
from functools import partial

import pytest

from integration.collibra.model import StoredRelation, StoredValue
from integration.collibra.packed_contents import PackedContents
from integration.collibra.row_filters import matching_rows
from integration.collibra.rows import (
    AssetRow,
    AttributeRow,
    NamedAttributeRow,
    Reference,
    RelationRow,
    decode_page,
)
from integration.http.decoding import decode_json

ROW = {
    "id": "row",
    "name": "orders",
    "value": ["a", 1.5],
    "createdBy": "user",
    "lastModifiedOn": 7,
    **{field: {"id": field, "name": "é", "other": 1} for field in ("type", "asset", "source", "target", "domain")},
}


def decode(row, row_type):
    body = json.dumps({"results": [row]}).encode()
    return decode_json(body, replace_invalid_text=True, decoder=partial(decode_page, row_type))


@pytest.mark.parametrize("row_type", [AssetRow, AttributeRow, NamedAttributeRow, RelationRow])
def test_the_quick_and_the_lenient_way_give_the_same_row(row_type):
    assert decode(ROW, row_type).results == [row_type.of(ROW)]


def test_a_page_with_nulls_or_invalid_text_is_read_leniently():
    page = decode({"id": "row", "type": None, "asset": {"id": "a", "name": None}, "value": "\ud800"}, AttributeRow)

    assert AttributeRow.of(page["results"][0]) == AttributeRow(id="row", asset=Reference(id="a"), value="\ufffd")


def test_a_struct_that_contradicts_a_filter_is_dropped():
    rows = [AttributeRow(id=asset, asset=Reference(id=asset)) for asset in ("a", "b", "")]

    assert [row.id for row in matching_rows("/attributes", {"assetId": "A"}, rows, {})] == ["a", ""]


def test_packed_rows_come_back_unchanged():
    contents = PackedContents()
    values = [
        StoredValue("v", "a", "type", each, "user", 7, "user")
        for each in ("two\r\nlines\u2028é", 0.1, 10**30, True, ["x"])
    ]
    relation = StoredRelation("r", "a", "other type", "source", "b", "B", "user")
    fields = {"asset": Reference(id="a"), "type": Reference(id="type"), "created_by": "user", "last_modified_on": 7}
    contents.add_values([AttributeRow(id="v", value=value.value, **fields) for value in values])
    contents.add_relations([relation])

    assert (contents.values("a"), contents.relations("a"), contents.values("b")) == (values, [relation], [])
