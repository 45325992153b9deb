"""Finds the checks that started failing, recovered or lost their result, by comparing their assets before and after."""

from dataclasses import dataclass
from typing import Literal

from integration.collibra.model import CatalogAsset

TransitionKind = Literal["failing", "recovered", "lost"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Transition:
    kind: TransitionKind
    asset_id: str
    # The qualified name. It is empty if neither the run nor the asset's name tells.
    dataset: str
    check: str
    column: str | None = None
    table: CatalogAsset | None = None
    # "fail", "warn" or "pass", or for a lost result why there is none, such as "stale" or "notEvaluated".
    status: str
    failed_rows: int | None = None
    loaded_rows: int | None = None
    soda_url: str | None = None
