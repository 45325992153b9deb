"""Which links stay while no single table matches a dataset, as after a rename in Collibra or a typo in the config."""

import re

from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.model import ExistingAsset, StoredRelation
from integration.identity import derived_prefix
from integration.model import Dataset, unquoted
from integration.sync.plan.inputs import TableMatch

_CONTINUES_A_NAME = re.compile(r"\s*[\w.$#-]")


def kept_links(
    asset: ExistingAsset | None, dataset: Dataset, resolved: ResolvedConfig, delimiter: str
) -> list[StoredRelation]:
    """The asset's relations to tables and columns, unless its check has moved to another dataset."""
    if asset is None or has_moved(asset, dataset, delimiter):
        return []
    uses = resolved.subject_uses() + [each.use for each in resolved.former_relations if each.kind == "subject"]
    return [relation for relation in asset.relations if (relation.type, relation.own_end) in uses]


def has_moved(asset: ExistingAsset, dataset: Dataset, delimiter: str) -> bool:
    """A generated full name starts with the dataset that the check had. An adopted asset's name does not tell."""
    if not derived_prefix(asset.id):
        return False
    name, start = asset.name.lower(), dataset.qualified_name.strip().lower()
    if not name.startswith(start):
        return True
    rest = name[len(start) :]
    if delimiter.lower() not in rest:
        return False  # The name was written with another delimiter, which may be a dot or a dash.
    return not rest.startswith(delimiter.lower()) and bool(_CONTINUES_A_NAME.match(rest))


def names_column(full_name: str, column: str) -> bool:
    """Whether the full name ends in the column, with any delimiter. `order_id` does not end in `id`."""
    name = re.escape(unquoted(column))
    return bool(re.search(rf"(?<![\w$]){name}\W*(\(column\)\s*)?$", full_name, re.IGNORECASE))


def shows_table(asset: ExistingAsset, relation: StoredRelation, dataset: Dataset, match: TableMatch) -> bool:
    """Soda's script guessed between tables, so an adopted asset's link counts only where there is nothing to guess."""
    if derived_prefix(asset.id):
        return True
    return not match.candidates and dataset.path[-1].lower() in relation.other_name.lower()
