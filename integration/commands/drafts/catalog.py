"""Reads what Collibra knows about the columns of some tables: nullability, keys, allowed values and criticality."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from integration import builtin_ids
from integration.builtin_ids import BuiltinId
from integration.collibra.client import CollibraClient, id_of, name_of
from integration.collibra.model import CatalogAsset, Metamodel, RelationEnd
from integration.collibra.names import ColumnsByName, TablesByName, in_source, split_column_name, split_name
from integration.collibra.read.catalog import read_assets_among
from integration.collibra.read.columns import read_columns_below
from integration.collibra.read.contents import read_relations, read_values
from integration.collibra.read.critical_columns import read_marked_assets
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import InvalidValue, to_boolean
from integration.commands.drafts.rules import Column
from integration.util.warnings import RunWarning

_NO_TYPE = "Types that Collibra does not have: no check is drafted from them"


@dataclass(frozen=True, slots=True)
class CatalogColumns:
    by_table: Mapping[str, list[Column]]
    # By the id of each asset: the id of its column. `id` and `id(column)` are two assets of one column.
    column_ids: Mapping[str, str]
    by_name: ColumnsByName

    def id_of(self, table: CatalogAsset, name: str) -> str | None:
        """The column that a check names, as a sync would link it."""
        found = {self.column_ids.get(asset.id) for asset in self.by_name.named(table, name)}
        return found.pop() if len(found) == 1 else None


class CatalogReader:
    def __init__(self, client: CollibraClient, model: Metamodel, resolved: ResolvedConfig, delimiter: str) -> None:
        self.warnings: list[RunWarning] = []
        self._client = client
        self._model = model
        self._resolved = resolved
        self._delimiter = delimiter

    def columns(self, tables: Collection[CatalogAsset], known_tables: TablesByName) -> CatalogColumns:
        found = read_columns_below(self._client, self._resolved, tables, self._delimiter)
        by_name = ColumnsByName(found, known_tables)
        below = defaultdict(list)
        for asset in found:
            for table in known_tables.of(asset):
                below[table.id].append(asset)
        named = {table.id: dict(self._named(table, below[table.id], by_name)) for table in tables}
        column_ids = {
            asset_id: column.id for each in named.values() for column, assets in each.items() for asset_id in assets
        }
        ids = column_ids.keys()
        nullable = self._flags(ids, builtin_ids.IS_NULLABLE)
        keys = self._key_assets(found)
        # Not Data Type, which need not be the database's own type.
        data_types = self._values(ids, self._model.find_attribute_type(builtin_ids.TECHNICAL_DATA_TYPE))
        critical = self._critical()
        own_codes = self._related(ids, builtin_ids.ALLOWED_VALUE, "source")
        code_sets = self._related(ids, builtin_ids.ALLOWED_VALUE_SET, "source")
        set_codes = self._related(_names_by_id(code_sets), builtin_ids.CODE_PART_OF_SET, "target")
        code_of, obsolete = self._codes(_names_by_id(own_codes) | _names_by_id(set_codes))

        def described(column: Column, assets: list[str]) -> Column:
            sets = sorted({each for asset in assets for each in code_sets[asset]}, key=lambda each: each.id)
            own = {each for asset in assets for each in own_codes[asset]}
            values = own.union(*(set_codes[each.id] for each in sets))
            texts = {each.id: code_of.get(each.id, each.name).strip() for each in values}
            codes = {text for code_id, text in texts.items() if code_id not in obsolete}
            return replace(
                column,
                data_type=next((str(data_types[asset]) for asset in assets if asset in data_types), ""),
                is_required={nullable[asset] for asset in assets if asset in nullable} == {False},
                is_key=not keys.isdisjoint(assets),
                is_critical=not critical.isdisjoint(assets),
                codes=tuple(sorted(codes)),
                obsolete_codes=tuple(sorted(set(texts.values()) - codes)),
                has_own_codes=bool(own),
                code_sets=tuple(sets),
            )

        by_table = {table_id: [described(*pair) for pair in each.items()] for table_id, each in named.items()}
        return CatalogColumns(by_table, column_ids, by_name)

    def _named(
        self, table: CatalogAsset, below: Iterable[CatalogAsset], by_name: ColumnsByName
    ) -> Iterator[tuple[Column, list[str]]]:
        """Each column with the ids of its assets, which are those that a check on it could be linked to."""
        start = split_name(table.name, self._delimiter)
        paths = {}
        for full_path in dict.fromkeys(split_column_name(asset.name, self._delimiter) for asset in below):
            assets = by_name.at(table, full_path)
            # Another spelling may be preferred, such as the one in the table's domain.
            if split_column_name(assets[0].name, self._delimiter) == full_path:
                paths[full_path[len(start) :]] = assets
        for path, assets in paths.items():
            # A catalog has a field either below its column, or beside it as `column.field`.
            parent, dot, _ = path[-1].partition(".")
            is_nested = path[:-1] in paths or (bool(dot) and (parent,) in paths)
            name = ("." if is_nested else self._delimiter.strip()).join(path)
            yield Column(assets[0].id, name, is_nested, in_source(assets[0], table)), [each.id for each in assets]

    def _key_assets(self, assets: Collection[CatalogAsset]) -> set[str]:
        """A column is in the key even if only its asset that is missing from the source says so."""
        flags = self._flags([asset.id for asset in assets], builtin_ids.IS_PRIMARY_KEY)
        columns = {asset.id: (asset.domain, split_column_name(asset.name, self._delimiter)) for asset in assets}
        in_key = {columns[asset_id] for asset_id, is_key in flags.items() if is_key}
        return {asset_id for asset_id, column in columns.items() if column in in_key}

    def _values(self, assets: Collection[str], type_id: str | None) -> dict[str, Any]:
        if not type_id:
            return {}
        stored = sorted(read_values(self._client, assets, [type_id]), key=lambda each: each.id)
        return {each.asset: self._model.attribute_types[type_id].plain(each.value) for each in stored}

    def _flags(self, assets: Collection[str], builtin: BuiltinId) -> dict[str, bool]:
        type_id = self._model.find_attribute_type(builtin)
        if not type_id:
            self.warnings.append(RunWarning(_NO_TYPE, builtin.name))
        found = {}
        for asset, value in self._values(assets, type_id).items():
            with suppress(InvalidValue):
                found[asset] = to_boolean(value)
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

    def _codes(self, full_names: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
        """The codes by id, and the ids of the obsolete ones.

        A code is its asset's display name. The full name may have a prefix that makes it unique in its domain.
        """
        code_type = self._model.find_asset_type(builtin_ids.CODE_VALUE)
        rows = read_assets_among(self._client, filter(None, [code_type]), full_names)
        status = builtin_ids.OBSOLETE
        obsolete = {
            row["id"] for row in rows if id_of(row, "status") == status.id or name_of(row, "status") == status.name
        }
        return {row["id"]: str(row.get("displayName") or row.get("name")) for row in rows}, obsolete

    def _critical(self) -> set[str]:
        criteria = self._resolved.critical_criteria
        if criteria is None:
            return set()
        return set().union(*read_marked_assets(self._client, criteria, self._resolved.column_types).values())


def _names_by_id(related: Mapping[str, set[CatalogAsset]]) -> dict[str, str]:
    return {asset.id: asset.name for assets in related.values() for asset in assets}
