"""What the catalog will hold after some changes. Summaries, coverage and the write-back are computed from it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from integration.collibra.model import Contents, ExistingAsset, StoredRelation, StoredValue
from integration.sync.match.classify import Catalog, classify
from integration.sync.plan.changes import AssetChange


def state_after(catalog: Catalog, changes: Iterable[AssetChange]) -> Catalog:
    """The new state is classified like any other, so the next run arrives at the same answers."""
    by_kind = {"check": dict(catalog.state.check_assets), "table": dict(catalog.state.tables)}
    changed_kinds = set()
    for change in changes:
        assets = by_kind.setdefault(change.kind, {})
        changed_kinds.add(change.kind)
        before = assets.pop(change.asset_id, None)
        if change.action != "delete":
            assets[change.asset_id] = asset_after(before, change, catalog.resolved.account_id)
    state = replace(catalog.state, check_assets=by_kind["check"], tables=by_kind["table"])
    if "check" not in changed_kinds:
        return replace(catalog, state=state)
    return classify(state, catalog.known, catalog.resolved, catalog.staleness)


def asset_after(before: ExistingAsset | None, change: AssetChange, account: str) -> ExistingAsset:
    """One asset of `state_after`, without the cost of classifying the catalog again."""
    contents = _ChangedContents(before.contents if before else None, change, account)
    asset = before or ExistingAsset(
        id=change.asset_id,
        name="",
        display_name="",
        domain="",
        type=change.asset_type,
        creator=account,
        contents=contents,
    )
    fields = {each.name: each.new for each in change.fields}
    return ExistingAsset(
        id=asset.id,
        name=fields.get("name", asset.name),
        display_name=fields.get("displayName", asset.display_name),
        domain=fields.get("domainId", asset.domain),
        status=fields.get("statusId", asset.status),
        type=fields.get("typeId", asset.type),
        creator=asset.creator,
        created_on=asset.created_on,
        contents=contents,
    )


@dataclass(frozen=True, slots=True)
class _ChangedContents:
    """Applies the change on each call, because unpacked contents of every asset would not fit in memory."""

    before: Contents | None
    change: AssetChange
    author: str

    def values(self, asset: str) -> list[StoredValue]:
        changed = {each.id for each in self.change.values}
        kept = [each for each in self.before.values(asset) if each.id not in changed] if self.before else []
        written = (each for each in self.change.values if each.new is not None)
        return kept + [StoredValue(each.id or "new", asset, each.type.id, each.new, self.author) for each in written]

    def relations(self, asset: str) -> list[StoredRelation]:
        removed = {each.id for each in self.change.relations}
        kept = [each for each in self.before.relations(asset) if each.id not in removed] if self.before else []
        return kept + [
            StoredRelation("new", asset, each.type, each.own_end, each.other, each.other_name, self.author)
            for each in self.change.relations
            if not each.id
        ]
