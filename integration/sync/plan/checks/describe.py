"""The asset that each of the run's checks should have."""

from collections.abc import Iterator
from dataclasses import replace

from integration.config import Config
from integration.identity import derived_prefix
from integration.model import Check
from integration.sync.inputs import Inputs
from integration.sync.match.asset_names import display_name, full_name, same_name
from integration.sync.match.classify import Catalog, CheckAsset, Origin
from integration.sync.match.former_ids import derives
from integration.sync.match.selection import dimensions_of
from integration.sync.plan.changes import FieldName, PlannedCheck
from integration.sync.plan.checks.relations import describe_relations
from integration.sync.plan.checks.results import current_result
from integration.sync.plan.checks.values import ValueDescriber, value_settings
from integration.sync.plan.desired import DesiredAsset
from integration.util.warnings import RunWarning

_NAME_TAKEN = "Adopted assets stay in their old domain while their full name is taken in the new one"
_OTHER_NAME = (
    "Checks replaced the result of a check with another name. Unless they were renamed, two contracts share"
    " an asset: give each of the checks a `qualifier`"
)
_BACKFILL = "Results that are older than those in Collibra are not published"


def describe_checks(inputs: Inputs, catalog: Catalog, config: Config) -> Iterator[DesiredAsset]:
    """The assets come one at a time, so that memory stays flat."""
    describer = ValueDescriber(inputs.resolved, value_settings(inputs, catalog, config))
    taken_names = {(asset.domain, asset.name) for asset in catalog.assets.values() if not derived_prefix(asset.id)}
    checks = inputs.selection.all_checks()
    for check in sorted(checks, key=lambda each: (each.dataset.qualified_name, each.name, each.key)):
        asset = catalog.by_key.get(check.key)
        domain = inputs.selection.domains[check.dataset.id]
        warnings = []
        if asset and not derived_prefix(asset.id) and asset.domain != domain:
            # An adopted asset keeps its full name, which, unlike a generated one, may be taken in the new domain.
            if (domain, asset.name) in taken_names:
                warnings.append(RunWarning(_NAME_TAKEN, f"{asset.name}, in {inputs.resolved.names[domain]}"))
                domain = asset.domain
            taken_names.add((domain, asset.name))
        desired = _describe_asset(check, domain, inputs, catalog, describer, config)
        yield replace(desired, warnings=(*desired.warnings, *warnings)) if warnings else desired


def _describe_asset(
    check: Check, domain: str, inputs: Inputs, catalog: Catalog, describer: ValueDescriber, config: Config
) -> DesiredAsset:
    general = config.collibra.general
    asset = catalog.by_key.get(check.key)
    asset_id = asset.id if asset else check.key
    result = current_result(check, catalog, general.score, is_latest=inputs.scope.is_cloud)
    values, rejects = describer.describe(result)
    described = describe_relations(check, inputs.matches, catalog)
    table, subject = inputs.matches.table_of(check.dataset), described.subject
    row = PlannedCheck(
        check=result.check,
        asset_id=asset_id,
        adopted=asset is not None and asset.origin is Origin.ADOPTED,
        subject=described.subject.name if described.subject else None,
        unlinked=described.unlinked,
        table=table,
        column_id=subject.id if subject and table and subject.id != table.id else "",
        score=result.score,
        is_stale=result.is_stale,
        has_stale_pass=result.has_stale_pass,
        is_kept=result.kept is not None,
        domain=domain,
        dimensions=dimensions_of(check, config),
    )
    desired = DesiredAsset(
        kind="check",
        id=asset_id,
        type=inputs.resolved.check_type,
        domain=domain,
        dataset=check.dataset.qualified_name,
        label=check.name,
        column=check.column,
        fields=_fields(result.check, asset, domain, catalog, config),
        values=values,
        relations=described.relations,
        row=row,
        warnings=(*described.warnings, *(each.warning for each in described.unlinked if each.warning)),
        rejects=rejects,
    )
    if result.kept == "backfill":
        # The name, definition and status of the older run are outdated too.
        warning = RunWarning(_BACKFILL, f"{desired.dataset}: {desired.label}")
        return replace(desired, fields={}, values=(), relations=(), warnings=(warning,), rejects=())
    if asset and check.may_share_key and not same_name(asset.display_name, display_name(check)):
        warning = RunWarning(_OTHER_NAME, f"{desired.dataset}: {desired.label} replaced {asset.display_name}")
        return replace(desired, warnings=(*desired.warnings, warning))
    return desired


def _fields(
    check: Check, asset: CheckAsset | None, domain: str, catalog: Catalog, config: Config
) -> dict[FieldName, str]:
    resolved = catalog.resolved
    asset_id = asset.id if asset else check.key
    fields: dict[FieldName, str] = {}
    if derived_prefix(asset_id):
        name = full_name(check, asset_id, config.collibra.general.naming_delimiter)
        # An asset with a former id is found by the spelling and the values in its full name, so those must stay.
        if asset_id == check.key or check.spelling is None or derives(check, asset_id, name):
            fields["name"] = name
    fields["displayName"] = display_name(check)
    fields["domainId"] = domain
    if asset:
        fields["typeId"] = resolved.check_type
    # An asset with the status of retirement would count as retired as soon as it loses its result.
    is_restored = asset and resolved.has_retired_status(asset) and (asset.is_retired or check.passed is None)
    if is_restored and resolved.active_status:
        fields["statusId"] = resolved.active_status
    return fields
