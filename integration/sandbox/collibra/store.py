"""Stores assets, attributes and relations, and keeps their indexes consistent. It does no validation."""

import time
from collections import defaultdict
from typing import Any

from integration.sandbox.collibra.names import NameIndex
from integration.sandbox.collibra.rows import Asset, Attribute, Relation, Rows

Stamp = tuple[str, int, str, int]


class Store:
    def __init__(self) -> None:
        self.assets: Rows[Asset] = Rows("asset", "termNotFoundId")
        self.attributes: Rows[Attribute] = Rows("attribute", "attributeNotFoundId")
        self.relations: Rows[Relation] = Rows("relation", "relationNotFoundId")
        self.assets_by_name: defaultdict[str, dict[str, Asset]] = defaultdict(dict)  # By domain, then full name.
        self.assets_by_type: defaultdict[str, dict[str, Asset]] = defaultdict(dict)
        self.attributes_by_type: defaultdict[str, dict[str, Attribute]] = defaultdict(dict)
        self.relations_by_type: defaultdict[str, dict[str, Relation]] = defaultdict(dict)
        # These counters invalidate cached sort orders.
        self.asset_changes = 0
        self.attribute_changes = 0
        self.relation_changes = 0
        self._name_indexes: dict[str, NameIndex] = {}
        self._last_id = 0
        self._last_time = 0

    def new_id(self) -> str:
        """A version 7 UUID. Like Collibra's own, later ones sort higher."""
        self._last_id += 1
        return f"0198c011-1b7a-7000-8000-{self._last_id:012x}"

    def stamp(self, by: str) -> Stamp:
        """Return the author and time for a new row. Times strictly increase, so one row is always the newest."""
        self._last_time = max(self._last_time + 1, time.time_ns() // 1_000_000)
        return by, self._last_time, by, self._last_time

    def name_index(self, type_id: str) -> NameIndex:
        if type_id not in self._name_indexes:
            self._name_indexes[type_id] = NameIndex(self.assets_by_type[type_id].values())
        return self._name_indexes[type_id]

    def index_asset(self, asset: Asset) -> Asset:
        self.assets[asset.id] = asset
        self.assets_by_name[asset.domain_id][asset.name] = asset
        self.assets_by_type[asset.type_id][asset.id] = asset
        self._name_indexes.pop(asset.type_id, None)
        self.asset_changes += 1
        return asset

    def unindex_asset(self, asset: Asset) -> None:
        del self.assets[asset.id]
        del self.assets_by_name[asset.domain_id][asset.name]
        del self.assets_by_type[asset.type_id][asset.id]
        self._name_indexes.pop(asset.type_id, None)
        self.asset_changes += 1

    def remove_asset(self, asset: Asset) -> None:
        for attribute in list(asset.attributes):
            self.remove_attribute(attribute)
        for relation in list(asset.relations.values()):
            self.remove_relation(relation)
        self.unindex_asset(asset)

    def add_attribute(self, asset: Asset, type_id: str, value: Any, stamp: Stamp) -> Attribute:
        attribute = Attribute(self.new_id(), *stamp, asset, type_id, value)
        self.attributes[attribute.id] = self.attributes_by_type[type_id][attribute.id] = attribute
        asset.attributes.append(attribute)
        self.attribute_changes += 1
        return attribute

    def change_attribute(self, attribute: Attribute, value: Any, stamp: Stamp) -> None:
        attribute.value = value
        attribute.modified_by, attribute.modified_on = stamp[2:]
        self.attribute_changes += 1

    def remove_attribute(self, attribute: Attribute) -> None:
        del self.attributes[attribute.id]
        del self.attributes_by_type[attribute.type_id][attribute.id]
        attribute.asset.attributes.remove(attribute)
        self.attribute_changes += 1

    def add_relation(self, type_id: str, source: Asset, target: Asset, stamp: Stamp) -> Relation:
        relation = Relation(self.new_id(), *stamp, type_id, source, target)
        for index in (self.relations, self.relations_by_type[type_id], source.relations, target.relations):
            index[relation.id] = relation
        self.relation_changes += 1
        return relation

    def remove_relation(self, relation: Relation) -> None:
        by_type = self.relations_by_type[relation.type_id]
        for index in (self.relations, by_type, relation.source.relations, relation.target.relations):
            index.pop(relation.id, None)
        self.relation_changes += 1

    def are_related(self, type_id: str, source: Asset, target: Asset) -> bool:
        fewer = min(source.relations, target.relations, key=len)
        return any((each.type_id, each.source, each.target) == (type_id, source, target) for each in fewer.values())
