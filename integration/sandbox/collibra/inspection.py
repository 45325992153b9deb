"""The Python API of the Collibra simulator for inspecting a catalog's current state."""

from collections import defaultdict
from typing import Any

from integration.sandbox.collibra import quality
from integration.sandbox.collibra.rows import Asset
from integration.sandbox.collibra.state import State
from integration.sandbox.web import Json


class InspectableState(State):
    def asset(self, asset_id: str) -> Asset | None:
        """Return the stored row, not a copy. Modify it through `change_asset`, which updates the indexes."""
        return self.store.assets.get(asset_id)

    def assets_of(self, type_id: str) -> list[Asset]:
        """The assets of exactly this type, by full name."""
        with self.lock:
            return sorted(self.store.assets_by_type[type_id].values(), key=lambda asset: asset.name)

    def values(self, asset_id: str, type_id: str) -> list[Any]:
        with self.lock:
            return [each.value for each in self.store.assets.need(asset_id).attributes if each.type_id == type_id]

    def related(self, asset_id: str, relation_type_id: str) -> list[str]:
        """Return the sorted full names of the related assets, in either direction."""
        with self.lock:
            asset = self.store.assets.need(asset_id)
            relations = [each for each in asset.relations.values() if each.type_id == relation_type_id]
            return sorted((each.target if each.source is asset else each.source).name for each in relations)

    def quality_tab(self, asset_id: str) -> quality.QualityTab:
        """Return what the built-in aggregations, and any custom ones for the asset's type, show for an asset."""
        with self.lock:
            asset = self.store.assets.need(asset_id)
            lineage = self.lineage(asset.type_id)
            aggregations = self.builtin_aggregations + self.custom_aggregations
            return quality.tab(asset, [each for each in aggregations if each.asset_type_id in lineage])

    def dump(self) -> dict[str, Json]:
        """Return all assets by "<domain>/<full name>", without ids or audit fields, for comparing two tenants."""
        with self.lock:
            return dict(sorted((self._label(asset), self._describe(asset)) for asset in self.store.assets.values()))

    def _label(self, asset: Asset) -> str:
        return f"{self.domains[asset.domain_id].name}/{asset.name}"

    def _describe(self, asset: Asset) -> Json:
        attributes = defaultdict(list)
        for attribute in sorted(asset.attributes, key=lambda each: repr(each.value)):
            attributes[self.attribute_types[attribute.type_id].name].append(attribute.value)
        return {
            "display_name": asset.display_name,
            "type": self.asset_types[asset.type_id].name,
            "status": self.statuses[asset.status_id].name,
            "attributes": dict(sorted(attributes.items())),
            "relations": sorted(
                (self.relation_types[relation.type_id].name, self._label(relation.target))
                for relation in asset.relations.values()
                if relation.source is asset
            ),
            "responsibilities": sorted(
                (self.roles[row.role_id].name, (self.users.get(row.owner_id) or self.groups[row.owner_id]).name)
                for row in self.responsibilities_by_resource.get(asset.id, ())
            ),
        }
