"""The built-in types that lead from a table to what uses it. A tenant may lack any of them, so they are optional."""

from integration.sandbox import ids
from integration.sandbox.collibra.metamodel import Metamodel
from integration.sandbox.collibra.rows import AssetType, RelationType


def add(metamodel: Metamodel) -> None:
    """The ids of the relation types are made up, and so are the co-roles."""
    for asset_type in (
        AssetType(ids.BI_REPORT, "BI Report", ids.BUSINESS_ASSET, public_id="BIReport"),
        AssetType(ids.DATA_SET, "Data Set", ids.DATA_ASSET, public_id="DataSet"),
        AssetType(ids.DATA_PRODUCT, "Data Product", ids.BUSINESS_ASSET, public_id="DataProduct"),
        AssetType(ids.OUTPUT_PORT, "Data Product Output Port", ids.DATA_ASSET, public_id="DataProductOutputPort"),
    ):
        metamodel.asset_types.add(asset_type)
    for type_id, role, source, target, public_id in (
        (ids.SOURCE_FOR_REPORT, "is source for", ids.DATA_ASSET, ids.BI_REPORT, "DataAssetIsSourceForBIReport"),
        (ids.SOURCE_FOR_VIEW, "is source for", ids.TABLE, ids.VIEW, "TableIsSourceForDatabaseView"),
        (ids.DATA_SET_CONTAINS, "contains", ids.DATA_SET, ids.DATA_ELEMENT, "DataSetContainsDataElement"),
        (ids.PORT_IMPLEMENTED_BY, "implemented by", ids.OUTPUT_PORT, ids.ASSET, "OutputPortImplementedByAsset"),
        (ids.HAS_OUTPUT_PORT, "has", ids.DATA_PRODUCT, ids.OUTPUT_PORT, "DataProductHasOutputPort"),
    ):
        metamodel.relation_types.add(RelationType(type_id, role, role, source, target, public_id=public_id))
