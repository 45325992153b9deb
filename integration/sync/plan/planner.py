"""Both sides as read, into the changes that bring Collibra in step. No I/O happens here."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from integration.collibra.check_assets import Asset, CurrentState
from integration.collibra.config_resolution import ResolvedConfig
from integration.config import Config, builtin_attributes, builtin_ids
from integration.model import Link, Snapshot
from integration.sync.options import Options
from integration.sync.plan.adoption import claim
from integration.sync.plan.changes import AssetChange, Plan
from integration.sync.plan.check_assets import AssetPlanner
from integration.sync.plan.check_attributes import AttributePlanner
from integration.sync.plan.guards import Removals, hold, hold_creates
from integration.sync.plan.relations import RelationPlanner
from integration.sync.read import Places
from integration.util.warnings import Notices

_OUT_OF_REACH = (
    "Assets that hold the creates lie outside the configured domains, where --retire-leftovers does not reach."
    " Move them in, or remove them in Collibra"
)


@dataclass(frozen=True)
class Reading:
    now: datetime
    from_cloud: bool
    snapshot: Snapshot
    setup: ResolvedConfig
    places: Places
    standing: CurrentState
    # By dataset id.
    domains: Mapping[str, str]
    samples: Mapping[str, Link] | None


class Planner:
    def __init__(self, reading: Reading, config: Config, options: Options, notices: Notices) -> None:
        setup, standing = reading.setup, reading.standing
        self._reading = reading
        self._config = config
        self._options = options
        self._notices = notices
        self._retired = config.removal.retired_status_id
        self._claims = claim(standing, reading.snapshot.existing_keys, setup.domains, self._retired, notices)
        leftovers = [] if options.narrowed else self._claims.leftovers(reading.snapshot.existing_keys)
        self._leftovers = [(asset, leftover) for asset, leftover in leftovers if self._counts(asset)]
        attributes = AttributePlanner(setup, standing.accounts, reading.now, self._percent(), reading.samples, notices)
        relations = RelationPlanner(setup, reading.places, config, standing.accounts, notices)
        self._assets = AssetPlanner(config, setup, attributes, relations, notices, set(standing.full_names))

    def plan(self) -> Plan:
        reading = self._reading
        checks = sorted(reading.places.checks, key=lambda each: (each.dataset.qualified_name, each.name, each.key))
        compared = [
            self._assets.compare(check, reading.domains[check.dataset.id], self._claims.asset_of(check.key))
            for check in checks
        ]
        plan = Plan(
            datasets_processed=len(reading.places.datasets),
            datasets_skipped=len(reading.snapshot.datasets) - len(reading.places.datasets),
            checks=tuple(row for row, _ in compared),
            changes=tuple(change for _, change in compared if change),
            leftovers=tuple(leftover for _, leftover in self._leftovers),
            rejects=(*reading.snapshot.rejects, *self._assets.attributes.rejects),
            names=reading.setup.names,
        )
        self._advise(plan)
        return self._hold_the_unknown(plan)

    def removals(self) -> Removals:
        reading, policy = self._reading, self._config.removal.on_removed
        claims = self._claims.assets
        gone = {key: assets for key, assets in claims.items() if key not in reading.snapshot.existing_keys}
        if self._options.narrowed or not reading.snapshot.prunes or policy == "keep":
            gone = {}
        leftovers = [asset for asset, _ in self._leftovers] if self._options.retire_leftovers else []
        absent = {key: changes for key, assets in gone.items() if (changes := self._remove(assets))}
        ours = [*(asset for assets in claims.values() for asset in assets), *self._claims.unlinked]
        standing = [asset for asset in ours if self._counts(asset)]
        unlinked = 0 if leftovers else sum(map(self._counts, self._claims.unlinked))
        return Removals(absent, self._remove(leftovers), len(standing) - unlinked)

    def _remove(self, assets: list[Asset]) -> list[AssetChange]:
        setup, delete = self._reading.setup, self._config.removal.on_removed == "delete"
        if not delete and not setup.retired_status:
            return []
        changes = (self._assets.removal(asset, delete) for asset in assets if asset.domain in setup.domains)
        return [change for change in changes if change]

    def _counts(self, asset: Asset) -> bool:
        """Whether the asset lies in a configured domain and is not retired."""
        retired = asset.status == self._retired and self._config.removal.on_removed != "delete"
        return asset.domain in self._reading.setup.domains and not retired

    def _percent(self) -> bool:
        scale = self._config.collibra.general.passing_fraction_scale
        return scale == "percent" if scale else self._reading.standing.holds_percentages

    def _advise(self, plan: Plan) -> None:
        fraction = self._reading.setup.fields.get(builtin_attributes.FRACTION)
        unset = not self._config.collibra.general.passing_fraction_scale and not self._percent()
        in_stock = fraction and fraction.id == builtin_ids.PASSING_FRACTION.id
        if unset and in_stock and any(row.check.rows.fraction is not None for row in plan.checks):
            self._notices.warn(
                "Passing Fraction gets fractions such as 0.9879, but Collibra's dashboards read a percentage there."
                " Set collibra.general.passing_fraction_scale to percent, or to fraction to keep it so."
            )
        for leftover in () if self._options.retire_leftovers else plan.leftovers:
            self._notices.warn("Leftover assets are left alone; --retire-leftovers clears them", leftover.name)

    def _links_work(self) -> bool:
        """A link type that is not assigned may refuse every value, unless an asset shows that it does not."""
        setup, standing = self._reading.setup, self._reading.standing
        link = setup.fields.get(builtin_attributes.LINK)
        if link is None or f"collibra.attribute_types.{builtin_attributes.LINK}" not in setup.advice:
            return link is not None
        return any(value.type == link.id for asset in (*standing.linked, *standing.derived) for value in asset.values)

    def _hold_the_unknown(self, plan: Plan) -> Plan:
        reading = self._reading
        unidentified = [asset for asset in self._claims.unlinked if asset.status != self._retired]
        if unidentified and not self._links_work():
            plan = hold_creates(plan, len(unidentified))
            for asset in unidentified if plan.holds else ():
                if asset.domain not in reading.setup.domains:
                    self._notices.warn(_OUT_OF_REACH, asset.name)
        # With no dataset there is no organisation id, and so no telling which assets are ours.
        orphans = reading.from_cloud and not reading.standing.scopes and not self._options.narrowed
        if orphans and any(map(self._counts, reading.standing.foreign)):
            reason = (
                "Soda lists no datasets, which is also how lost access looks, so nothing is removed."
                " Check what the API key may view."
            )
            plan = hold(plan, reason)
        return plan
