"""Finds the assets that checks got under another spelling of their table, or another value of a variable."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.config.builtin_attributes import DEFINITION, LAST_RUN
from integration.identity import Scope, derived_prefix, scope_prefix, spelled_scope
from integration.model import Check
from integration.sync.match.asset_names import display_name, same_name, without_suffix
from integration.sync.match.stored_results import StoredValues


@dataclass(frozen=True, slots=True)
class FormerAssets:
    # By asset id, the key of its check. An asset whose check is gone, or has another asset, is under its own id.
    keys: dict[str, str] = field(default_factory=dict)
    # The ids of the further assets of checks that have one.
    surplus: set[str] = field(default_factory=set)


def find_former_ids(
    assets: Collection[ExistingAsset],
    checks: Iterable[Check],
    existing_keys: frozenset[str],
    resolved: ResolvedConfig,
    has_retired_status: Callable[[ExistingAsset], bool],
) -> FormerAssets:
    """Each check keeps one asset. `assets` are those of the checks' tables, in any spelling."""

    def preference(asset: ExistingAsset) -> tuple[bool, str, int, str]:
        last_run = StoredValues(asset, resolved.attributes)[LAST_RUN]
        return not has_retired_status(asset), str(last_run or ""), asset.created_on, asset.id

    tables = defaultdict(list)
    for check in checks:
        if check.former_ids:
            tables[check.dataset.id].append(check)
    found = FormerAssets()
    with_asset = {asset.id for asset in assets}
    unclaimed = [asset for asset in assets if tables and asset.id not in existing_keys]
    for asset in sorted(unclaimed, key=preference, reverse=True):
        definition = str(StoredValues(asset, resolved.attributes)[DEFINITION] or "")
        of_table = [check for group in tables.values() for check in _of_same_table(group, asset, definition)]
        owners = [check for check in of_table if derives(check, asset.id, asset.name, definition)]
        # Soda's hash, which is part of some ids, changes with the table's spelling.
        identical = [check for check in of_table if _is_identical(check, asset, definition)]
        without_asset = [check for check in (*owners, *identical) if check.key not in with_asset]
        if without_asset:
            found.keys[asset.id] = without_asset[0].key
            with_asset.add(without_asset[0].key)
        elif owners or (identical and not _has_current_spelling(asset, of_table)):
            found.keys[asset.id] = asset.id
            found.surplus.add(asset.id)
        elif of_table and definition:
            # Without a definition, another spelling may be a quoted name, whose assets must not be pruned.
            found.keys[asset.id] = asset.id
    return found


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
