"""Finds the assets that checks got under another spelling of their table, or another value of a variable."""

from collections import defaultdict
from dataclasses import replace

from integration.collibra.model import ExistingAsset
from integration.config.builtin_attributes import DEFINITION
from integration.identity import Scope, derived_prefix, scope_prefix, spelled_scope
from integration.model import Check
from integration.sync.inputs import Inputs
from integration.sync.match.adoption import Adoption
from integration.sync.match.asset_names import display_name, same_name, without_suffix
from integration.sync.match.stored_results import stored_result


def with_former_assets(adoption: Adoption, inputs: Inputs, retired_status: str) -> Adoption:
    """Each check keeps one asset. A surplus copy stays under its own id, like the asset of a deleted check."""

    def preference(asset: ExistingAsset) -> tuple[bool, float, int, str]:
        last_run = stored_result(asset, inputs.resolved).last_run
        return asset.status != retired_status, last_run.timestamp() if last_run else 0, asset.created_on, asset.id

    tables = defaultdict(list)
    for check in inputs.snapshot.checks:
        if check.former_ids:
            tables[check.dataset.id].append(check)
    if not tables:
        return adoption
    current = inputs.current
    unclaimed = [each for each in (*current.derived, *current.respelt) if each.id not in inputs.snapshot.existing_keys]
    assets, surplus = dict(adoption.assets), []
    for asset in sorted(unclaimed, key=preference, reverse=True):
        definition = _stored_definition(asset, inputs)
        checks = [check for group in tables.values() for check in _of_same_table(group, asset, definition)]
        owners = [check for check in checks if derives(check, asset.id, asset.name, definition)]
        # Soda's hash, which is part of some ids, changes with the table's spelling.
        identical = [check for check in checks if _is_identical(check, asset, definition)]
        without_asset = [check for check in (*owners, *identical) if check.key not in assets]
        if without_asset:
            assets.pop(asset.id, None)
            assets[without_asset[0].key] = [asset]
        elif owners or (identical and asset.id not in adoption.assets):
            assets[asset.id] = [asset]
            surplus.append(asset)
        elif checks and (definition or _has_current_spelling(asset, checks)):
            # Without a definition, another spelling may be a quoted name, whose assets must not be pruned.
            assets[asset.id] = [asset]
    return replace(adoption, assets=assets, surplus=tuple(surplus))


def derives(check: Check, asset_id: str, full_name: str, definition: str = "") -> bool:
    """Whether the spelling and the values in the full name give the check this asset id."""
    scope = _scope_of(check, asset_id, full_name)
    if scope is None or check.former_ids is None:
        return False
    return asset_id in check.former_ids.keys(scope, without_suffix(full_name), definition)


def _scope_of(check: Check, asset_id: str, full_name: str) -> Scope | None:
    if check.former_ids is None:
        return None
    written = check.former_ids.scope
    scopes = [written, spelled_scope(written, full_name)]
    if check.former_ids.ignores_case:
        scopes.append((*written[:-1], written[-1].lower()))
    return next((scope for scope in scopes if scope and scope_prefix(scope) == derived_prefix(asset_id)), None)


def _of_same_table(checks: list[Check], asset: ExistingAsset, definition: str) -> list[Check]:
    if not asset.name.lower().startswith(checks[0].dataset.qualified_name.lower()):
        return [check for check in checks if _has_current_spelling(asset, [check])]
    found = []
    for check in checks:
        scope = _scope_of(check, asset.id, asset.name)
        if scope and check.former_ids and check.former_ids.is_same_table(scope, definition):
            found.append(check)
    return found


def _has_current_spelling(asset: ExistingAsset, checks: list[Check]) -> bool:
    return derived_prefix(asset.id) in {scope_prefix(check.former_ids.scope) for check in checks if check.former_ids}


def _is_identical(check: Check, asset: ExistingAsset, definition: str) -> bool:
    header, _, body = (check.definition or "").partition("\n")
    # Rich text does not keep the definition's line breaks.
    header_words, stored_words = header.lower().split(), definition.split()
    stored_header = [word.lower() for word in stored_words[: len(header_words)]]
    if not body or stored_header != header_words or stored_words[len(header_words) :] != body.split():
        return False
    return same_name(display_name(check), asset.display_name)


def _stored_definition(asset: ExistingAsset, inputs: Inputs) -> str:
    attribute = inputs.resolved.attributes.get(DEFINITION)
    if attribute is None:
        return ""
    return next((str(attribute.plain(each.value)) for each in asset.values if each.type == attribute.id), "")
