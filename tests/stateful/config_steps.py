"""Steps that change the config."""

from hypothesis.stateful import rule
from hypothesis.strategies import booleans

from integration.sandbox import ids
from tests.stateful.choices import datasets, one_of
from tests.stateful.world import NOTE, RELATION_TYPES, SUMMARY_TYPES
from tests.support import CUSTOM_MAPPING

CHECK_TYPES = {"Metric": ids.METRIC, "Rule": ids.RULE}
RELATION_KEYS = ("table_column_to_check", "table_to_check", "check_to_dq_dimension")
REMOVAL_MODES = ("delete", "retire", "keep")


class ConfigSteps:
    @rule(name=one_of(*CHECK_TYPES))
    def set_check_type(self, name):
        self.world.tool.set("collibra.asset_types.soda_check_asset_type", CHECK_TYPES[name])
        for key, type_id in zip(RELATION_KEYS, RELATION_TYPES[CHECK_TYPES[name]], strict=True):
            self.world.tool.set(f"collibra.relation_types.{key}_relation_type", type_id)

    @rule(scale=one_of("percent", "fraction"))
    def set_scale(self, scale):
        self.world.tool.set("collibra.general.passing_fraction_scale", scale)

    @rule(on=booleans())
    def set_quality_score(self, on):
        self.world.tool.set("collibra.attribute_types.check_quality_score_attribute", ids.QUALITY_SCORE if on else "")

    @rule(list_previous=booleans())
    def change_account(self, list_previous):
        world = self.world
        if list_previous:
            previous = world.setting("collibra.previous_accounts") or []
            world.tool.set("collibra.previous_accounts", [*previous, world.collibra.account])
        world.collibra.account = world.collibra.add_user(f"sync-{next(world.numbers)}@shop.example")

    @rule(on=booleans())
    def map_note(self, on):
        self.world.tool.set(CUSTOM_MAPPING, {"description": ids.DESCRIPTION} | ({"note": NOTE} if on else {}))

    @rule(on=booleans())
    def set_check_relations(self, on):
        types = {"business_rule": ids.IMPLEMENTED_BY, "mentions": self.world.mentions} if on else {}
        entries = [{"attribute": name, "relation_type": type_id} for name, type_id in types.items()]
        self.world.tool.set("check_relations", entries)

    @rule(on=booleans())
    def set_dataset_attributes(self, on):
        self.world.tool.set(
            "dataset_attributes", {ids.QUALITY_SCORE: "score", "status": "catalog_status"} if on else {}
        )

    @rule(on=booleans())
    def skip_datasets_without_table(self, on):
        self.world.tool.set("soda.general.soda_no_collibra_dataset_skip_checks", on)

    @rule(on_removed=one_of(*REMOVAL_MODES), on_excluded=one_of(*REMOVAL_MODES))
    def set_removal_modes(self, on_removed, on_excluded):
        self.world.tool.set("removal.on_removed", on_removed)
        self.world.tool.set("removal.on_excluded", on_excluded)

    @rule(limit=one_of(1, 250))
    def set_removal_limit(self, limit):
        self.world.tool.set("removal.max_assets", limit)

    @rule(limit=one_of(None, 0, 1))
    def set_owner_limit(self, limit):
        self.world.tool.set("owners.max_changes", limit)

    @rule(dataset=datasets, on=booleans())
    def map_to_no_table(self, dataset, on):
        self.world.tool.set("table_mapping", [{"dataset": f"*.{dataset}", "table": "none"}] if on else [])

    @rule(on=booleans())
    def set_summaries(self, on):
        types = {f"{name}_attribute": type_id for name, type_id in SUMMARY_TYPES.items()}
        self.world.tool.set("table_summary", types if on else {})

    @rule(mode=one_of("add", "replace"))
    def set_owner_mode(self, mode):
        self.world.tool.set("owners.mode", mode)
