"""The full name and the display name of a check's asset."""

import re
import unicodedata

from integration.collibra.model import ExistingAsset
from integration.identity import derived_prefix
from integration.model import Check, Dataset

_MAX_LENGTH = 2000
_CONTINUES_A_NAME = re.compile(r"\s*[\w.$#-]")
# A full name ends in this many characters of the asset's id, which makes it unique in its domain.
_SUFFIX_LENGTH = 8
# The characters that Java or Python would trim.
_PADDING = "".join(char for char in map(chr, range(0x3001)) if char <= " " or char.isspace())


def display_name(check: Check) -> str:
    return _truncate(check.name, _MAX_LENGTH) or check.id


def full_name(check: Check, asset_id: str, delimiter: str) -> str:
    parts = filter(None, (check.dataset.qualified_name, check.column, check.name))
    name = delimiter.join(map(str.strip, parts))
    return f"{_truncate(name, _MAX_LENGTH - _SUFFIX_LENGTH - 1)} {asset_id[-_SUFFIX_LENGTH:]}"


def normalised(name: str) -> str:
    """The form in which names are compared, because a server may normalise Unicode or collapse spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).split())


def same_name(first: str, second: str) -> bool:
    return first == second or normalised(first) == normalised(second)


def without_suffix(name: str) -> str:
    return name[: -_SUFFIX_LENGTH - 1]


def dataset_in_name(asset: ExistingAsset, delimiter: str) -> str:
    """The dataset in a full name that the sync generated. Empty for any other name."""
    dataset, found, _ = asset.name.partition(delimiter)
    if found and asset.name.endswith(f" {asset.id[-_SUFFIX_LENGTH:]}"):
        return dataset
    return ""


def column_in_name(asset: ExistingAsset, delimiter: str) -> str | None:
    """The column in a full name that the sync generated. Empty for a check without one, and None for any other name."""
    dataset = dataset_in_name(asset, delimiter)
    rest = without_suffix(asset.name).removeprefix(dataset + delimiter)
    if dataset and rest.endswith(asset.display_name):
        return rest.removesuffix(asset.display_name).removesuffix(delimiter)
    return None


def has_moved(asset: ExistingAsset, dataset: Dataset, delimiter: str) -> bool:
    """Whether the asset's check was on another dataset. Only a full name that the sync generated tells."""
    if not derived_prefix(asset.id):
        return False
    name, start = asset.name.lower(), dataset.qualified_name.strip().lower()
    if not name.startswith(start):
        return True
    rest = name[len(start) :]
    if delimiter.lower() not in rest:
        return False  # The name was written with another delimiter, which may be a dot or a dash.
    return not rest.startswith(delimiter.lower()) and bool(_CONTINUES_A_NAME.match(rest))


def _truncate(name: str, length: int) -> str:
    """Collibra may trim a name, and as a Java program it may count the length in UTF-16 units."""
    if 2 * len(name) <= length:
        return name.strip(_PADDING)
    units = name.strip(_PADDING).encode("utf-16-le")[: 2 * length]
    return units.decode("utf-16-le", errors="ignore").strip(_PADDING)
