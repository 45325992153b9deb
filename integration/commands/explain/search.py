"""Finds what the name given to --explain refers to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from integration.collibra.model import ExistingAsset
from integration.errors import ConfigError
from integration.identity import asset_id
from integration.model import Check, Dataset, Reject
from integration.report.text import one_line
from integration.sync.inputs import Inputs
from integration.sync.match.asset_names import dataset_in_name
from integration.sync.plan.changes import Plan
from integration.util.json_values import as_map, as_text
from integration.util.warnings import RunWarning

_UNLISTED = "Soda lists this check, but not its dataset. The check is not synced, and its asset stays as it is"


@dataclass(frozen=True, kw_only=True)
class Found:
    # Each dataset with those of its checks that match, or with all of them if the dataset itself matches.
    datasets: list[tuple[Dataset, list[Check]]]
    unreadable: list[Reject]
    # What the source said about items that it left out, such as checks that name no listed dataset.
    left_out: list[RunWarning]
    # Assets that no readable check uses.
    assets: list[ExistingAsset]
    # The existing asset of each check, by check key.
    asset_of: dict[str, ExistingAsset]


class _Pattern:
    """Remembers the names that it was compared with, to suggest the nearest."""

    def __init__(self, text: str) -> None:
        self._text = _folded(text)
        self._seen: dict[str, str] = {}

    def matches(self, names: Iterable[str], ids: Iterable[str | None] = ()) -> bool:
        by_folded = {_folded(name): name for name in names if name}
        self._seen.update(by_folded)
        # An id must be given in full, because a glob such as *ab* would match ids by chance.
        if any(each and _folded(each) == self._text for each in ids):
            return True
        return any(name == self._text or fnmatchcase(name, self._text) for name in by_folded)

    def nearest(self) -> list[str]:
        return [self._seen[name] for name in get_close_matches(self._text, self._seen, cutoff=0)]


def find(name: str, inputs: Inputs, plan: Plan, delimiter: str) -> Found:
    """Raises ConfigError, with the nearest names, if nothing matches."""
    pattern = _Pattern(name)
    current, snapshot = inputs.current, inputs.snapshot
    asset_of = _assets_by_check(inputs, plan)
    in_use = {asset.id for asset in asset_of.values()}
    existing = {each.id: each for each in (*current.derived, *current.respelt, *current.linked, *current.unlinked)}
    datasets = list(_datasets(pattern, inputs, asset_of))
    whole_datasets = {each.qualified_name for each, _ in datasets if pattern.matches(_names(each), [each.id])}
    keys = _keys(name.strip(), inputs)
    assets = []
    for asset in sorted(existing.values(), key=lambda each: (each.name, each.id)):
        if asset.id in in_use:
            continue
        dataset = dataset_in_name(asset, delimiter)
        is_named = pattern.matches([asset.display_name, dataset], [asset.id, asset.name])
        has_check_id = asset.id in keys or any(_folded(link.check_id) == _folded(name) for link in asset.links)
        if is_named or has_check_id or dataset in whole_datasets:
            assets.append(asset)
    found = Found(
        datasets=datasets,
        unreadable=[each for each in snapshot.rejects if pattern.matches([each.check, each.dataset], _ids(each))],
        left_out=[each for each in snapshot.warnings if each.case and pattern.matches(_parts(each.case))],
        assets=assets,
        asset_of=asset_of,
    )
    if not (found.datasets or found.unreadable or found.left_out):
        # The source keeps only the key of a check whose dataset it does not list.
        if keys & snapshot.existing_keys:
            found.left_out.append(RunWarning(_UNLISTED, name))
        elif not found.assets:
            nearest = ", ".join(map(one_line, pattern.nearest())) or "none"
            raise ConfigError(
                f"--explain {one_line(name)} matches no check or dataset. The nearest names are: {nearest}."
            )
    return found


def _datasets(
    pattern: _Pattern, inputs: Inputs, asset_of: dict[str, ExistingAsset]
) -> Iterator[tuple[Dataset, list[Check]]]:
    checks_by_dataset = defaultdict(list)
    for check in sorted(inputs.snapshot.checks, key=lambda each: (each.name, each.key)):
        checks_by_dataset[check.dataset.id].append(check)
    for dataset in sorted(inputs.snapshot.datasets, key=lambda each: (each.qualified_name, each.id)):
        checks = checks_by_dataset[dataset.id]
        if pattern.matches(_names(dataset), [dataset.id]):
            yield dataset, checks
            continue
        matching = []
        for check in checks:
            asset = asset_of.get(check.key)
            asset_ids = (asset.id, asset.name) if asset else ()
            if pattern.matches([check.name], [check.id, check.key, *asset_ids]):
                matching.append(check)
        if matching:
            yield dataset, matching


def _assets_by_check(inputs: Inputs, plan: Plan) -> dict[str, ExistingAsset]:
    existing = inputs.current.by_id()
    planned = {row.check.key: row.asset_id for row in plan.checks}
    # A check that a filter excludes is not in the plan, so an adopted asset is found by its link.
    linked = {link.check_id: asset for asset in inputs.current.linked for link in asset.links}
    assets = {}
    for check in inputs.snapshot.checks:
        asset = existing.get(planned.get(check.key, check.key))
        if asset is None and check.key not in planned:
            asset = linked.get(check.id)
        if asset:
            assets[check.key] = asset
    return assets


def _keys(check_id: str, inputs: Inputs) -> set[str]:
    return {asset_id(scope, each) for scope in inputs.current.scopes for each in {check_id, check_id.lower()}}


def _names(dataset: Dataset) -> list[str]:
    return [dataset.name, dataset.qualified_name]


def _ids(reject: Reject) -> list[str | None]:
    record = as_map(reject.record)
    return [as_text(record.get("id")), as_text(record.get("identity"))]


def _parts(case: str) -> list[str]:
    """A case is "dataset: check", or only one of them."""
    dataset, _, check = case.partition(": ")
    return [case, dataset, check]


def _folded(text: str) -> str:
    return text.strip().casefold()
