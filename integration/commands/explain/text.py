"""The text of --explain: what a dry run decided about some checks and datasets, and the config keys behind it.

Nothing is decided here. Each line describes a value that the run put in its inputs, its catalog or its plan.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC

from integration.collibra.client import asset_url
from integration.collibra.downstream import Subject, Users, first_few
from integration.collibra.model import CatalogAsset, labels_of
from integration.commands.explain.search import find
from integration.config import Config
from integration.errors import ServiceError
from integration.model import STALE, Check, Dataset
from integration.report.change_details import ChangeDetails, attribute_details, owner_details
from integration.report.suggestions import suggestion_lines
from integration.report.text import one_line
from integration.sync.downstream import failing_subjects
from integration.sync.inputs import Inputs
from integration.sync.match.classify import Catalog, CheckAsset
from integration.sync.match.selection import attribute_texts
from integration.sync.match.tables import SHARED_TABLE, TableMatch
from integration.sync.plan.changes import AssetChange, Plan, PlannedCheck, Suggestion
from integration.sync.plan.checks.relations import why_no_table
from integration.util.text import matches_glob

_MAX_DATASETS = 5
_MAX_ITEMS = 10
_LABEL_WIDTH = 9
_MAX_LINE = 500
_SCORE_SOURCES = {
    "rows": "the share of passing rows",
    "rows_or_result": "the share of passing rows, or else the result",
    "result": "the result",
}


@dataclass(frozen=True, slots=True)
class _Decision:
    label: str
    text: str
    key: str = ""
    details: Sequence[str] = ()


ReadUsers = Callable[[Collection[Subject]], Users]


def explain(name: str, inputs: Inputs, catalog: Catalog, plan: Plan, config: Config, read_users: ReadUsers) -> str:
    """Raises ConfigError if the name matches nothing."""
    found = find(name, inputs, catalog, config.collibra.general.naming_delimiter)
    explainer = _Explainer(inputs, catalog, plan, config, read_users)
    blocks = [explainer.dataset_lines(dataset, checks) for dataset, checks in found.datasets[:_MAX_DATASETS]]
    blocks.append(_omitted("datasets", [each.qualified_name for each, _ in found.datasets[_MAX_DATASETS:]]))
    for reject in found.unreadable[:_MAX_ITEMS]:
        text = f"{reject.reason} It is not synced, and its asset shows no pass."
        blocks.append(_block(f"Unreadable: {_joined(reject.dataset, reject.check)}", [_Decision("Rejected", text)]))
    blocks.append(_omitted("unreadable records", [each.check for each in found.unreadable[_MAX_ITEMS:]]))
    for warning in found.left_out[:_MAX_ITEMS]:
        blocks.append(_block(f"In Soda: {warning.case}", [_Decision("Warning", f"{warning.message}.")]))
    blocks.append(_omitted("warnings", [str(each.case) for each in found.left_out[_MAX_ITEMS:]]))
    for asset in found.assets[:_MAX_ITEMS]:
        blocks.append(_block(f"Asset {asset.name} (id {asset.id})", explainer.unused_asset_steps(asset)))
    blocks.append(_omitted("assets", [each.display_name for each in found.assets[_MAX_ITEMS:]]))
    blocks.append(["Nothing was written."])
    text = "\n\n".join("\n".join(block) for block in blocks if block)
    shown = [dataset for dataset, _ in found.datasets[:_MAX_DATASETS]]
    suggestions = [each for each in plan.suggestions if any(_is_for(each, dataset) for dataset in shown)]
    return "\n".join([text, *suggestion_lines(suggestions)])


def _is_for(suggestion: Suggestion, dataset: Dataset) -> bool:
    # Datasets of several data sources can have the same qualified name.
    same_source = matches_glob(dataset.datasource, suggestion.datasource)
    return same_source and dataset.qualified_name in suggestion.datasets


class _Explainer:
    def __init__(self, inputs: Inputs, catalog: Catalog, plan: Plan, config: Config, read_users: ReadUsers) -> None:
        self._read_users = read_users
        self._inputs = inputs
        self._plan = plan
        self._catalog = catalog
        self._details = ChangeDetails(plan)
        self._config = config
        self._asset_of = catalog.by_key
        self._rows = {row.check.key: row for row in plan.checks}
        self._skipped = {each.dataset.id: each for each in inputs.selection.skipped}
        self._skipped_checks = {each.check.key: each for each in inputs.selection.skipped_checks}
        # Each change by asset id, with the reason if it is held.
        self._changes: defaultdict[str, list[tuple[AssetChange, str | None]]] = defaultdict(list)
        for change in plan.changes:
            self._changes[change.asset_id].append((change, None))
        for hold in plan.holds:
            for change in hold.changes:
                self._changes[change.asset_id].append((change, hold.reason))

    def dataset_lines(self, dataset: Dataset, checks: Sequence[Check]) -> list[str]:
        title = f"Dataset {dataset.qualified_name} (data source {dataset.datasource or 'unknown'})"
        steps = [*self._filters(dataset), *self._domain(dataset), *self._table(dataset), *self._downstream(checks)]
        lines = _block(title, steps)
        for check in checks[:_MAX_ITEMS]:
            lines += ["", *_indented(_block(f"Check {check.name} (id {check.id})", self._check_steps(check)))]
        if len(checks) > _MAX_ITEMS:
            lines += ["", *_indented(_omitted("checks", [each.name for each in checks[_MAX_ITEMS:]]))]
        if closing := [*self._write_back(dataset), *self._warnings(dataset)]:
            lines += ["", *_indented(_step_lines(closing))]
        return lines

    def unused_asset_steps(self, asset: CheckAsset) -> Iterator[_Decision]:
        leftover = next((each for each in self._plan.leftovers if each.asset_id == asset.id), None)
        if leftover:
            yield _Decision("Check", f"The asset is a leftover: {leftover.reason}.", "--retire-leftovers")
        elif asset.check_key in self._inputs.snapshot.existing_keys:
            yield _Decision("Check", "Soda lists its check, but the check cannot be synced.")
        else:
            yield _Decision("Check", "No check that was read from Soda uses this asset.", "removal.on_removed")
        yield _Decision("Asset", self._state(asset))
        yield from self._expiry(asset)
        yield from self._change_steps(asset.id)

    def _filters(self, dataset: Dataset) -> Iterator[_Decision]:
        soda = self._config.soda
        if skipped := self._skipped.get(dataset.id):
            yield _Decision("Filters", f"Skipped. {skipped.reason}", skipped.key)
        elif self._inputs.scope.is_cloud and soda.general.filter_datasets_to_sync_to_collibra:
            text = f"Selected: its attribute '{soda.attributes.soda_collibra_sync_dataset_attribute}' is set."
            yield _Decision("Filters", text, "soda.general.filter_datasets_to_sync_to_collibra")
        else:
            yield _Decision("Filters", "Selected: no filter excludes it.")

    def _domain(self, dataset: Dataset) -> Iterator[_Decision]:
        domain = self._inputs.selection.domains.get(dataset.id)
        if domain is None:
            return
        name = self._inputs.resolved.names.get(domain, domain)
        attribute = self._config.soda.attributes.soda_collibra_domain_dataset_attribute_name
        value = ", ".join(attribute_texts(dataset, attribute)) or "not set"
        default = self._config.collibra.domains.soda_collibra_default_domain
        if domain == self._inputs.resolved.domain_ids.get(default):
            text = f"{name}, the default. The attribute '{attribute}' is {value}."
            yield _Decision("Domain", text, "collibra.domains.soda_collibra_default_domain")
        else:
            text = f"{name}, because the attribute '{attribute}' is {value}."
            yield _Decision("Domain", text, "collibra.domains.soda_collibra_domain_mapping")

    def _table(self, dataset: Dataset) -> Iterator[_Decision]:
        match = self._inputs.matches.tables.get(dataset.id)
        if match is None:
            if not dataset.path:
                yield _Decision("Table", "None: Soda names no table.")
            return
        if match.is_mapped_to_none:
            yield _Decision("Table", "None: the config says that the dataset has no table.", match.key)
            return
        details = [f"Looked for a table {match.wanted}"] if match.wanted else []
        if match.table:
            text = f"{match.table.name}, {'mapped' if match.key.startswith('table_mapping') else 'matched by name'}."
        elif match.is_partial:
            text = f"None. {why_no_table(match)}"
        elif match.candidates:
            text = f"None: {len(match.candidates):,} tables fit, and the sync does not guess."
        else:
            text = "None: no table fits."
        details += _candidates("Fits", [each for each in match.candidates if each != match.table])
        shown = {*match.candidates, match.table}
        details += _candidates("Same name", [each for each in match.same_name if each not in shown])
        yield _Decision("Table", text, match.key, details)

    def _downstream(self, checks: Sequence[Check]) -> Iterator[_Decision]:
        subjects = failing_subjects(self._rows[each.key] for each in checks if each.key in self._rows)
        if not (subjects and self._inputs.resolved.downstream_paths):
            return
        try:
            users = sorted({asset for assets in self._read_users(subjects).values() for asset in assets})
        except ServiceError as error:
            yield _Decision("Used by", f"What uses the table could not be read: {error}", "downstream")
            return
        (shown, rest), url = first_few(users), self._config.collibra.base_url
        details = [f"{each.type_name}: {each.name} {asset_url(url, each.id)}" for each in shown]
        details += [f"and {rest:,} more, which a run's reports list"] * bool(rest)
        yield _Decision(
            "Used by", f"Assets that use the table or a failing column: {len(users):,}.", "downstream", details
        )

    def _check_steps(self, check: Check) -> Iterator[_Decision]:
        row = self._rows.get(check.key)
        asset = self._asset_of.get(check.key)
        if row:
            yield from self._column(check)
            reasons = [each.reason for each in row.unlinked]
            if row.subject and not self._inputs.matches.table_of(check.dataset):
                reasons.append("The existing link stays while no table matches.")
            yield _Decision("Link", f"To {row.subject}." if row.subject else "No table or column.", details=reasons)
            yield _Decision("Asset", self._origin(row, asset))
            yield self._result(check, row)
            yield self._score(row)
            for reject in self._plan.rejects:
                if reject.check_key == check.key:
                    yield _Decision("Rejected", reject.message)
            yield from self._change_steps(row.asset_id)
            return
        if skipped := self._skipped_checks.get(check.key):
            yield _Decision("Filters", f"Skipped. {skipped.reason}", skipped.key)
        else:
            yield _Decision("Filters", "Skipped with its dataset.")
        if asset:
            yield _Decision("Asset", f"{asset.id}. {self._state(asset)}", "removal.on_excluded")
            yield from self._expiry(asset)
            yield from self._change_steps(asset.id)
        else:
            yield _Decision("Asset", "None, and a sync creates none.")

    def _column(self, check: Check) -> Iterator[_Decision]:
        table = self._inputs.matches.table_of(check.dataset)
        if not check.column:
            yield _Decision("Column", "None: the check is on the whole dataset.")
        elif not self._inputs.resolved.column_relation:
            text = f"{check.column} is not looked up: links to columns are disabled."
            yield _Decision("Column", text, "collibra.relation_types.table_column_to_check_relation_type")
        elif table is None:
            yield _Decision("Column", f"{check.column} is not looked up, because the dataset has no table.")
        else:
            candidates = self._inputs.matches.columns[table.id, check.column]
            text = f"{check.column} fits {len(candidates):,} of the table's columns."
            yield _Decision("Column", text, "collibra.asset_types.column_asset_type", _candidates("Fits", candidates))

    def _origin(self, row: PlannedCheck, asset: CheckAsset | None) -> str:
        if asset is None:
            return f"{row.asset_id}, to be created. The id is derived from the check's."
        if row.adopted:
            return f"{asset.id}, adopted because it links to the check. {self._state(asset)}"
        if asset.id != row.check.key:
            return f"{asset.id}, derived from an earlier id of the check. {self._state(asset)}"
        return f"{asset.id}, derived from the check's id. {self._state(asset)}"

    def _state(self, asset: CheckAsset) -> str:
        domain = self._inputs.resolved.names.get(asset.domain, asset.domain)
        if asset.domain not in self._inputs.resolved.domains:
            domain += ", which is not a configured domain"
        if asset.is_retired:
            return f"It is retired, in {domain}."
        return f"It is in {domain}."

    def _expiry(self, asset: CheckAsset) -> Iterator[_Decision]:
        if asset.counts and asset.result.is_stale:
            yield _Decision(
                "Result", "Its last result is stale, so the asset shows no pass.", "results.stale_after_days"
            )

    def _result(self, check: Check, row: PlannedCheck) -> _Decision:
        text = f"{check.status}, with no date of a last run."
        if check.last_run:
            text = f"{check.status}, last run on {check.last_run:%Y-%m-%d}."
        if since := row.check.failing_since:
            text += f" It has been failing since {since.astimezone(UTC):%Y-%m-%d}."
        days = self._config.results.stale_after_days
        if row.is_stale:
            effect = "shows none" if row.check.passed is None else "keeps the failure"
            text += f" The latest result is stale after {days:g} days, so the asset {effect}."
        elif row.is_kept:
            text += f" The asset keeps the result that it has: {row.check.status}."
        return _Decision("Result", text, "results.stale_after_days" if row.is_stale else "")

    def _score(self, row: PlannedCheck) -> _Decision:
        mode = self._config.collibra.general.score
        rows = row.check.rows
        counts = "The check has no usable row counts."
        if rows.fraction is not None and rows.passed is None:
            counts = f"{rows.fraction:.2%} of the rows pass."
        elif rows.fraction is not None:
            counts = f"{rows.passed:,} of {rows.loaded:,} rows pass."
        if row.score is not None:
            return _Decision(
                "Score", f"{row.score:g}%, from {_SCORE_SOURCES[mode]}. {counts}", "collibra.general.score"
            )
        if row.check.status == STALE:
            return _Decision("Score", "None: the result is stale.", "results.stale_after_days")
        if row.check.passed is None:
            return _Decision("Score", "None: the check has no result.")
        return _Decision(
            "Score", f"None: a score comes from {_SCORE_SOURCES[mode]}. {counts}", "collibra.general.score"
        )

    def _change_steps(self, asset_id: str) -> Iterator[_Decision]:
        if asset_id not in self._changes:
            yield _Decision("Sync", "Would change nothing.")
            return
        for change, held_reason in self._changes[asset_id]:
            details = list(map(str, self._details.of(change)))
            text = f"{change.action} the asset"
            if change.removal:
                text += f", because {change.removal.reason}"
            if held_reason:
                yield _Decision("Held", f"A sync would {text}, but this is held.", details=[held_reason, *details])
            else:
                yield _Decision("Sync", f"Would {text}.", details=details)

    def _write_back(self, dataset: Dataset) -> Iterator[_Decision]:
        inputs = self._inputs
        if not inputs.scope.is_cloud or dataset.id in self._skipped:
            return
        match = inputs.matches.tables.get(dataset.id)
        update = next((each for each in self._plan.updates if each.dataset.id == dataset.id), None)
        held = [(hold, each) for hold in self._plan.holds for each in hold.updates if each.dataset.id == dataset.id]
        role_key = "collibra.responsibilities.owner_role_id"
        if not inputs.resolved.owner_role:
            yield _Decision("Owners", "Not synced: no owner role is set.", role_key)
        elif match is None or match.table is None:
            yield _Decision("Owners", "Not synced: the dataset has no table.")
        elif not match.confirmed:
            yield _Decision("Owners", "Not synced: the table is missing from its source, or shared.", "table_mapping")
        elif inputs.write_back.soda_owners is None:
            details = [each.reason for each in inputs.write_back.rejects]
            yield _Decision("Owners", "Not synced: they could not be read.", details=details)
        else:
            holders = labels_of(inputs.write_back.table_owners.get(match.table.id, ()))
            yield _Decision("Owners", f"In Collibra: {', '.join(holders) or 'none'}.", role_key)
            in_soda = ", ".join(sorted(each.label for each in dataset.owners)) or "none"
            outcome = "would change" if held or (update and update.owners) else "would keep"
            yield _Decision("", f"In Soda: {in_soda}. A sync {outcome} them.", "owners.mode")
        for hold, held_update in held:
            details = [hold.reason, *map(str, owner_details(held_update))]
            yield _Decision("Held", "The change of owners is held.", details=details)
        if update:
            details = [str(each) for each in (*owner_details(update), *attribute_details(update))]
            yield _Decision("Sync", "Would update the dataset in Soda.", details=details)
        for reject in self._plan.rejects:
            if reject.kind == "dataset" and reject.dataset == dataset.qualified_name:
                yield _Decision("Rejected", reject.message)

    def _warnings(self, dataset: Dataset) -> Iterator[_Decision]:
        sources = self._inputs.matches.tables.get(dataset.id, TableMatch()).shared_by
        for message in sorted({each.message for each in self._plan.warnings if dataset.id in each.about}):
            details = [f"Data sources: {', '.join(sources)}"] if message == SHARED_TABLE else []
            yield _Decision("Warning", f"{message.rstrip('.')}.", details=details)


def _candidates(label: str, assets: Sequence[CatalogAsset]) -> list[str]:
    lines = [f"{label}: {each.name} (id {each.id})" for each in assets[:_MAX_ITEMS]]
    if len(assets) > _MAX_ITEMS:
        lines.append(f"{label}: {len(assets) - _MAX_ITEMS:,} more")
    return lines


def _omitted(kind: str, names: Sequence[str]) -> list[str]:
    if not names:
        return []
    listed = ", ".join(map(one_line, names[:_MAX_ITEMS]))
    if len(names) > _MAX_ITEMS:
        listed += ", …"
    return [f"Not shown: {len(names):,} more {kind} ({listed}). Give a narrower name to see them."]


def _block(title: str, steps: Iterable[_Decision]) -> list[str]:
    return [one_line(title, _MAX_LINE), *_indented(_step_lines(steps))]


def _step_lines(steps: Iterable[_Decision]) -> Iterator[str]:
    """Every text passes through one_line, so a name can neither control the terminal nor start a line."""
    for step in steps:
        key = f" [{one_line(step.key)}]" if step.key else ""
        yield f"{step.label:<{_LABEL_WIDTH}}{one_line(step.text, _MAX_LINE)}{key}"
        for detail in step.details:
            yield f"{'':<{_LABEL_WIDTH}}  {one_line(detail, width=None)}"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _joined(*names: str) -> str:
    return ": ".join(filter(None, names))
