"""An in-memory catalog that builds the planner's inputs by hand and applies its plans."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from integration.collibra.model import (
    CatalogAsset,
    CurrentState,
    ExistingAsset,
    RelationUse,
    StoredRelation,
    StoredValue,
)
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType
from integration.config import Config, builtin_ids
from integration.config.builtin_attributes import BUILTIN_ATTRIBUTES
from integration.identity import asset_id
from integration.model import Capabilities, Check, Dataset, Snapshot
from integration.sync.inputs import Inputs, Matches
from integration.sync.match.tables import match_tables
from integration.sync.options import Options
from integration.sync.plan.describe import describe
from integration.sync.plan.diff import diff
from integration.sync.plan.guards import guard
from integration.sync.plan.named_relations import names_to_match

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)
SCOPE = ("cloud", "shop")
SYNC, STEWARD = "sync-account", "steward"
CLOUD = Capabilities(adopts=True, filters=True, removes=True, writes_back=True, lists_all_checks=True)
TABLES = {"orders": ("id", "total"), "customers": ("id",)}
DIMENSIONS = ("Validity", "Accuracy")
FIELDS = {"name": "name", "displayName": "display_name", "domainId": "domain", "statusId": "status", "typeId": "type"}


def attribute_type(name, kind="String", **traits):
    return AttributeType(id=name, name=name, kind=kind, **traits)


TO_DIMENSIONS = AttributeRelation(
    "dimensions", "dimension", "dimension", RelationUse("classified by", "source"), "dimension", "dimensions"
)
RESOLVED = ResolvedConfig(
    check_type="metric",
    table_types=("table",),
    column_types=("column",),
    column_relation=RelationUse("complies to", "target"),
    table_relation=RelationUse("complies to", "target"),
    attribute_relations=[TO_DIMENSIONS],
    retired_status=builtin_ids.OBSOLETE.id,
    active_status=builtin_ids.ACCEPTED.id,
    attributes={
        key: attribute_type(each.default.name, each.kinds[0], rich=each.kinds[0] == "String")
        for key, each in BUILTIN_ATTRIBUTES.items()
    },
    custom={"description": attribute_type("Description", rich=True)},
    domains={"default", "sales"},
    names={"default": "Checks", "sales": "Sales"},
)


def dataset(name="orders", **fields):
    return Dataset(**{"id": name, "name": name, "qualified_name": f"shop.{name}", "path": ("shop", name), **fields})


def check(name, table="orders", **fields):
    defaults = {"status": "pass", "url": f"https://cloud.soda.io/o/shop/checks/{name}", "last_run": NOW}
    return Check(key=asset_id(SCOPE, name), id=name, name=name, dataset=dataset(table), **defaults | fields)


def config(**sections):
    return Config.model_validate(sections)


def matches(checks, settings):
    def found(name, exists):
        return [CatalogAsset(id=name, name=name)] if exists else []

    catalog = [CatalogAsset(id=name, name=f"shop>{name}") for name in TABLES]
    tables = match_tables([each.dataset for each in checks], {}, catalog, settings)
    columns = {
        (each.dataset.name, each.column): found(
            f"{each.dataset.name}>{each.column}", each.column in TABLES.get(each.dataset.name, ())
        )
        for each in checks
    }
    dimensions = {name: found(name, name in DIMENSIONS) for name in names_to_match(checks, TO_DIMENSIONS)}
    return Matches(tables=tables, columns=columns, named_assets={TO_DIMENSIONS.key: dimensions})


class Catalog:
    def __init__(self, **sections):
        self.config = config(**sections)
        self.assets = {}
        self.rows = {}
        self._ids = (f"{number:06}" for number in count())

    def values(self, asset):
        return [row for row in self.rows.get(asset, {}).values() if isinstance(row, StoredValue)]

    def relations(self, asset):
        return [row for row in self.rows.get(asset, {}).values() if isinstance(row, StoredRelation)]

    def add_value(self, asset, type_id, value, author=STEWARD):
        row = StoredValue(next(self._ids), asset, type_id, value, author, modified_on=int(next(self._ids)))
        self.rows.setdefault(asset, {})[row.id] = row

    def add_relation(self, asset, type_id, own_end, other, author=STEWARD):
        row = StoredRelation(next(self._ids), asset, type_id, own_end, other, other, author)
        self.rows.setdefault(asset, {})[row.id] = row

    def inputs(self, checks, **fields):
        datasets = list({each.dataset.id: each.dataset for each in checks}.values())
        keys = frozenset(each.key for each in checks)
        inputs = Inputs(
            now=NOW,
            options=Options(),
            capabilities=CLOUD,
            resolved=RESOLVED,
            snapshot=Snapshot(datasets=tuple(datasets), checks=tuple(checks), existing_keys=keys),
            current=CurrentState(frozenset([SCOPE]), frozenset([SYNC]), derived=tuple(self.assets.values())),
            datasets=datasets,
            checks=checks,
            domains={each.id: "sales" if each.name == "customers" else "default" for each in datasets},
            matches=matches(checks, self.config),
        )
        return replace(inputs, **fields)

    def plan(self, checks, **fields):
        inputs = self.inputs(checks, **fields)
        return guard(diff(describe(inputs, self.config), inputs.current), inputs, self.config)

    def sync(self, checks, **fields):
        plan = self.plan(checks, **fields)
        for change in plan.changes:
            if change.action == "create":
                key, created_on = change.asset_id, int(next(self._ids))
                self.assets[key] = ExistingAsset(
                    key, "", "", "", "candidate", SYNC, created_on, self, change.asset_type
                )
        for change in plan.changes:
            self._apply(change)
        return plan

    def contents(self, asset):
        """Sorted pairs of a type and a value or related asset."""
        values = [(each.type, each.value) for each in self.values(asset)]
        return sorted(values + [(each.type, each.other) for each in self.relations(asset)], key=repr)

    def dump(self):
        return {
            key: (each.name, each.display_name, each.domain, self.contents(key)) for key, each in self.assets.items()
        }

    def _apply(self, change):
        key = change.asset_id
        if change.action == "delete":
            del self.assets[key], self.rows[key]
            return
        self.assets[key] = replace(self.assets[key], **{FIELDS[each.name]: each.new for each in change.fields})
        for part in (*change.values, *change.relations):
            if part.id:
                del self.rows[key][part.id]
        for value in change.values:
            if value.new is not None:
                self.add_value(key, value.type.id, value.new, SYNC)
        for relation in change.relations:
            if not relation.id:
                self.add_relation(key, relation.type, relation.own_end, relation.other, SYNC)
