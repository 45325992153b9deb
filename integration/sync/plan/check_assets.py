"""The change that brings one check's asset in step, and the removal of one that has no check."""

from dataclasses import dataclass

from integration.collibra.check_assets import Asset
from integration.collibra.config_resolution import ResolvedConfig
from integration.config import Config
from integration.model import Check
from integration.sync.plan.changes import AssetChange, CheckRow, FieldChange
from integration.sync.plan.check_attributes import AttributePlanner
from integration.sync.plan.relations import RelationPlanner
from integration.util.warnings import Notices

_LONGEST_NAME = 2000
_ENDING = 8
# What Java or Python would trim.
_PADDING = "".join(char for char in map(chr, range(0x3001)) if char <= " " or char.isspace())


@dataclass(frozen=True)
class AssetPlanner:
    config: Config
    setup: ResolvedConfig
    attributes: AttributePlanner
    relations: RelationPlanner
    notices: Notices
    # The domains and full names that an adopted asset cannot move to.
    taken: set[tuple[str, str]]

    def compare(self, check: Check, domain: str, asset: Asset | None) -> tuple[CheckRow, AssetChange | None]:
        linked = self.relations.link(check, asset)
        asset_id = asset.id if asset else check.key
        if asset and asset.id != check.key and asset.domain != domain:
            domain = self._move(asset, domain)
        row = CheckRow(check, asset_id, asset_id != check.key, linked.subject, linked.unlinked)
        parts = (self._fields(check, domain, asset), self.attributes.changes(check, asset), linked.changes)
        if not any(parts):
            return row, None
        dataset = check.dataset.qualified_name
        return row, AssetChange(
            "update" if asset else "create", asset_id, domain, dataset, check.name, self.setup.check_type, *parts
        )

    def removal(self, asset: Asset, delete: bool) -> AssetChange | None:
        """None for an asset that is retired already."""
        dataset = self._dataset_in(asset)
        label = (asset.id, asset.domain, dataset, asset.display_name if dataset else asset.name, self.setup.check_type)
        if delete:
            return AssetChange("delete", *label)
        retired = self.setup.retired_status
        values = tuple(sorted(self.attributes.clearing(asset), key=lambda value: value.type.name))
        fields = () if asset.status == retired else (FieldChange("statusId", asset.status, retired),)
        return AssetChange("retire", *label, fields, values) if fields or values else None

    def _move(self, asset: Asset, domain: str) -> str:
        """An adopted asset keeps its full name, which unlike ours may be taken in its new domain."""
        if (domain, asset.name) in self.taken:
            message = "Adopted assets stay in their old domain while their full name is taken in the new one"
            self.notices.warn(message, f"{asset.name}, in {self.setup.names[domain]}")
            return asset.domain
        self.taken.add((domain, asset.name))
        return domain

    def _fields(self, check: Check, domain: str, asset: Asset | None) -> tuple[FieldChange, ...]:
        shown = _cut(check.name, _LONGEST_NAME) or check.id
        fields = [
            FieldChange("displayName", asset.display_name if asset else None, shown),
            FieldChange("domainId", asset.domain if asset else None, domain),
        ]
        if asset is None or asset.id == check.key:
            fields.insert(0, FieldChange("name", asset.name if asset else None, self._full_name(check)))
        retires = self.config.removal.on_removed == "retire" and self.setup.active_status
        if asset and retires and asset.status == self.setup.retired_status:
            fields.append(FieldChange("statusId", asset.status, self.setup.active_status))
        return tuple(field for field in fields if field.old != field.new)

    def _full_name(self, check: Check) -> str:
        parts = (check.dataset.qualified_name, check.column, check.name)
        name = self.config.collibra.general.naming_delimiter.join(part.strip() for part in parts if part)
        return f"{_cut(name, _LONGEST_NAME - _ENDING - 1)} {check.key[-_ENDING:]}"

    def _dataset_in(self, asset: Asset) -> str:
        """The check is gone, so only a full name of our own making still tells its dataset."""
        ours = asset.name.endswith(f" {asset.id[-_ENDING:]}")
        dataset, delimiter, _ = asset.name.partition(self.config.collibra.general.naming_delimiter)
        return dataset if ours and delimiter else ""


def _cut(name: str, length: int) -> str:
    """Collibra may trim a name, and being Java it may count its length in UTF-16 units."""
    units = name.strip(_PADDING).encode("utf-16-le")[: 2 * length]
    return units.decode("utf-16-le", errors="ignore").strip(_PADDING)
