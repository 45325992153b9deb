"""Finds the configured attribute and relation types that are known not to be assigned."""

from collections.abc import Collection, Iterator

from integration.collibra.model import Assignment, Metamodel
from integration.collibra.resolve.config import ResolvedConfig


def unassigned_types(resolved: ResolvedConfig, model: Metamodel) -> Iterator[tuple[str, str]]:
    """The pairs of an asset type and a type that none of the assignments which may apply to it includes."""
    check_type = resolved.check_type
    for_checks = model.domain_assignments.values()
    for attribute in resolved.attribute_type_ids():
        if _all_lack(model, for_checks, attribute):
            yield check_type, attribute
    for relation, other_types in _other_ends(resolved, model).items():
        if all(_all_lack(model, for_checks, relation, other) for other in other_types):
            yield check_type, relation
    for named in resolved.attribute_relations:
        if _all_lack(model, model.assignments.get(named.asset_type, ()), named.use.type, check_type):
            yield named.asset_type, named.use.type
    for table_type in resolved.table_types:
        for_tables = model.assignments.get(table_type, ())
        for summary in resolved.table_summary.values():
            if _all_lack(model, for_tables, summary.id):
                yield table_type, summary.id
        if resolved.table_relation and _all_lack(model, for_tables, resolved.table_relation.type, check_type):
            yield table_type, resolved.table_relation.type


def _all_lack(model: Metamodel, assignments: Collection[Assignment | None], type_id: str, other_end: str = "") -> bool:
    return bool(assignments) and all(each and not model.assigns(each, type_id, other_end) for each in assignments)


def _other_ends(resolved: ResolvedConfig, model: Metamodel) -> dict[str, set[str]]:
    """The asset types, with their subtypes, that checks are linked to, by relation type."""
    uses = [(resolved.column_relation, resolved.column_types), (resolved.table_relation, resolved.table_types)]
    uses += [(each.use, (each.asset_type,)) for each in resolved.attribute_relations]
    ends: dict[str, set[str]] = {}
    for use, asset_types in uses:
        if use:
            subtypes = (each for each in model.asset_types if any(model.is_a(each, parent) for parent in asset_types))
            ends.setdefault(use.type, set()).update(asset_types, subtypes)
    return ends
