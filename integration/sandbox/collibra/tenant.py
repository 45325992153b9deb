"""The Python API of the Collibra simulator for setting up and changing a tenant."""

import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

from integration.sandbox import ids
from integration.sandbox.collibra import admin_additions, builtin_types
from integration.sandbox.collibra.inspection import InspectableState
from integration.sandbox.collibra.metamodel import KINDS
from integration.sandbox.collibra.recording import RecordedMetamodel
from integration.sandbox.collibra.rows import (
    Aggregation,
    AggregationStep,
    Asset,
    AssetType,
    Assignment,
    AssignmentScope,
    AttributeType,
    Comment,
    Community,
    Domain,
    Group,
    Named,
    RelationType,
    Responsibility,
    User,
)
from integration.sandbox.collibra.state import ItemPredicate, id_taken
from integration.sandbox.collibra.values import stored_form
from integration.sandbox.soda.organisation import Soda, dataset_ids
from integration.sandbox.web import Refusal


class Collibra(InspectableState):
    """One tenant. A change that Collibra would reject raises `Refusal`."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(clock)
        admin_additions.apply(self)
        self.users.add(User(ids.SYNC_ACCOUNT, self.username, "soda-sync@shop.example"))
        self.users.add(User(ids.STEWARD, "catalog.steward", "catalog.steward@shop.example"))
        self.communities.add(Community(ids.GOVERNANCE_COMMUNITY, "Data Governance Council"))
        self.communities.add(Community(ids.COMPANY_COMMUNITY, "Shop"))
        self.communities.add(Community(ids.WAREHOUSE_COMMUNITY, "Data Warehouse", ids.COMPANY_COMMUNITY))
        self.add_domain("Soda Checks", id=ids.DEFAULT_DOMAIN)
        self.add_domain("Sales", id=ids.SALES_DOMAIN)
        self.add_domain("Data Quality Dimensions", ids.GOVERNANCE_DOMAIN_TYPE, id=ids.DIMENSIONS_DOMAIN)
        self.add_domain("Warehouse Tables", ids.PHYSICAL_DOMAIN_TYPE, ids.WAREHOUSE_COMMUNITY, ids.PHYSICAL_DOMAIN)
        for name, dimension_id in ids.DIMENSIONS.items():
            self.add_asset(name, ids.DIMENSION, ids.DIMENSIONS_DOMAIN, id=dimension_id)

    # Assets, attributes and relations

    def add_asset(
        self,
        name: str,
        type_id: str,
        domain_id: str,
        by: str = ids.STEWARD,
        id: str | None = None,
        display_name: str | None = None,
        status_id: str | None = None,
    ) -> str:
        with self.lock:
            name = self.checked_name(name, "name")
            self.asset_types.need(type_id)
            self.check_name_is_free(name, self.domains.need(domain_id).id)
            if id and id in self.store.assets:
                raise id_taken(id)
            status = self.statuses.need(status_id or ids.CANDIDATE)
            asset_id, stamp = id or self.store.new_id(), self.store.stamp(by)
            self.store.index_asset(Asset(asset_id, *stamp, name, display_name or name, type_id, domain_id, status.id))
            return asset_id

    def add_table(
        self,
        full_name: str,
        columns: Iterable[str] = (),
        type_id: str = ids.TABLE,
        domain_id: str = ids.PHYSICAL_DOMAIN,
        status_id: str | None = None,
    ) -> str:
        display_name = full_name.rpartition(">")[2].strip()
        table_id = self.add_asset(full_name, type_id, domain_id, display_name=display_name, status_id=status_id)
        for column in columns:
            self.add_column(table_id, column)
        return table_id

    def add_column(self, table_id: str, column: str) -> str:
        with self.lock:
            table = self.store.assets.need(table_id)
            name = _column_name(table.name, column)
            column_id = self.add_asset(name, ids.COLUMN, table.domain_id, display_name=column)
            # A table of another type, such as File, cannot be the target of this relation.
            if ids.COLUMN_PART_OF_TABLE in self.relation_types and ids.TABLE in self.lineage(table.type_id):
                stamp = self.store.stamp(ids.STEWARD)
                self.store.add_relation(ids.COLUMN_PART_OF_TABLE, self.store.assets[column_id], table, stamp)
            return column_id

    def catalog_tables(self, soda: Soda, system: str = "dwh") -> dict[str, str]:
        """Give each Soda dataset a table with its checked columns, where missing. Returns table ids by dataset id."""
        with self.lock:
            existing = self.store.assets_by_name[ids.PHYSICAL_DOMAIN]
            tables = {}
            for dataset_id, dataset in soda.datasets.items():
                prefix = str((dataset.get("datasource") or {}).get("prefix") or "")
                name = ">".join(part.strip('"') for part in (system, *prefix.split("."), dataset["name"]) if part)
                tables[dataset_id] = existing[name].id if name in existing else self.add_table(name)
            for check in soda.checks.values():
                column = str(check.get("column") or "").partition("::")[0].strip('"')
                for table_id in filter(None, map(tables.get, dataset_ids(check))):
                    if column.strip() and _column_name(self.store.assets[table_id].name, column) not in existing:
                        self.add_column(table_id, column)
            return tables

    def add_attribute(self, asset_id: str, type_id: str, value: Any, by: str = ids.STEWARD) -> str:
        with self.lock:
            value = stored_form(self.attribute_types.need(type_id), value, self.tidy_html)
            return self.store.add_attribute(self.store.assets.need(asset_id), type_id, value, self.store.stamp(by)).id

    def change_attribute(self, attribute_id: str, value: Any, by: str = ids.STEWARD) -> None:
        with self.lock:
            attribute = self.store.attributes.need(attribute_id)
            value = stored_form(self.attribute_types[attribute.type_id], value, self.tidy_html)
            self.store.change_attribute(attribute, value, self.store.stamp(by))

    def add_relation(self, type_id: str, source: str, target: str, by: str = ids.STEWARD) -> str:
        with self.lock:
            ends = self.store.assets.need(source), self.store.assets.need(target)
            self.check_ends(self.relation_types.need(type_id), *ends)
            return self.store.add_relation(type_id, *ends, self.store.stamp(by)).id

    def add_tags(self, asset_id: str, *names: str) -> None:
        with self.lock:
            asset = self.store.assets.need(asset_id, 400)
            for name in names:
                self.tags.setdefault(name, Named(self.store.new_id(), name))
            asset.tags = tuple(sorted({*asset.tags, *names}))
            self.store.asset_changes += 1

    def add_comment(self, asset_id: str, content: str, by: str = ids.STEWARD) -> str:
        with self.lock:
            asset = self.store.assets.need(asset_id)
            return self.comments.add(Comment(self.store.new_id(), *self.store.stamp(by), asset.id, content))

    def change_asset(self, asset_id: str, by: str = ids.STEWARD, **fields: str) -> None:
        """Set any of name, display_name, type_id, domain_id and status_id."""
        with self.lock:
            asset = self.store.assets.need(asset_id)
            self.check_name_is_free(fields.get("name", asset.name), fields.get("domain_id", asset.domain_id), asset)
            self.store.unindex_asset(asset)
            for name, value in fields.items():
                setattr(asset, name, value)
            asset.modified_by, asset.modified_on = self.store.stamp(by)[2:]
            self.store.index_asset(asset)

    def remove_asset(self, asset_id: str) -> None:
        with self.lock:
            self.store.remove_asset(self.store.assets.need(asset_id))
            for comment in [each for each in self.comments.values() if each.asset_id == asset_id]:
                del self.comments[comment.id]
            for responsibility in list(self.responsibilities_by_resource.get(asset_id, ())):
                self.remove_responsibility(responsibility.id)

    def remove_table(self, table_id: str) -> None:
        """Remove a table and its columns."""
        with self.lock:
            start = self.store.assets.need(table_id).name + ">"
            for asset in self.store.name_index(ids.COLUMN).find(start, "START"):
                if asset.name.startswith(start):
                    self.remove_asset(asset.id)
            self.remove_asset(table_id)

    def remove_attribute(self, attribute_id: str) -> None:
        with self.lock:
            self.store.remove_attribute(self.store.attributes.need(attribute_id))

    def remove_relation(self, relation_id: str) -> None:
        with self.lock:
            self.store.remove_relation(self.store.relations.need(relation_id))

    # People

    def add_user(self, email: str | None, enabled: bool = True) -> str:
        with self.lock:
            user_id = self.store.new_id()
            return self.users.add(User(user_id, (email or user_id).partition("@")[0], email, enabled))

    def add_group(self, name: str, members: Iterable[str] = ()) -> str:
        with self.lock:
            return self.groups.add(Group(self.store.new_id(), name, [self.users.need(each).id for each in members]))

    def add_responsibility(self, resource_id: str, owner_id: str, role_id: str = ids.OWNER) -> str:
        """Give a user or a group a role on an asset, a domain or a community."""
        with self.lock:
            if resource_id not in self.domains and resource_id not in self.communities:
                self.store.assets.need(resource_id)
            if owner_id not in self.groups:
                self.users.need(owner_id)
            stamp = self.store.stamp(ids.STEWARD)
            row = Responsibility(self.store.new_id(), *stamp, resource_id, owner_id, self.roles.need(role_id).id)
            self.responsibilities_by_resource[resource_id].append(row)
            return self.responsibilities.add(row)

    def remove_responsibility(self, responsibility_id: str) -> None:
        with self.lock:
            row = self.responsibilities.pop(responsibility_id)
            self.responsibilities_by_resource[row.resource_id].remove(row)

    def remove_user(self, user_id: str) -> None:
        with self.lock:
            del self.users[user_id]
            for group in self.groups.values():
                group.members = [member for member in group.members if member != user_id]
            self._remove_responsibilities_naming(user_id)

    def remove_group(self, group_id: str) -> None:
        with self.lock:
            del self.groups[group_id]
            self._remove_responsibilities_naming(group_id)

    def _remove_responsibilities_naming(self, named_id: str) -> None:
        for row in list(self.responsibilities.values()):
            if named_id in (row.owner_id, row.resource_id):
                self.remove_responsibility(row.id)

    # Structure and types

    def add_community(self, name: str, parent_id: str | None = None) -> str:
        with self.lock:
            return self.communities.add(Community(self.store.new_id(), name, parent_id))

    def add_domain(
        self,
        name: str,
        type_id: str = ids.RULEBOOK,
        community_id: str = ids.GOVERNANCE_COMMUNITY,
        id: str | None = None,
    ) -> str:
        with self.lock:
            placed = self.domain_types.need(type_id).id, self.communities.need(community_id).id
            return self.domains.add(Domain(id or self.store.new_id(), name, *placed))

    def remove_domain(self, domain_id: str) -> None:
        """Remove a domain and its assets."""
        with self.lock:
            for asset in list(self.store.assets_by_name[domain_id].values()):
                self.remove_asset(asset.id)
            self._remove_responsibilities_naming(domain_id)
            del self.domains[domain_id]

    def reset_to_stock(self) -> None:
        """Remove the admin's additions and the Rulebook domains, as in a tenant that was never set up for checks."""
        with self.lock:
            for type_id in self.attribute_types.keys() - {each.id for each in builtin_types.attribute_types()}:
                self.remove_attribute_type(type_id)
            self.remove_relation_type(ids.METRIC_TO_DIMENSION)
            self.assignments = builtin_types.assignments()
            for domain in (ids.DEFAULT_DOMAIN, ids.SALES_DOMAIN):
                self.remove_domain(domain)

    def load_metamodel(self, path: str | Path) -> None:
        """Replace the types and assignments by a recording's. Whatever has a type that it lacks is removed."""
        recorded = RecordedMetamodel(Path(path))
        with self.lock:
            for type_id in self.attribute_types.keys() - {each.id for each in recorded.attribute_types.values()}:
                self.remove_attribute_type(type_id)
            for type_id in self.relation_types.keys() - {each.id for each in recorded.relation_types.values()}:
                self.remove_relation_type(type_id)
            for type_id in self.asset_types.keys() - {each.id for each in recorded.asset_types.values()}:
                for asset in self.assets_of(type_id):
                    self.remove_asset(asset.id)
                del self.asset_types[type_id]
            self.asset_types.update({each.id: each for each in recorded.asset_types.values()})
            self.attribute_types.update({each.id: each for each in recorded.attribute_types.values()})
            self.relation_types.update({each.id: each for each in recorded.relation_types.values()})
            self.assignments, self.scoped_assignments = recorded.assignments, {}

    def add_scoped_assignment(
        self,
        asset_type_id: str,
        *,
        domains: Iterable[str] = (),
        communities: Iterable[str] = (),
        add: Iterable[str] = (),
        remove: Iterable[str] = (),
        name: str = "Regional",
    ) -> Assignment:
        """Add a copy of the type's global assignment for a scope, with some types added or removed."""
        with self.lock:
            assignment = deepcopy(self._own_assignment(asset_type_id))
            assignment.scope = AssignmentScope(
                self.store.new_id(),
                name,
                tuple(self.domains.need(each).id for each in domains),
                tuple(self.communities.need(each).id for each in communities),
            )
            self.scopes.add(assignment.scope)
            assignment.direct.update({type_id: self._default_maximum(type_id) for type_id in add})
            for type_id in remove:
                assignment.remove(type_id)
            self.scoped_assignments.setdefault(asset_type_id, []).append(assignment)
            return assignment

    def add_aggregation(
        self,
        name: str,
        asset_type_id: str,
        steps: Iterable[tuple[str, bool]],
        dimension_relation_type_id: str | None = None,
    ) -> str:
        """Add a custom aggregation. A step is a relation type, and True to go from its source to its target."""
        with self.lock:
            aggregation = Aggregation(
                id=self.store.new_id(),
                name=name,
                asset_type_id=self.asset_types.need(asset_type_id).id,
                steps=tuple(
                    AggregationStep(self.relation_types.need(type_id).id, to_target) for type_id, to_target in steps
                ),
                dimension_relation_type_id=dimension_relation_type_id,
            )
            self.custom_aggregations.append(aggregation)
            return aggregation.id

    def add_asset_type(self, name: str, parent_id: str = ids.ASSET) -> str:
        with self.lock:
            return self.asset_types.add(AssetType(self.store.new_id(), name, self.asset_types.need(parent_id).id))

    def add_attribute_type(
        self,
        name: str,
        kind: str = "String",
        rich: bool = False,
        is_integer: bool = False,
        allowed: Iterable[str] = (),
        maximum: int | None = None,
        assigned_to: Iterable[str] = (ids.METRIC,),
        id: str | None = None,
    ) -> str:
        kind = kind.removesuffix("AttributeType")
        if kind not in KINDS:
            raise ValueError(f"Unknown kind of attribute type {kind!r}. Use one of: {', '.join(KINDS)}.")
        with self.lock:
            row = AttributeType(id or self.store.new_id(), name, kind, rich, is_integer, tuple(allowed), maximum)
            self._assign_with_subtypes(list(assigned_to), self.attribute_types.add(row))
            return row.id

    def remove_attribute_type(self, type_id: str) -> None:
        """Remove an attribute type and its values."""
        with self.lock:
            for attribute in list(self.store.attributes_by_type[type_id].values()):
                self.store.remove_attribute(attribute)
            self._unassign_everywhere(type_id)
            del self.attribute_types[type_id]

    def add_relation_type(
        self,
        role: str,
        source_type_id: str,
        target_type_id: str,
        co_role: str = "",
        assigned_to: Iterable[str] | None = None,
    ) -> str:
        """Add a relation type. By default it is assigned to the types at both ends."""
        with self.lock:
            ends = self.asset_types.need(source_type_id).id, self.asset_types.need(target_type_id).id
            type_id = self.relation_types.add(RelationType(self.store.new_id(), role, co_role or role, *ends))
            self._assign_with_subtypes(list(ends if assigned_to is None else assigned_to), type_id)
            return type_id

    def remove_relation_type(self, type_id: str) -> None:
        """Remove a relation type and its relations."""
        with self.lock:
            for relation in list(self.store.relations_by_type[type_id].values()):
                self.store.remove_relation(relation)
            self._unassign_everywhere(type_id)
            del self.relation_types[type_id]

    # Fault injection

    def refuse(self, predicate: ItemPredicate, status: int = 400, message: str = "The item is refused.") -> None:
        """Refuse each bulk call with an item for which `predicate(method, route, item)` is true.

        A route reads like "/attributes/bulk". An item is a dict, or an id in a DELETE.
        """
        code = "authorizationFailed" if status == 403 else "refused"
        self.refusals.append((predicate, Refusal(status, code, message)))

    def expire_tokens(self) -> None:
        with self.lock:
            self.token_expiries = dict.fromkeys(self.token_expiries, float("-inf"))


def _column_name(table_name: str, column: str) -> str:
    return f"{table_name}>{column}(column)"
