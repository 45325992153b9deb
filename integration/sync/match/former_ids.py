"""Recognises the asset ids of version 1, which used a Core 3 table as written and a name with its variables resolved.

No other module knows that derivation. The table's spelling and the variables' values are in an asset's full name.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from integration.attributes.checks import DEFINITION, LAST_RUN
from integration.collibra.model import ExistingAsset
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.values import stored_day
from integration.identity import IdScope, asset_id, derived_prefix, scope_prefix
from integration.model import Check, Core3Spelling
from integration.soda.core.v3_spelling import VARIABLE, check_ids, has_quoted_table, resolves_to
from integration.sync.match.asset_names import display_name, same_name, without_suffix
from integration.sync.match.stored_results import stored_values


def own_prefixes(assets: Iterable[ExistingAsset], scopes: Collection[IdScope]) -> set[str]:
    """The id prefixes of the scopes, also with a Core 3 table spelt as in any of the assets' names."""
    core3 = [scope for scope in scopes if scope[0] == "core3"]
    tables = tuple(f"{scope[1]}.{scope[-1]}".lower() for scope in core3)
    names = (asset.name for asset in assets if asset.name.lower().startswith(tables))
    return set(map(scope_prefix, {*scopes, *(_as_spelt(scope, name) for name in names for scope in core3)}))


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
) -> FormerAssets:
    """Each check keeps one asset. `assets` are those of the checks' tables, in any spelling."""

    def preference(asset: ExistingAsset) -> tuple[bool, str, int, str]:
        last_run = stored_day(stored_values(asset, resolved).get(LAST_RUN))
        return not resolved.has_retired_status(asset), str(last_run or ""), asset.created_on, asset.id

    tables = defaultdict(list)
    for check in checks:
        if check.spelling:
            tables[check.dataset.id].append(check)
    found = FormerAssets()
    with_asset = {asset.id for asset in assets}
    unclaimed = [asset for asset in assets if tables and asset.id not in existing_keys]
    for asset in sorted(unclaimed, key=preference, reverse=True):
        stored = stored_values(asset, resolved).get(DEFINITION)
        definition = str(resolved.attributes[DEFINITION].plain(stored)) if stored else ""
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


def derives(check: Check, asset: str, full_name: str, definition: str = "") -> bool:
    """Whether the spelling and the values in the full name give the check this asset id."""
    scope = check.spelling and _scope_of(check.spelling, asset, full_name)
    if not (check.spelling and scope):
        return False
    names = _possible_names(check.name, check.spelling.written_name, without_suffix(full_name), definition)
    return any(asset_id(scope, each) == asset for name in names for each in check_ids(check.spelling, name))


def _possible_names(name: str, written_name: str, full_name: str, definition: str) -> Iterator[str]:
    yield name
    variables = VARIABLE.findall(written_name)
    # Without the variables, the stored definition is of another check that has a fixed value in their place.
    if variables and (not definition or all(each.split()[0] in definition for each in variables)):
        yield written_name
        # The delimiter before the check's name may have been configured differently at the time.
        endings = (full_name[start:] for start in range(len(full_name)))
        yield from (ending for ending in endings if resolves_to(written_name, ending))


def _as_spelt(scope: IdScope, full_name: str) -> IdScope:
    """The scope with its table spelt as in an asset's full name, if that differs only in letter case."""
    spelling = full_name.removeprefix(f"{scope[1]}.")[: len(scope[-1])]
    return (*scope[:-1], spelling) if spelling.lower() == scope[-1].lower() else scope


def _scope_of(spelling: Core3Spelling, asset: str, full_name: str) -> IdScope | None:
    scopes = [spelling.scope, _as_spelt(spelling.scope, full_name)]
    if spelling.ignores_case:
        scopes.append((*spelling.scope[:-1], spelling.scope[-1].lower()))
    return next((scope for scope in scopes if scope_prefix(scope) == derived_prefix(asset)), None)


def _of_same_table(checks: list[Check], asset: ExistingAsset, definition: str) -> list[Check]:
    if not asset.name.lower().startswith(checks[0].dataset.qualified_name.lower()):
        return [check for check in checks if _has_current_spelling(asset, [check])]
    found = []
    for check in checks:
        spelling = check.spelling
        if not (spelling and (scope := _scope_of(spelling, asset.id, asset.name))):
            continue
        if scope == spelling.scope or (spelling.ignores_case and not has_quoted_table(definition)):
            found.append(check)
    return found


def _has_current_spelling(asset: ExistingAsset, checks: list[Check]) -> bool:
    return derived_prefix(asset.id) in {scope_prefix(check.spelling.scope) for check in checks if check.spelling}


def _is_identical(check: Check, asset: ExistingAsset, definition: str) -> bool:
    header, _, body = (check.definition or "").partition("\n")
    # Rich text does not keep the definition's line breaks.
    header_words, stored_words = header.lower().split(), definition.split()
    stored_header = [word.lower() for word in stored_words[: len(header_words)]]
    if not body or stored_header != header_words or stored_words[len(header_words) :] != body.split():
        return False
    return same_name(display_name(check), asset.display_name)
