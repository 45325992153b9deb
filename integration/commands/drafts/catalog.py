"""Reads what Collibra knows about the columns of some tables: nullability, keys, allowed values and criticality."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Metamodel, RelationEnd
from integration.collibra.names import TablesByName, split_column_name, split_name
from integration.collibra.read.catalog import read_assets_among
from integration.collibra.read.columns import read_columns_of
from integration.collibra.read.contents import read_relations, read_values
from integration.collibra.read.critical_columns import read_marked_assets
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import InvalidValue, to_boolean
from integration.commands.drafts.rules import Column
from integration.config import builtin_ids
from integration.config.builtin_ids import BuiltinId
from integration.util.warnings import RunWarning

_NO_TYPE = "Types that Collibra does not have: no check is drafted from them"


class CatalogReader:
    def __init__(self, client: CollibraClient, model: Metamodel, resolved: ResolvedConfig, delimiter: str) -> None:
        self.warnings: list[RunWarning] = []
        self._client = client
        self._model = model
        self._resolved = resolved
        self._delimiter = delimiter

    def columns(self, tables: Collection[CatalogAsset], known_tables: TablesByName) -> dict[str, list[Column]]:
        """By table id."""
        assets = read_columns_of(self._client, self._resolved, tables, known_tables)
        ids = {column.id for columns in assets.values() for column in columns}
        required = self._with_flag(ids, builtin_ids.IS_NULLABLE, wanted=False)
        keys = self._with_flag(ids, builtin_ids.IS_PRIMARY_KEY, wanted=True)
        critical = self._critical()
        own_codes = self._related(ids, builtin_ids.ALLOWED_VALUE, "source")
        code_sets = self._related(ids, builtin_ids.ALLOWED_VALUE_SET, "source")
        set_codes = self._related(_names_by_id(code_sets), builtin_ids.CODE_PART_OF_SET, "target")
        code_of = self._codes(_names_by_id(own_codes) | _names_by_id(set_codes))

        def described(column: Column) -> Column:
            sets = sorted(code_sets[column.id], key=lambda each: each.id)
            values = own_codes[column.id].union(*(set_codes[each.id] for each in sets))
            return replace(
                column,
                is_required=column.id in required,
                is_key=column.id in keys,
                is_critical=column.id in critical,
                codes=tuple(sorted({code_of.get(each.id, each.name).strip() for each in values})),
                has_own_codes=bool(own_codes[column.id]),
                code_sets=tuple(sets),
            )

        return {table.id: list(map(described, self._named(table, assets[table.id]))) for table in tables}

    def _named(self, table: CatalogAsset, assets: Collection[CatalogAsset]) -> Iterator[Column]:
        """The name is the end of the full name, because that is what a published check is matched by."""
        depth = len(split_name(table.name, self._delimiter))
        paths = {asset.id: split_column_name(asset.name, self._delimiter)[depth:] for asset in assets}
        known = set(paths.values())
        for asset_id, path in paths.items():
            # A catalog has a field either below its column, or beside it as `column.field`.
            parent, dot, _ = path[-1].partition(".")
            is_nested = path[:-1] in known or (bool(dot) and (parent,) in known)
            yield Column(asset_id, ("." if is_nested else self._delimiter.strip()).join(path), is_nested)

    def _with_flag(self, columns: Collection[str], builtin: BuiltinId, wanted: bool) -> set[str]:
        type_id = self._model.find_attribute_type(builtin)
        if not type_id:
            self.warnings.append(RunWarning(_NO_TYPE, builtin.name))
            return set()
        found = set()
        for stored in read_values(self._client, columns, [type_id]):
            with suppress(InvalidValue):
                if to_boolean(self._model.attribute_types[type_id].plain(stored.value)) is wanted:
                    found.add(stored.asset)
        return found

    def _related(
        self, assets: Collection[str], builtin: BuiltinId, own_end: RelationEnd
    ) -> defaultdict[str, set[CatalogAsset]]:
        related: defaultdict[str, set[CatalogAsset]] = defaultdict(set)
        relation_type = self._model.find_relation_type(builtin)
        if relation_type is None:
            self.warnings.append(RunWarning(_NO_TYPE, builtin.name))
            return related
        for relation in read_relations(self._client, assets, relation_type.id, own_end):
            related[relation.asset].add(CatalogAsset(relation.other, relation.other_name))
        return related

    def _codes(self, full_names: Mapping[str, str]) -> dict[str, str]:
        """A code is its asset's display name. The full name may have a prefix that makes it unique in its domain."""
        code_type = self._model.find_asset_type(builtin_ids.CODE_VALUE)
        rows = read_assets_among(self._client, filter(None, [code_type]), full_names)
        return {row["id"]: str(row.get("displayName") or row.get("name")) for row in rows}

    def _critical(self) -> set[str]:
        criteria = self._resolved.critical_criteria
        if criteria is None:
            return set()
        return set().union(*read_marked_assets(self._client, criteria, self._resolved.column_types).values())


def _names_by_id(related: Mapping[str, set[CatalogAsset]]) -> dict[str, str]:
    return {asset.id: asset.name for assets in related.values() for asset in assets}
