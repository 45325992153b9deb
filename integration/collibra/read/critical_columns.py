"""Finds the assets that `critical_columns` marks as critical, without listing the catalog's columns."""

from collections.abc import Collection, Iterator

from integration.collibra.client import CollibraClient
from integration.collibra.model import RelationEnd
from integration.collibra.read.contents import read_relations, stored_relation
from integration.collibra.resolve.critical_criteria import CriticalCriteria
from integration.collibra.rows import AssetRow, NamedAttributeRow, RelationRow


def read_marked_assets(
    client: CollibraClient, criteria: CriticalCriteria, column_types: Collection[str]
) -> dict[str, dict[str, str]]:
    """By each criterion's key: the full names by id of the assets that meet it. These may include tables."""
    marked = {}
    if criteria.relation_type:
        marked["relation_type"] = dict(_by_relation(client, criteria))
    if criteria.attribute:
        # Collibra has no filter by value.
        pages = client.pages("/attributes", {"typeIds": [criteria.attribute.id]}, NamedAttributeRow)
        assets = (row.asset for page in pages for row in page if criteria.has_value(row.value))
        marked["attribute_type"] = {asset.id: asset.name for asset in assets}
    if criteria.tag:
        tagged = client.pages("/assets", {"typeIds": list(column_types), "tagNames": [criteria.tag]}, AssetRow)
        marked["tag"] = {row.id: row.name for page in tagged for row in page}
    return marked


def _by_relation(client: CollibraClient, criteria: CriticalCriteria) -> Iterator[tuple[str, str]]:
    other_end: RelationEnd = "source" if criteria.column_end == "target" else "target"
    if criteria.asset_type:
        pages = client.pages("/assets", {"typeIds": [criteria.asset_type]}, AssetRow)
        relations = read_relations(
            client, {row.id for page in pages for row in page}, criteria.relation_type, other_end
        )
    else:
        rows = client.pages("/relations", {"relationTypeId": criteria.relation_type}, RelationRow)
        relations = [stored_relation(row, other_end) for page in rows for row in page]
    return ((relation.other, relation.other_name) for relation in relations)
