"""Reads a recording of a real tenant's asset types and their assignments."""

import json
import uuid
from pathlib import Path

from integration.sandbox import ids
from integration.sandbox.collibra import builtin_types
from integration.sandbox.collibra.rows import AssetType, Assignment, AttributeType, RelationType
from integration.sandbox.web import Json

_NUMERIC_ENDINGS = ("Score", "Count")


class RecordedMetamodel:
    """The recording has no ids for attribute and relation types, no kinds and no co-roles.

    A type that the sandbox knows by its public id keeps the sandbox's. For any other they are made up.
    """

    def __init__(self, path: Path) -> None:
        self.asset_types: dict[str, AssetType] = {}  # By name, which is how the recording refers to them.
        self.attribute_types: dict[str, AttributeType] = {}  # By public id, like the relation types.
        self.relation_types: dict[str, RelationType] = {}
        self.assignments: dict[str, Assignment] = {}
        self._known_assets = {each.public_id: each for each in builtin_types.asset_types()}
        self._known_attributes = {each.public_id: each for each in builtin_types.attribute_types()}
        self._known_relations = {each.public_id: each for each in builtin_types.relation_types()}
        try:
            self._read(json.loads(path.read_bytes())["assetTypes"])
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(
                f'{path} is not a metamodel, a JSON object with the list "assetTypes": {error!r}'
            ) from None

    def _read(self, entries: list[Json]) -> None:
        self.asset_types["Asset"] = self._known_assets["Asset"]
        for entry in entries:
            unknown = AssetType(entry["id"], entry["name"], public_id=entry["publicId"])
            self.asset_types[entry["name"]] = self._known_assets.get(entry["publicId"], unknown)
        for entry in entries:
            asset_type = self.asset_types[entry["name"]]
            if entry.get("parent"):
                asset_type.parent_id = self._asset_type_id(entry["parent"])
            if "attributes" in entry or "relations" in entry:
                assigned = {self._attribute_type_id(each): each.get("max") for each in entry.get("attributes", ())}
                assigned |= {self._relation_type_id(each): None for each in entry.get("relations", ())}
                self.assignments[asset_type.id] = Assignment(direct=assigned)

    def _asset_type_id(self, name: str) -> str:
        # The recording refers to a few types that it does not list.
        if name not in self.asset_types:
            self.asset_types[name] = AssetType(_made_up_id("asset type", name), name, ids.ASSET)
        return self.asset_types[name].id

    def _attribute_type_id(self, entry: Json) -> str:
        public_id, name = entry["publicId"], entry["name"]
        unknown = AttributeType(_made_up_id("attribute type", public_id), name, _kind(name), public_id=public_id)
        return self.attribute_types.setdefault(public_id, self._known_attributes.get(public_id, unknown)).id

    def _relation_type_id(self, entry: Json) -> str:
        public_id = entry["publicId"]
        unknown = RelationType(
            id=_made_up_id("relation type", public_id),
            name=entry["role"],
            co_role=entry["role"],
            source_type_id=self._asset_type_id(entry["source"]),
            target_type_id=self._asset_type_id(entry["target"]),
            public_id=public_id,
        )
        return self.relation_types.setdefault(public_id, self._known_relations.get(public_id, unknown)).id


def _kind(name: str) -> str:
    if name.endswith(" Date"):
        return "Date"
    if name.startswith("Is "):
        return "Boolean"
    if name.endswith(_NUMERIC_ENDINGS):
        return "Numeric"
    return "String"


def _made_up_id(kind: str, key: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{kind}/{key}"))
