"""The asset that each check should have."""

from collections.abc import Iterator

from integration.collibra.model import ExistingAsset
from integration.config import Config
from integration.config.builtin_attributes import ValueSettings
from integration.model import Check, as_percent
from integration.sync.plan.adoption import Adoption
from integration.sync.plan.asset_names import display_name, full_name
from integration.sync.plan.changes import CheckRow, FieldName
from integration.sync.plan.check_attributes import describe_values
from integration.sync.plan.desired import DesiredAsset
from integration.sync.plan.inputs import Inputs
from integration.sync.plan.relations import describe_relations
from integration.util.warnings import RunWarning

_NAME_TAKEN = "Adopted assets stay in their old domain while their full name is taken in the new one"


def describe_check_assets(
    inputs: Inputs, adoption: Adoption, settings: ValueSettings, config: Config
) -> Iterator[DesiredAsset]:
    taken_names = set(inputs.current.full_names)
    for check in sorted(inputs.checks, key=lambda each: (each.dataset.qualified_name, each.name, each.key)):
        asset = adoption.asset_of(check.key)
        asset_id = asset.id if asset else check.key
        adopted = asset_id != check.key
        domain = inputs.domains[check.dataset.id]
        warnings = []
        if asset and adopted and asset.domain != domain:
            # An adopted asset keeps its full name, which, unlike a generated one, may be taken in the new domain.
            if (domain, asset.name) in taken_names:
                warnings.append(RunWarning(_NAME_TAKEN, f"{asset.name}, in {inputs.resolved.names[domain]}"))
                domain = asset.domain
            taken_names.add((domain, asset.name))
        values, rejects = describe_values(check, inputs.resolved, settings)
        described = describe_relations(check, asset, inputs, config)
        warnings += described.warnings
        warnings += [each.warning for each in described.unlinked if each.warning]
        row = CheckRow(
            check=check,
            asset_id=asset_id,
            adopted=adopted,
            subject=described.subject.name if described.subject else None,
            unlinked=tuple(each.reason for each in described.unlinked),
            score=as_percent(check.score(settings.score_mode)),
        )
        yield DesiredAsset(
            id=asset_id,
            type=inputs.resolved.check_type,
            domain=domain,
            dataset=check.dataset.qualified_name,
            label=check.name,
            fields=_fields(check, asset, domain, inputs, config),
            values=values,
            relations=described.relations,
            row=row,
            warnings=tuple(warnings),
            rejects=rejects,
        )


def _fields(
    check: Check, asset: ExistingAsset | None, domain: str, inputs: Inputs, config: Config
) -> dict[FieldName, str]:
    resolved = inputs.resolved
    fields: dict[FieldName, str] = {}
    if asset is None or asset.id == check.key:
        fields["name"] = full_name(check, config.collibra.general.naming_delimiter)
    fields["displayName"] = display_name(check)
    fields["domainId"] = domain
    if asset:
        fields["typeId"] = resolved.check_type
    was_retired = asset and config.removal.on_removed == "retire" and asset.status == resolved.retired_status
    if was_retired and resolved.active_status:
        fields["statusId"] = resolved.active_status
    return fields
