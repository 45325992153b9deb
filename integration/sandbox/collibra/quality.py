"""Computes an asset's Quality tab by following aggregations, as Collibra's documentation describes it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from integration.sandbox import ids
from integration.sandbox.collibra.rows import Aggregation, AggregationStep, Asset


@dataclass(frozen=True)
class QualityTab:
    rules: list[str]  # The sorted ids of the assets that the aggregations reach.
    score: float | None  # The mean Passing Fraction.
    quality_score: float | None  # The mean Data Quality Score. Which of the two Collibra shows is unknown.
    rows_passed: int
    rows_failed: int
    result: bool | None
    dimensions: dict[str, float | None]  # The mean Passing Fraction by dimension name.


def builtin_aggregations() -> list[Aggregation]:
    to_columns = AggregationStep(ids.COLUMN_PART_OF_TABLE, to_target=False)
    to_rules = AggregationStep(ids.RULE_GOVERNS_COLUMN, to_target=False)
    by_dimension = ids.RULE_TO_DIMENSION
    return [
        Aggregation(ids.COLUMN_AGGREGATION, "Column quality", ids.COLUMN, (to_rules,), by_dimension),
        Aggregation(ids.TABLE_AGGREGATION, "Table quality", ids.TABLE, (to_columns, to_rules), by_dimension),
    ]


def tab(asset: Asset, aggregations: Iterable[Aggregation]) -> QualityTab:
    rules: set[Asset] = set()
    by_dimension: defaultdict[str, set[Asset]] = defaultdict(set)
    for aggregation in aggregations:
        reached = {asset}
        for step in aggregation.steps:
            reached = {neighbour for each in reached for neighbour in _follow(each, step)}
        rules |= reached
        if aggregation.dimension_relation_type_id:
            for rule in reached:
                for dimension in _follow(rule, AggregationStep(aggregation.dimension_relation_type_id, to_target=True)):
                    by_dimension[dimension.name].add(rule)
    results = _values(rules, ids.RESULT)
    return QualityTab(
        rules=sorted(rule.id for rule in rules),
        score=_mean(rules, ids.PASSING_FRACTION),
        quality_score=_mean(rules, ids.QUALITY_SCORE),
        rows_passed=int(sum(_values(rules, ids.ROWS_PASSED))),
        rows_failed=int(sum(_values(rules, ids.ROWS_FAILED))),
        result=all(results) if results else None,
        dimensions={name: _mean(by_dimension[name], ids.PASSING_FRACTION) for name in sorted(by_dimension)},
    )


def _follow(asset: Asset, step: AggregationStep) -> list[Asset]:
    relations = [each for each in asset.relations.values() if each.type_id == step.relation_type_id]
    if step.to_target:
        return [each.target for each in relations if each.source is asset]
    return [each.source for each in relations if each.target is asset]


def _values(assets: set[Asset], type_id: str) -> list[Any]:
    return [each.value for asset in assets for each in asset.attributes if each.type_id == type_id]


def _mean(assets: set[Asset], type_id: str) -> float | None:
    values = _values(assets, type_id)
    return fmean(values) if values else None
