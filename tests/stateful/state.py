"""A copy of the sandbox's state, with the test's own answers to whose an asset is, whether it counts, and where."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from integration.sandbox import ids
from tests.stateful.world import RELATION_TYPES, SUMMARY_TYPES


class Value(NamedTuple):
    type: str
    value: Any
    author: str


class Link(NamedTuple):
    """A relation of a type that links checks to tables or columns, in this config or another."""

    type: str
    table: str
    column: str | None
    author: str


@dataclass(frozen=True)
class CheckAsset:
    label: str
    # The id of its check in Soda Cloud, or None.
    check: str | None
    # Whether the tool created it, and not a step.
    is_derived: bool
    creator: str
    created_on: int
    type: str
    status: str
    name: str
    display_name: str
    values: tuple[Value, ...]
    links: frozenset[Link]
    # The relations to tables that an entry of check_relations made.
    mentions: frozenset[Link]
    tags: tuple[str, ...]
    comments: tuple[str, ...]
    # The type, the other asset's name and the author of every relation, by its id.
    relations: dict

    def all_of(self, type_id):
        return [each.value for each in self.values if each.type == type_id]

    def value(self, type_id):
        return next(iter(self.all_of(type_id)), None)


class State:
    """Tables are identified by their labels, which are their first names."""

    def __init__(self, world):
        collibra = world.collibra
        self.check_type = world.check_type
        self.has_quality_score = bool(world.setting("collibra.attribute_types.check_quality_score_attribute"))
        self.uses_percent = world.setting("collibra.general.passing_fraction_scale") != "fraction"
        self.maps_mentions = bool(world.setting("check_relations"))
        self.assets = {row.id: _copy(world, label, row) for label, row in world.check_assets().items()}
        self.accounts = {collibra.account, *(world.setting("collibra.previous_accounts") or ())}
        self.accounts.update(asset.creator for asset in self.assets.values() if asset.is_derived)

        tables = {label: collibra.asset(table_id) for label, table_id in world.tables.items()}
        self.table_named = {row.display_name: label for label, row in tables.items()}
        # The names that the config maps to no table. Soda Core's datasets match the same entries.
        self.without_table = {each["dataset"].removeprefix("*.") for each in world.setting("table_mapping") or ()}
        for name in self.without_table:
            self.table_named.pop(name, None)
        self.summaries = {
            label: {name: [each for each in _values(row) if each.type == kind] for name, kind in SUMMARY_TYPES.items()}
            for label, row in tables.items()
        }
        self.table_owners = {
            label: {collibra.users[each.owner_id].email for each in collibra.responsibilities_by_resource[row.id]}
            for label, row in tables.items()
        }
        self.dataset_owners = {name: world.soda.owners(each) for name, each in world.datasets.items()}
        self.dataset_attributes = {name: dict(each["attributes"]) for name, each in world.datasets.items()}
        self.dataset_of = {key: check["datasets"][0]["name"] for key, check in world.soda.checks.items()}

    def is_written_by_sync(self, asset):
        return any(each.author in self.accounts for each in asset.values)

    def is_managed(self, asset):
        return asset.is_derived or asset.creator in self.accounts or self.is_written_by_sync(asset)

    def is_retired(self, asset):
        results = [ids.RESULT, ids.PASSING_FRACTION, *([ids.QUALITY_SCORE] if self.has_quality_score else [])]
        return asset.status == ids.OBSOLETE and not any(map(asset.all_of, results))

    def counted_assets(self):
        """One asset for each check, unless it is retired."""
        chosen = (max(candidates, key=self._preference) for candidates in self._assets_by_check())
        return [asset for asset in chosen if not self.is_retired(asset)]

    def may_slip_through(self, dataset):
        """Whether a check of the dataset uses an asset that has neither a derived id, its name nor its table."""
        chosen = (max(candidates, key=self._preference) for candidates in self._assets_by_check())
        return any(
            not (asset.is_derived or dataset in asset.name or self.table_named.get(dataset) in self.tables_of(asset))
            for asset in chosen
            if self.dataset_of.get(asset.check) == dataset
        )

    def tables_in_doubt(self, datasets):
        """The tables on which a run for these datasets may count a leftover, because it misses the adopted asset."""
        tables = set()
        for candidates in self._assets_by_check():
            chosen = max(candidates, key=self._preference)
            if not chosen.is_derived and self.dataset_of.get(chosen.check) not in datasets:
                active = (each for each in candidates if not self.is_retired(each))
                tables |= {table for each in active for table in self.tables_of(each)} - self.tables_of(chosen)
        return tables

    def _assets_by_check(self):
        by_check = defaultdict(list)
        for asset in self.assets.values():
            if asset.check or asset.is_derived:
                by_check[asset.check or asset.label].append(asset)
        return by_check.values()

    def _preference(self, asset):
        return asset.is_derived, asset.status != ids.OBSOLETE, self.is_written_by_sync(asset), asset.created_on

    def links_of(self, asset):
        """Until an asset is converted, any relation that the config has no other use for may be its earlier link."""
        if asset.type != self.check_type:
            return [*asset.links, *asset.mentions] if not self.maps_mentions else list(asset.links)
        return [link for link in asset.links if link.type in RELATION_TYPES[self.check_type]]

    def tables_of(self, asset):
        return {link.table for link in self.links_of(asset)}


def _values(row):
    return tuple(Value(each.type_id, each.value, each.modified_by) for each in row.attributes)


def _copy(world, label, row):
    places = {table_id: (table, None) for table, table_id in world.tables.items()}
    places.update((column_id, place) for place, column_id in world.columns.items())
    others = {each: each.target if each.source is row else each.source for each in row.relations.values()}
    links = frozenset(
        Link(each.type_id, *places[other.id], each.modified_by) for each, other in others.items() if other.id in places
    )
    mentions = frozenset(link for link in links if link.type == world.mentions)
    return CheckAsset(
        label=label,
        check=world.check_of(row),
        is_derived=row.id not in world.added_assets,
        creator=row.created_by,
        created_on=row.created_on,
        type=row.type_id,
        status=row.status_id,
        name=row.name,
        display_name=row.display_name,
        values=_values(row),
        links=links - mentions,
        mentions=mentions,
        tags=row.tags,
        comments=tuple(each.content for each in world.collibra.comments.values() if each.asset_id == row.id),
        relations={each.id: (each.type_id, other.name, each.modified_by) for each, other in others.items()},
    )
