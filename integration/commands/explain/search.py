"""Finds what the name given to --explain refers to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

from integration.errors import ConfigError
from integration.identity import asset_id
from integration.model import Check, Dataset, Reject
from integration.report.text import one_line
from integration.sync.inputs import Inputs
from integration.sync.match.asset_names import dataset_in_name
from integration.sync.match.classify import Catalog, CheckAsset
from integration.util.json_values import as_map, as_text
from integration.util.text import matches_glob
from integration.util.warnings import RunWarning

_UNLISTED = "Soda lists this check, but not its dataset. The check is not synced, and its asset shows no pass"


@dataclass(frozen=True, kw_only=True)
class Found:
    # Each dataset with those of its checks that match, or with all of them if the dataset itself matches.
    datasets: list[tuple[Dataset, list[Check]]]
    unreadable: list[Reject]
    # What the source said about items that it left out, such as checks that name no listed dataset.
    left_out: list[RunWarning]
    # Assets that no readable check uses.
    assets: list[CheckAsset]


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
        return any(matches_glob(name, self._text) for name in by_folded)

    def nearest(self) -> list[str]:
        return [self._seen[name] for name in get_close_matches(self._text, self._seen, cutoff=0)]


def find(name: str, inputs: Inputs, catalog: Catalog, delimiter: str) -> Found:
    """Raises ConfigError, with the nearest names, if nothing matches."""
    pattern = _Pattern(name)
    snapshot = inputs.snapshot
    in_use = {catalog.by_key[check.key].id for check in snapshot.checks if check.key in catalog.by_key}
    unused = (asset for asset in catalog.assets.values() if asset.is_managed and asset.id not in in_use)
    datasets = list(_datasets(pattern, inputs, catalog.by_key))
    whole_datasets = {each.qualified_name for each, _ in datasets if pattern.matches(_names(each), [each.id])}
    keys = _keys(name.strip(), inputs)
    assets = []
    for asset in sorted(unused, key=lambda each: (each.name, each.id)):
        dataset = dataset_in_name(asset, delimiter)
        is_named = pattern.matches([asset.display_name, dataset], [asset.id, asset.name])
        if is_named or asset.check_key in keys or dataset in whole_datasets:
            assets.append(asset)
    found = Found(
        datasets=datasets,
        unreadable=[each for each in snapshot.rejects if pattern.matches([each.check, each.dataset], _ids(each))],
        left_out=[each for each in snapshot.warnings if pattern.matches(each.about)],
        assets=assets,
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
    pattern: _Pattern, inputs: Inputs, asset_of: Mapping[str, CheckAsset]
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


def _keys(check_id: str, inputs: Inputs) -> set[str]:
    return {asset_id(scope, each) for scope in inputs.id_scopes for each in {check_id, check_id.lower()}}


def _names(dataset: Dataset) -> list[str]:
    return [dataset.name, dataset.qualified_name]


def _ids(reject: Reject) -> list[str | None]:
    record = as_map(reject.record)
    return [as_text(record.get("id")), as_text(record.get("identity"))]


def _folded(text: str) -> str:
    return text.strip().casefold()
