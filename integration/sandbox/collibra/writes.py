"""The bulk routes. Each validates all its items before it changes anything."""

from collections import Counter
from functools import cache
from typing import Any

from integration.sandbox import ids
from integration.sandbox.collibra.rows import Asset, AttributeType, Relation, RelationType, Resource, Rows
from integration.sandbox.collibra.state import id_taken
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.collibra.values import stored_form
from integration.sandbox.collibra.views import Views
from integration.sandbox.web import Json, Refusal, Reply, as_uuid, invalid

_ASSET_FIELDS = frozenset(
    ("id", "name", "displayName", "domainId", "typeId", "statusId", "excludedFromAutoHyperlinking")
)
_ATTRIBUTE_FIELDS = frozenset(("assetId", "typeId", "value"))
_ATTRIBUTE_CHANGE_FIELDS = frozenset(("id", "value"))
_RELATION_FIELDS = frozenset(("sourceId", "targetId", "typeId", "startingDate", "endingDate"))


class Writes:
    def __init__(self, tenant: Collibra) -> None:
        self._tenant = tenant
        self._store = tenant.store

    def add_assets(self, items: list[Any]) -> Reply:
        stamp = self._store.stamp(self._tenant.account)
        assets = [
            Asset(self._id_for(item), *stamp, **self._asset_fields(item, None))
            for item in checked_objects(items, _ASSET_FIELDS, "name", "domainId", "typeId")
        ]
        if repeated := _repeated([asset.id for asset in assets]):
            raise id_taken(repeated)
        self._check_unique_names([(asset.name, asset.domain_id) for asset in assets])
        views = Views(self._tenant)
        return Reply(201, [views.asset(self._store.index_asset(asset)) for asset in assets])

    def change_assets(self, items: list[Any]) -> Reply:
        assets = [_find(self._store.assets, item, "id", 400) for item in checked_objects(items, _ASSET_FIELDS, "id")]
        if repeated := _repeated([asset.id for asset in assets]):
            raise invalid(f"The asset '{repeated}' is changed twice in one call.")
        changes = [self._asset_fields(item, asset) for item, asset in zip(items, assets, strict=True)]
        self._check_unique_names([(fields["name"], fields["domain_id"]) for fields in changes])
        dropped = self._relations_to_drop(assets, changes)
        for relation in dropped:
            self._store.remove_relation(relation)
        for asset, fields in zip(assets, changes, strict=True):
            self._tenant.change_asset(asset.id, self._tenant.account, **fields)
        return Reply(200, list(map(Views(self._tenant).asset, assets)))

    def remove_assets(self, items: list[Any]) -> Reply:
        assets = _listed(self._store.assets, items)
        for type_id in {asset.type_id for asset in assets}:
            self._check_permission(type_id)
        for asset in assets:
            self._tenant.remove_asset(asset.id)
        return Reply(204)

    def add_attributes(self, items: list[Any]) -> Reply:
        tenant, checked = self._tenant, []
        pending: Counter[tuple[str, str]] = Counter()
        applying, assigned_types = cache(tenant.applying_assignment), cache(tenant.assigned_types)
        for item in checked_objects(items, _ATTRIBUTE_FIELDS, "assetId", "typeId", "value"):
            asset = _find(self._store.assets, item, "assetId", 400)
            attribute_type = _find(tenant.attribute_types, item, "typeId")
            self._check_assigned(attribute_type, asset)
            maximums = assigned_types(asset.type_id, applying(asset.type_id, asset.domain_id)) or {}
            self._check_maximum(asset, attribute_type, maximums.get(attribute_type.id, attribute_type.maximum), pending)
            checked.append((asset, attribute_type.id, stored_form(attribute_type, item["value"], tenant.tidy_html)))
        stamp, views = self._store.stamp(tenant.account), Views(tenant)
        return Reply(201, [views.attribute(self._store.add_attribute(*each, stamp)) for each in checked])

    def change_attributes(self, items: list[Any]) -> Reply:
        tenant, checked = self._tenant, []
        for item in checked_objects(items, _ATTRIBUTE_CHANGE_FIELDS, "id", "value"):
            row = _find(self._store.attributes, item, "id")
            checked.append((row, stored_form(tenant.attribute_types[row.type_id], item["value"], tenant.tidy_html)))
        stamp = self._store.stamp(tenant.account)
        for row, value in checked:
            self._store.change_attribute(row, value, stamp)
        views = Views(tenant)
        return Reply(200, [views.attribute(row) for row, _ in checked])

    def remove_attributes(self, items: list[Any]) -> Reply:
        for attribute in _listed(self._store.attributes, items):
            self._store.remove_attribute(attribute)
        return Reply(204)

    def add_relations(self, items: list[Any]) -> Reply:
        tenant, store = self._tenant, self._store
        checked = [
            self._relation(each) for each in checked_objects(items, _RELATION_FIELDS, "sourceId", "targetId", "typeId")
        ]
        if not tenant.allow_duplicate_relations and (
            len(set(checked)) < len(checked) or any(store.are_related(*each) for each in checked)
        ):
            raise Refusal(400, "relationAlreadyExists", "Such a relation already exists.")
        stamp, views = store.stamp(tenant.account), Views(tenant)
        return Reply(201, [views.relation(store.add_relation(*each, stamp)) for each in checked])

    def remove_relations(self, items: list[Any]) -> Reply:
        for relation in _listed(self._store.relations, items):
            self._store.remove_relation(relation)
        return Reply(204)

    def _id_for(self, item: Json) -> str:
        if item.get("id") is None:
            return self._store.new_id()
        asset_id = as_uuid(item["id"], "id")
        if asset_id.startswith(ids.STOCK_PREFIX):
            raise invalid(f"Ids that start with {ids.STOCK_PREFIX} are reserved.")
        if asset_id in self._store.assets:
            raise id_taken(asset_id)
        return asset_id

    def _asset_fields(self, item: Json, old: Asset | None) -> Json:
        """Return an asset's fields after applying the item to an existing or a new asset."""
        tenant = self._tenant
        wanted = (_as_item(old) if old else {"statusId": ids.CANDIDATE}) | _without_nulls(item)
        name = tenant.checked_name(wanted["name"], "name")
        asset_type, domain = _find(tenant.asset_types, wanted, "typeId"), _find(tenant.domains, wanted, "domainId")
        self._check_permission(asset_type.id)
        stays = old and (old.type_id, old.domain_id) == (asset_type.id, domain.id)
        if not stays and asset_type.domain_type_id not in (None, domain.type_id):
            raise invalid(f"The domain '{domain.name}' does not take assets of the type '{asset_type.name}'.")
        tenant.check_name_is_free(name, domain.id, old)
        return {
            "name": name,
            "display_name": tenant.checked_name(wanted.get("displayName", name), "displayName"),
            "type_id": asset_type.id,
            "domain_id": domain.id,
            "status_id": _find(tenant.statuses, wanted, "statusId").id,
        }

    def _check_permission(self, asset_type_id: str) -> None:
        product = self._tenant.product(asset_type_id)
        if product and product not in self._tenant.global_permissions:
            raise Refusal(403, "authorizationFailed", "You do not have permission to write assets of this type.")

    def _relations_to_drop(self, assets: list[Asset], changes: list[Json]) -> set[Relation]:
        """Apply the switch `incompatible_relations` to the assets whose type changes."""
        if self._tenant.incompatible_relations == "keep":
            return set()
        incompatible = {
            relation
            for asset, fields in zip(assets, changes, strict=True)
            if fields["type_id"] != asset.type_id
            for relation in asset.relations.values()
            if not self._allows(fields["type_id"], fields["domain_id"], asset, relation)
        }
        if incompatible and self._tenant.incompatible_relations == "refuse":
            raise invalid("An asset has a relation that its new type does not allow.")
        return incompatible

    def _allows(self, new_type_id: str, new_domain_id: str, asset: Asset, relation: Relation) -> bool:
        tenant, relation_type = self._tenant, self._tenant.relation_types[relation.type_id]
        end_type_id = relation_type.source_type_id if relation.source is asset else relation_type.target_type_id
        if end_type_id not in tenant.lineage(new_type_id):
            return False
        other = relation.target if relation.source is asset else relation.source
        return tenant.accepts(relation_type.id, new_type_id, new_domain_id, other.type_id)

    def _check_unique_names(self, names_in_domains: list[tuple[str, str]]) -> None:
        if repeated := _repeated(names_in_domains):
            raise self._tenant.name_taken(*repeated)

    def _check_maximum(
        self, asset: Asset, attribute_type: AttributeType, maximum: int | None, pending: Counter[tuple[str, str]]
    ) -> None:
        if maximum is None:
            return
        pending[asset.id, attribute_type.id] += 1
        existing = sum(each.type_id == attribute_type.id for each in asset.attributes)
        if existing + pending[asset.id, attribute_type.id] > maximum:
            raise invalid(f"'{asset.name}' may have at most {maximum} of '{attribute_type.name}'.")

    def _check_assigned(
        self, row: AttributeType | RelationType, asset: Asset, other_type_id: str | None = None
    ) -> None:
        if not self._tenant.accepts(row.id, asset.type_id, asset.domain_id, other_type_id):
            raise invalid(f"'{row.name}' is not assigned to the type of '{asset.name}'.")

    def _relation(self, item: Json) -> tuple[str, Asset, Asset]:
        relation_type = _find(self._tenant.relation_types, item, "typeId")
        source, target = (_find(self._store.assets, item, end, 400) for end in ("sourceId", "targetId"))
        self._tenant.check_ends(relation_type, source, target)
        self._check_assigned(relation_type, source, target.type_id)
        self._check_assigned(relation_type, target, source.type_id)
        return relation_type.id, source, target


def checked_objects(items: list[Any], known: frozenset[str], *required: str) -> list[Json]:
    for item in items:
        if not isinstance(item, dict):
            raise invalid("Each item must be a JSON object.")
        if not known.issuperset(item):
            raise invalid(f"Unknown field: {', '.join(sorted(item.keys() - known))}.")
        for name in required:
            if item.get(name) is None:
                raise invalid(f"{name} is required.")
    return items


def _find(rows: Rows[Resource], item: Json, field: str, status: int = 404) -> Resource:
    row_id = item[field]
    # Nearly every id exists, so look it up first and validate its format only on a miss.
    return (isinstance(row_id, str) and rows.get(row_id)) or rows.need(as_uuid(row_id, field), status)


def _listed(rows: Rows[Resource], items: list[Any]) -> list[Resource]:
    return list(dict.fromkeys(rows.need(as_uuid(item, "Each item")) for item in items))


def _repeated(keys: list[Any]) -> Any:
    return next((key for key, count in Counter(keys).items() if count > 1), None)


def _without_nulls(item: Json) -> Json:
    return {name: value for name, value in item.items() if value is not None}


def _as_item(asset: Asset) -> Json:
    return {
        "name": asset.name,
        "displayName": asset.display_name,
        "typeId": asset.type_id,
        "domainId": asset.domain_id,
        "statusId": asset.status_id,
    }
