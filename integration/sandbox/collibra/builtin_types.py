"""The built-in types and assignments that concern data quality, as one real tenant has them."""

from integration.sandbox import ids
from integration.sandbox.collibra.rows import AssetType, Assignment, AttributeType, RelationType


def asset_types() -> list[AssetType]:
    return [
        AssetType(ids.ASSET, "Asset", public_id="Asset"),
        AssetType(ids.GOVERNANCE_ASSET, "Governance Asset", ids.ASSET, public_id="GovernanceAsset"),
        AssetType(ids.TABLE, "Table", ids.ASSET, public_id="Table"),
        AssetType(ids.VIEW, "Database View", ids.TABLE, public_id="DatabaseView"),
        AssetType(ids.COLUMN, "Column", ids.ASSET, public_id="Column"),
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
        # The kinds of these two are assumed from their names.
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
    ]


def assignments() -> dict[str, Assignment]:
    row_counts = ids.LOADED_ROWS, ids.ROWS_PASSED, ids.ROWS_FAILED
    governance = ids.COMPLIES_TO, ids.GOVERNED_BY
    return {
        ids.TABLE: _assignment(ids.GOVERNED_BY, ids.COLUMN_PART_OF_TABLE, single=(ids.DESCRIPTION, ids.URL)),
        ids.VIEW: _assignment(ids.COLUMN_PART_OF_TABLE, single=(ids.DESCRIPTION, ids.URL)),
        ids.COLUMN: _assignment(
            ids.GOVERNED_BY, ids.COLUMN_PART_OF_TABLE, ids.RULE_GOVERNS_COLUMN, single=(ids.DESCRIPTION,)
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
            single=(*row_counts, ids.QUALITY_SCORE, ids.RESULT_PAGE_LINK),
        ),
        ids.BUSINESS_RULE: _assignment(
            ids.DESCRIPTION, ids.LOADED_ROWS, ids.PASSING_FRACTION, *governance, single=(ids.RESULT,)
        ),
    }


def _assignment(*unlimited: str, single: tuple[str, ...] = ()) -> Assignment:
    return Assignment(direct={**dict.fromkeys(unlimited), **dict.fromkeys(single, 1)})
