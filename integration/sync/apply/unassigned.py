"""Decides which writes have a type that is known to be unassigned."""

from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.write.items import Step, Write
from integration.sync.inputs import Matches


class UnassignedTypes:
    def __init__(self, resolved: ResolvedConfig, matches: Matches) -> None:
        self._resolved = resolved
        self._types = {type_id for _, type_id in resolved.unassigned}
        self._columns = {column.id for candidates in matches.columns.values() for column in candidates}

    def missing_assignment(self, write: Write) -> tuple[str, str] | None:
        """The asset type and the attribute or relation type, if a tenant that validates would refuse the write."""
        if write.type not in self._types or write.step not in (Step.CREATE_VALUES, Step.CREATE_RELATIONS):
            return None
        resolved, (change, part) = self._resolved, write.origin
        ends = [resolved.table_types if change.kind == "table" else (change.asset_type,)]
        if write.other and part.is_to_subject:
            ends.append(resolved.column_types if write.other in self._columns else resolved.table_types)
        elif write.other:
            named = (each.asset_type for each in resolved.attribute_relations if each.use.type == write.type)
            ends.append(tuple(named))
        for asset_types in ends:
            # The asset at that end may have any of the configured asset types.
            if asset_types and all((each, write.type) in resolved.unassigned for each in asset_types):
                return asset_types[0], write.type
        return None
