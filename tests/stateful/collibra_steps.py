"""Steps in which a steward, or Soda's script, changes Collibra."""

from hypothesis.stateful import rule
from hypothesis.strategies import booleans

from integration.sandbox import ids
from tests.stateful.choices import assets, checks, columns, needs_a_check, needs_an_asset, one_of, people, tables
from tests.stateful.in_process import CLOCK
from tests.stateful.world import COLUMNS, NOTE, RELATION_TYPES, SCHEMA, TABLES

TEXT_TYPES = {"Note": NOTE, "Description": ids.DESCRIPTION}
STATUSES = {"Obsolete": ids.OBSOLETE, "Accepted": ids.ACCEPTED}


class CollibraSteps:
    @needs_an_asset
    @rule(asset=assets, attribute=one_of(*TEXT_TYPES))
    def write_text(self, asset, attribute):
        row, type_id = self.world.check_assets()[asset], TEXT_TYPES[attribute]
        if existing := [each for each in row.attributes if each.type_id == type_id]:
            self.world.collibra.change_attribute(existing[0].id, self._unique_text())
        else:
            self.world.collibra.add_attribute(row.id, type_id, self._unique_text())

    @needs_an_asset
    @rule(asset=assets)
    def remove_notes(self, asset):
        for note in [each for each in self.world.check_assets()[asset].attributes if each.type_id == NOTE]:
            self.world.collibra.remove_attribute(note.id)

    @needs_an_asset
    @rule(asset=assets)
    def tag_and_comment(self, asset):
        asset_id = self.world.check_assets()[asset].id
        self.world.collibra.add_tags(asset_id, self._unique_text())
        self.world.collibra.add_comment(asset_id, self._unique_text())

    @needs_an_asset
    @rule(asset=assets, status=one_of(*STATUSES))
    def set_status(self, asset, status):
        self.world.collibra.change_asset(self.world.check_assets()[asset].id, status_id=STATUSES[status])

    @needs_an_asset
    @rule(asset=assets, table=tables, column=columns)
    def link_asset(self, asset, table, column):
        self._link(self.world.check_assets()[asset], table, column, ids.STEWARD)

    @needs_an_asset
    @rule(asset=assets)
    def relate_to_business_rule(self, asset):
        self._relate(ids.IMPLEMENTED_BY, self.world.check_assets()[asset].id, self.world.business_rule, ids.STEWARD)

    @rule(table=tables, name=one_of(*TABLES, "archive"))
    def rename_table(self, table, name):
        world = self.world
        if all(each.display_name != name for each in world.collibra.assets_of(ids.TABLE)):
            world.collibra.change_asset(world.tables[table], name=SCHEMA + name, display_name=name)
            for column in COLUMNS:
                world.collibra.change_asset(world.columns[table, column], name=f"{SCHEMA}{name}>{column}(column)")

    @rule(table=tables, column=one_of(*COLUMNS))
    def detach_column(self, table, column):
        """Without its "is part of" relation, only the column's full name tells which table it is in."""
        collibra = self.world.collibra
        for relation in list(collibra.asset(self.world.columns[table, column]).relations.values()):
            if relation.type_id == ids.COLUMN_PART_OF_TABLE:
                collibra.remove_relation(relation.id)

    @rule(table=tables, owner=people)
    def replace_owner(self, table, owner):
        collibra, table_id = self.world.collibra, self.world.tables[table]
        for responsibility in list(collibra.responsibilities_by_resource[table_id]):
            collibra.remove_responsibility(responsibility.id)
        collibra.add_responsibility(table_id, self.world.people[owner])

    @rule(table=tables, column=columns)
    def add_stewards_asset(self, table, column):
        asset = self._add_asset("steward's asset", None, ids.STEWARD, {ids.RESULT: False})
        self._link(asset, table, column, ids.STEWARD)

    @needs_a_check
    @rule(check=checks, author=one_of("script", "steward"), has_link=booleans(), score=one_of(0.9, 90))
    def add_script_asset(self, check, author, has_link, score):
        """With a steward as its author, it is a copy of one of the script's assets."""
        found, by = self.world.soda.checks[check], ids.SYNC_ACCOUNT if author == "script" else ids.STEWARD
        today = CLOCK.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp() * 1000
        values = {ids.RESULT: False, ids.PASSING_FRACTION: score, ids.LAST_SYNC_DATE: today, ids.LAST_RUN_DATE: today}
        values |= {ids.LOADED_ROWS: 100, ids.ROWS_PASSED: 90, ids.ROWS_FAILED: 10}
        if has_link:
            values[ids.URL] = f'<a href="{found["cloudUrl"]}">{found["cloudUrl"]}</a>'
        dataset = found["datasets"][0]["name"]
        # The script puts the dataset's name into the full name, but a steward may choose any.
        label = f"script's asset of {check} in {dataset}" if author == "script" else f"steward's asset of {check}"
        asset = self._add_asset(label, check if has_link else None, by, values, found["name"])
        if dataset in TABLES:
            self._link(asset, dataset, found.get("column"), by)

    def _unique_text(self):
        return f"steward-{next(self.world.numbers)}-text"

    def _add_asset(self, label, check, by, values, display_name=None):
        world, label = self.world, f"{label} #{next(self.world.numbers)}"
        asset_id = world.collibra.add_asset(label, world.check_type, ids.DEFAULT_DOMAIN, by, display_name=display_name)
        world.added_assets[asset_id] = (label, check)
        for type_id, value in values.items():
            world.collibra.add_attribute(asset_id, type_id, value, by)
        return world.collibra.asset(asset_id)

    def _link(self, asset, table, column, by):
        to_column, to_table, _ = RELATION_TYPES[asset.type_id]
        if column is None:
            self._relate(to_table, self.world.tables[table], asset.id, by)
        elif to_column == ids.RULE_GOVERNS_COLUMN:
            self._relate(to_column, asset.id, self.world.columns[table, column], by)
        else:
            self._relate(to_column, self.world.columns[table, column], asset.id, by)

    def _relate(self, type_id, source, target, by):
        collibra = self.world.collibra
        if not collibra.store.are_related(type_id, collibra.asset(source), collibra.asset(target)):
            collibra.add_relation(type_id, source, target, by)
