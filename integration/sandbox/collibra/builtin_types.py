"""The built-in types and assignments that concern data quality, as one real tenant has them."""

from integration.sandbox import ids
from integration.sandbox.collibra.rows import AssetType, Assignment, AttributeType, RelationType

# The recording of the tenant has no co-roles, so these repeat their role.
_WITHOUT_CO_ROLE = (
    (
        ids.IMPLEMENTED_BY,
        "is implemented by",
        (ids.PARENT_OF_RULES, ids.BUSINESS_RULE),
        "RuleIsImplementedByBusinessRule",
    ),
    (ids.REPRESENTS, "represents", (ids.BUSINESS_ASSET, ids.DATA_ASSET), "BusinessAssetRepresentsDataAsset"),
    (ids.ALLOWED_VALUE, "allowed value", (ids.DATA_ELEMENT, ids.CODE_VALUE), "DataElementAllowedValueCodeValue"),
    (ids.ALLOWED_VALUE_SET, "allowed value set", (ids.DATA_ELEMENT, ids.CODE_SET), "DataElementAllowedValueSetCodeSet"),
    (ids.CODE_PART_OF_SET, "is part of", (ids.CODE_VALUE, ids.CODE_SET), "CodeValueIsPartOfCodeSet"),
)


def asset_types() -> list[AssetType]:
    return [
        AssetType(ids.ASSET, "Asset", public_id="Asset"),
        AssetType(ids.GOVERNANCE_ASSET, "Governance Asset", ids.ASSET, public_id="GovernanceAsset"),
        AssetType(ids.DATA_ASSET, "Data Asset", ids.ASSET, public_id="DataAsset"),
        AssetType(ids.DATA_STRUCTURE, "Data Structure", ids.DATA_ASSET, public_id="DataStructure"),
        AssetType(ids.DATA_ELEMENT, "Data Element", ids.DATA_ASSET, public_id="DataElement"),
        AssetType(ids.CODE_SET, "Code Set", ids.DATA_ASSET, public_id="CodeSet"),
        AssetType(ids.CODE_VALUE, "Code Value", ids.DATA_ASSET, public_id="CodeValue"),
        AssetType(ids.BUSINESS_ASSET, "Business Asset", ids.ASSET, public_id="BusinessAsset"),
        AssetType(ids.BUSINESS_TERM, "Business Term", ids.BUSINESS_ASSET, public_id="BusinessTerm"),
        AssetType(
            ids.CRITICAL_DATA_ELEMENT, "Critical Data Element", ids.BUSINESS_TERM, public_id="CriticalDataElement"
        ),
        AssetType(ids.TABLE, "Table", ids.DATA_STRUCTURE, public_id="Table"),
        AssetType(ids.VIEW, "Database View", ids.TABLE, public_id="DatabaseView"),
        AssetType(ids.COLUMN, "Column", ids.DATA_ELEMENT, public_id="Column"),
        AssetType(ids.PARENT_OF_RULES, "Rule", ids.GOVERNANCE_ASSET, public_id="Rule"),
        AssetType(ids.METRIC, "Data Quality Metric", ids.PARENT_OF_RULES, ids.RULEBOOK, public_id="DataQualityMetric"),
        AssetType(ids.RULE, "Data Quality Rule", ids.PARENT_OF_RULES, ids.RULEBOOK, public_id="DataQualityRule"),
        AssetType(ids.BUSINESS_RULE, "Business Rule", ids.PARENT_OF_RULES, ids.RULEBOOK, public_id="BusinessRule"),
        AssetType(ids.DIMENSION, "Data Quality Dimension", ids.GOVERNANCE_ASSET, public_id="DataQualityDimension"),
    ]


def attribute_types() -> list[AttributeType]:
    return [
        AttributeType(ids.RESULT, "Result", "Boolean", maximum=1, public_id="Result"),
        AttributeType(ids.LOADED_ROWS, "Loaded Rows", "Numeric", is_integer=True, public_id="LoadedRows"),
        AttributeType(ids.ROWS_PASSED, "Rows Passed", "Numeric", is_integer=True, public_id="RowsPassed"),
        AttributeType(ids.ROWS_FAILED, "Rows Failed", "Numeric", is_integer=True, public_id="RowsFailed"),
        AttributeType(ids.THRESHOLD, "Threshold", "Numeric", public_id="Threshold"),
        AttributeType(ids.PASSING_FRACTION, "Passing Fraction", "Numeric", public_id="PassingFraction"),
        AttributeType(ids.LAST_SYNC_DATE, "Last Sync Date", "Date", public_id="LastSyncDate"),
        AttributeType(ids.PREDICATE, "Predicate", rich=True, public_id="Predicate"),
        AttributeType(ids.URL, "URL", rich=True, public_id="Url"),
        AttributeType(ids.DESCRIPTION, "Description", rich=True, public_id="Description"),
        # The kinds of these are assumed from their names.
        AttributeType(ids.IS_NULLABLE, "Is Nullable", "Boolean", maximum=1, public_id="IsNullable"),
        AttributeType(ids.IS_PRIMARY_KEY, "Is Primary Key", "Boolean", maximum=1, public_id="IsPrimaryKey"),
        AttributeType(ids.TECHNICAL_DATA_TYPE, "Technical Data Type", maximum=1, public_id="TechnicalDataType"),
        AttributeType(ids.QUALITY_SCORE, "Data Quality Score", "Numeric", maximum=1, public_id="DataQualityScore"),
        AttributeType(
            ids.RESULT_PAGE_LINK,
            "Link to Data Quality Result Page",
            rich=True,
            maximum=1,
            public_id="LinkToDataQualityResultPage",
        ),
    ]


def relation_types() -> list[RelationType]:
    governance = ids.ASSET, ids.GOVERNANCE_ASSET
    return [
        RelationType(
            ids.COMPLIES_TO, "complies to", "applies to", *governance, public_id="AssetCompliesToGovernanceAsset"
        ),
        RelationType(
            ids.GOVERNED_BY, "governed by", "governs", *governance, public_id="AssetGovernedByGovernanceAsset"
        ),
        RelationType(
            ids.COLUMN_PART_OF_TABLE, "is part of", "contains", ids.COLUMN, ids.TABLE, public_id="ColumnIsPartOfTable"
        ),
        RelationType(
            ids.RULE_GOVERNS_COLUMN,
            "governs",
            "is governed by",
            ids.RULE,
            ids.COLUMN,
            public_id="DataQualityRuleGovernsColumn",
        ),
        RelationType(
            ids.RULE_TO_DIMENSION,
            "classified by",
            "classifies",
            ids.RULE,
            ids.DIMENSION,
            public_id="DataQualityRuleClassifiedByDataQualityDimension",
        ),
        *(
            RelationType(type_id, role, role, *ends, public_id=public_id)
            for type_id, role, ends, public_id in _WITHOUT_CO_ROLE
        ),
    ]


def assignments() -> dict[str, Assignment]:
    row_counts = ids.LOADED_ROWS, ids.ROWS_PASSED, ids.ROWS_FAILED
    governance = ids.COMPLIES_TO, ids.GOVERNED_BY
    return {
        ids.TABLE: _assignment(
            ids.GOVERNED_BY, ids.COLUMN_PART_OF_TABLE, ids.REPRESENTS, single=(ids.DESCRIPTION, ids.URL)
        ),
        ids.VIEW: _assignment(ids.COLUMN_PART_OF_TABLE, ids.REPRESENTS, single=(ids.DESCRIPTION, ids.URL)),
        ids.COLUMN: _assignment(
            ids.GOVERNED_BY,
            ids.COLUMN_PART_OF_TABLE,
            ids.RULE_GOVERNS_COLUMN,
            ids.REPRESENTS,
            ids.ALLOWED_VALUE,
            ids.ALLOWED_VALUE_SET,
            single=(ids.DESCRIPTION, ids.IS_NULLABLE, ids.IS_PRIMARY_KEY, ids.TECHNICAL_DATA_TYPE),
        ),
        ids.DIMENSION: _assignment(single=(ids.DESCRIPTION,)),
        ids.METRIC: _assignment(
            ids.DESCRIPTION,
            *row_counts,
            ids.THRESHOLD,
            ids.PASSING_FRACTION,
            ids.LAST_SYNC_DATE,
            ids.COMPLIES_TO,
            single=(ids.RESULT,),
        ),
        ids.RULE: _assignment(
            ids.DESCRIPTION,
            ids.PREDICATE,
            *governance,
            ids.RULE_GOVERNS_COLUMN,
            ids.RULE_TO_DIMENSION,
            ids.IMPLEMENTED_BY,
            single=(*row_counts, ids.QUALITY_SCORE, ids.RESULT_PAGE_LINK),
        ),
        ids.BUSINESS_RULE: _assignment(
            ids.DESCRIPTION,
            ids.LOADED_ROWS,
            ids.PASSING_FRACTION,
            *governance,
            ids.IMPLEMENTED_BY,
            single=(ids.RESULT,),
        ),
    }


def _assignment(*unlimited: str, single: tuple[str, ...] = ()) -> Assignment:
    return Assignment(direct={**dict.fromkeys(unlimited), **dict.fromkeys(single, 1)})
