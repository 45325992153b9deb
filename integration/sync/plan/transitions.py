"""Finds the checks that started failing, recovered or lost their result, by comparing their assets before and after."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from integration.attributes.checks import LINK, RESULT, STATUS
from integration.collibra import rich_text
from integration.collibra.model import CatalogAsset, ExistingAsset
from integration.identity import linked_checks
from integration.model import STALE, Check, Dataset
from integration.sync.match.classify import Catalog
from integration.sync.match.stored_results import StoredResult, stored_result
from integration.sync.plan.changes import AssetChange, Plan, PlannedCheck
from integration.sync.plan.future import asset_after

# In the order in which they are listed.
TransitionKind = Literal["failing", "recovered", "lost"]

_MAX_SHOWN = 50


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

    @property
    def details(self) -> str:
        if self.kind != "failing" or self.failed_rows is None:
            return self.status
        of_all = "" if self.loaded_rows is None else f" of {self.loaded_rows:,}"
        return f"{self.status}, failed rows: {self.failed_rows:,}{of_all}"

    def __str__(self) -> str:
        check = f"{self.check} [column {self.column}]" if self.column else self.check
        place = self.table.name if self.table else self.dataset
        return " ".join(f"{': '.join(filter(None, (self.kind, place, check)))} ({self.details})".split())


def transition_lines(transitions: Sequence[Transition]) -> Iterator[str]:
    yield from map(str, transitions[:_MAX_SHOWN])
    if len(transitions) > _MAX_SHOWN:
        yield f"and {len(transitions) - _MAX_SHOWN:,} more, which --report-json lists"


def adds_failing_check(plan: Plan, catalog: Catalog) -> bool:
    """Only then do the transitions depend on whether the run is a first load."""
    return any(row.check.passed is False and row.asset_id not in catalog.assets for row in plan.checks)


def find_transitions(
    catalog: Catalog,
    applied: Iterable[AssetChange],
    rows: Iterable[PlannedCheck],
    table_of: Callable[[Dataset], CatalogAsset | None],
    is_first_load: bool,
) -> tuple[Transition, ...]:
    """`catalog` is the state before `applied`. Only an asset whose result or status was written is looked at."""
    resolved = catalog.resolved
    types = {resolved.attributes[key].id for key in (RESULT, STATUS) if key in resolved.attributes}
    changes = {
        change.asset_id: change
        for change in applied
        if not (change.removal or (is_first_load and change.action == "create"))
        and any(value.type.id in types for value in change.values)
    }
    if not changes:
        return ()
    checks = {row.asset_id: row.check for row in rows if row.asset_id in changes}
    is_result_new = _is_result_attribute_new(catalog)
    found = []
    for asset_id, change in changes.items():
        before, check = catalog.assets.get(asset_id), checks.get(asset_id)
        stands_for_check = check is not None or (before is not None and before.counts and not before.is_surplus)
        if not stands_for_check or (before and is_result_new):
            continue
        after = asset_after(before, change, resolved.account_id)
        result = stored_result(after, resolved, catalog.staleness)
        old_status = before.result.status if before else None
        # Without the status attribute, only the check tells a warning from a failure.
        new_status = check.status if check and check.passed is result.passed is False else result.status
        if kind := _kind(old_status, new_status):
            found.append(
                Transition(
                    kind=kind,
                    asset_id=asset_id,
                    dataset=change.dataset,
                    check=change.check,
                    column=change.column or None,
                    table=(table_of(check.dataset) if check else None) or _linked_table(after, catalog),
                    status=new_status or _why_lost(check, result),
                    failed_rows=(check or result).rows.failed if new_status else None,
                    loaded_rows=(check or result).rows.loaded if new_status else None,
                    soda_url=check.url if check else _linked_url(after, catalog),
                )
            )
    kinds = get_args(TransitionKind)
    return tuple(sorted(found, key=lambda each: (kinds.index(each.kind), each.dataset, each.check, each.asset_id)))


def _kind(old: str | None, new: str | None) -> TransitionKind | None:
    if old == new:
        return None
    if new is None:
        return "lost"
    if new == "pass":
        return "recovered" if old else None
    return None if old == "fail" else "failing"


def _is_result_attribute_new(catalog: Catalog) -> bool:
    """Whether the assets have scores but none has a result, so that it is unknown which of them failed before."""
    has_scores = False
    for result in (asset.result for asset in catalog.counted()):
        if result.passed is not None:
            return False
        has_scores |= result.score is not None
    return has_scores


def _why_lost(check: Check | None, result: StoredResult) -> str:
    if check is None:
        return STALE if result.is_stale else "notEvaluated"
    # If Collibra refuses a new result, the outdated one is removed.
    return check.status if check.passed is None else "rejected"


def _linked_table(asset: ExistingAsset, catalog: Catalog) -> CatalogAsset | None:
    tables = catalog.state.table_of
    linked = (tables[each.other] for each in catalog.subjects_of(asset) if each.other in tables)
    return min(linked, key=lambda table: table.id, default=None)


def _linked_url(asset: ExistingAsset, catalog: Catalog) -> str | None:
    link = catalog.resolved.attributes.get(LINK)
    texts = [str(each.value) for each in asset.values if link and each.type == link.id]
    urls = (url for text in texts for url in rich_text.parse(text).targets or (text,))
    return next((url for url in urls if rich_text.is_web_url(url) and linked_checks(url)), None)
