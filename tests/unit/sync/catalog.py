"""An in-memory catalog that builds the planner's inputs by hand and applies its plans."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from integration import builtin_ids
from integration.attributes.checks import BUILTIN_ATTRIBUTES
from integration.collibra.model import (
    CatalogAsset,
    CurrentState,
    ExistingAsset,
    FullContents,
    RelationUse,
    StoredRelation,
    StoredValue,
    TypeDetails,
)
from integration.collibra.names import TablesByName
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import AttributeType
from integration.config import Config
from integration.history.records import Recalled
from integration.identity import asset_id
from integration.model import Check, Dataset, Snapshot
from integration.sync import gather, run
from integration.sync.inputs import Inputs, Matches
from integration.sync.match.classify import classify
from integration.sync.match.selection import Selection
from integration.sync.match.stored_results import Staleness
from integration.sync.match.tables import match_tables, with_shared_tables
from integration.sync.plan.checks.named_relations import names_to_match
from integration.sync.scope import Scope

NOW = datetime(2026, 3, 1, 9, tzinfo=UTC)
SCOPE = ("cloud", "shop")
SYNC, STEWARD = "sync-account", "steward"
CLOUD, CORE = Scope(), Scope(source="core")
TABLES = {"orders": ("id", "total"), "customers": ("id",)}
DIMENSIONS = ("Validity", "Accuracy")
FIELDS = {"name": "name", "displayName": "display_name", "domainId": "domain", "statusId": "status", "typeId": "type"}


def attribute_type(name, kind="String", **traits):
    return AttributeType(id=name, name=name, kind=kind, **traits)


TO_DIMENSIONS = AttributeRelation(
    "dimensions", "dimension", "dimension", RelationUse("classified by", "source"), "dimension", "dimensions"
)
RESOLVED = ResolvedConfig(
    account_id=SYNC,
    check_type="metric",
    table_types=("table",),
    column_types=("column",),
    column_relation=RelationUse("complies to", "target"),
    table_relation=RelationUse("complies to", "target"),
    attribute_relations=[TO_DIMENSIONS],
    retired_status=builtin_ids.OBSOLETE.id,
    active_status=builtin_ids.CANDIDATE.id,
    attributes={
        key: attribute_type(each.default.name, each.kinds[0], rich=each.kinds[0] == "String")
        for key, each in BUILTIN_ATTRIBUTES.items()
    },
    custom={"description": attribute_type("Description", rich=True)},
    domains={"default", "sales"},
    names={"default": "Checks", "sales": "Sales"},
)
TYPES = TypeDetails(attribute_types={"Note": attribute_type("Note")})
TABLE_OF = {
    subject: CatalogAsset(id=table, name=f"shop>{table}")
    for table, columns in TABLES.items()
    for subject in (table, *(f"{table}>{column}" for column in columns))
}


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
    datasets = [each.dataset for each in checks]
    tables = match_tables(datasets, {}, catalog, settings)
    tables = with_shared_tables(tables, datasets, TablesByName(catalog, ">"), settings)
    columns = {
        (each.dataset.name, each.column): found(
            f"{each.dataset.name}>{each.column}", each.column in TABLES.get(each.dataset.name, ())
        )
        for each in checks
    }
    dimensions = {name: found(name, name in DIMENSIONS) for name in names_to_match(checks, TO_DIMENSIONS)}
    return Matches(tables=tables, columns=columns, named_assets={TO_DIMENSIONS.key: dimensions})


class Catalog:
    """Unlike `state_after`, it gives rows their own ids and times, which a later plan depends on."""

    def __init__(self, **sections):
        self.config = config(**sections)
        self.assets = {}
        self.rows = {}
        self.tables = {}
        self.tags = {}
        self._ids = (f"{number:06}" for number in count())

    def values(self, asset):
        return [row for row in self.rows.get(asset, {}).values() if isinstance(row, StoredValue)]

    def relations(self, asset):
        return [row for row in self.rows.get(asset, {}).values() if isinstance(row, StoredRelation)]

    def add_asset(self, key, **fields):
        defaults = {"name": key, "display_name": key, "domain": "default", "type": "metric", "status": "candidate"}
        defaults |= {"creator": SYNC, "created_on": int(next(self._ids))}
        self.assets[key] = ExistingAsset(id=key, contents=self, **defaults | fields)

    def add_value(self, asset, type_id, value, author=STEWARD):
        row = StoredValue(next(self._ids), asset, type_id, value, author, modified_on=int(next(self._ids)))
        self.rows.setdefault(asset, {})[row.id] = row

    def add_relation(self, asset, type_id, own_end, other, author=STEWARD):
        name = f"shop>{other}" if other in TABLES else other
        row = StoredRelation(next(self._ids), asset, type_id, own_end, other, name, author)
        self.rows.setdefault(asset, {})[row.id] = row

    def inputs(self, checks, resolved=RESOLVED, **fields):
        datasets = tuple({each.dataset.id: each.dataset for each in checks}.values())
        keys = frozenset(each.key for each in checks)
        selection = Selection(
            datasets=datasets,
            checks={table.id: [each for each in checks if each.dataset.id == table.id] for table in datasets},
            domains={each.id: "sales" if each.name == "customers" else "default" for each in datasets},
        )
        inputs = Inputs(
            scope=CLOUD,
            resolved=resolved,
            snapshot=Snapshot(datasets=datasets, checks=tuple(checks), existing_keys=keys),
            id_scopes=frozenset([SCOPE]),
            selection=selection,
            matches=matches(checks, self.config),
        )
        return replace(inputs, **fields)

    def classified(self, checks=(), now=NOW, **fields):
        inputs = self.inputs(checks, **fields)
        state = CurrentState(
            check_assets=dict(self.assets), accounts=frozenset([SYNC]), tables=dict(self.tables), table_of=TABLE_OF
        )
        return classify(
            state, inputs.known_checks, inputs.resolved, Staleness(now, self.config.results.stale_after_days)
        )

    def planned(self, checks, second_listing=frozenset(), now=NOW, recalled=None, **fields):
        """Runs the real planner. Only its reads and its choice of domains are replaced."""
        inputs = self.inputs(checks, **fields)
        source = SimpleNamespace(recheck_existing_keys=lambda: second_listing)
        with (
            patch.multiple(
                run,
                read_and_classify=lambda *_: (inputs, self.classified(checks, now, **fields)),
                with_domains=lambda given, *_: given,
                require_domains=lambda *_: None,
                recall=lambda _, catalog, *__, **___: replace(catalog, recalled=recalled or Recalled()),
            ),
            patch.multiple(
                gather,
                read_full_contents=self._full_contents,
                read_type_details=lambda _: TYPES,
                read_statuses=lambda _: {},
            ),
        ):
            return run.plan_sync(source, run.Services(None, None, None, None), None, self.config, inputs.scope)

    def plan(self, checks, **fields):
        return self.planned(checks, **fields).plan

    def sync(self, checks, **fields):
        plan = self.plan(checks, **fields)
        for change in plan.changes:
            if change.action == "create":
                self.add_asset(change.asset_id, type=change.asset_type)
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

    def _full_contents(self, _client, assets, _kinds=()):
        return {key: FullContents(self.values(key), self.relations(key), self.tags.get(key, [])) for key in assets}

    def _apply(self, change):
        key = change.asset_id
        if change.action == "delete":
            del self.assets[key], self.rows[key]
            return
        assets = self.assets if change.kind == "check" else self.tables
        self.tags[key] = [*self.tags.get(key, []), *change.tags]
        assets[key] = replace(assets[key], **{FIELDS[each.name]: each.new for each in change.fields})
        for part in (*change.values, *change.relations):
            if part.id:
                del self.rows[key][part.id]
        for value in change.values:
            if value.new is not None:
                self.add_value(key, value.type.id, value.new, SYNC)
        for relation in change.relations:
            if not relation.id:
                self.add_relation(key, relation.type, relation.own_end, relation.other, SYNC)
