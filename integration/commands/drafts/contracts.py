"""Reads both services and drafts the contracts. It writes nothing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass

from integration.api import cloud_source
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset
from integration.collibra.read.metamodel import read_configured_metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.collibra.resolve.resolver import resolve_config
from integration.commands.drafts.catalog import CatalogReader
from integration.commands.drafts.existing_checks import checks_in_soda, read_published_checks
from integration.commands.drafts.rules import VARIABLE, draft_contract
from integration.commands.drafts.text import ContractWriter, contract_name, dataset_parts, file_name
from integration.config import Config
from integration.errors import ConfigError, ServiceError, SyncError
from integration.model import Dataset, DatasetAttribute, named
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.directory import read_check_attributes
from integration.sync.gather import match_to_tables
from integration.sync.match.selection import select, split_at_commas
from integration.sync.match.tables import TableMatch
from integration.sync.plan.checks.relations import why_no_table
from integration.sync.resolve import require_types
from integration.sync.scope import Scope
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress, no_progress
from integration.util.warnings import RunWarning

_NO_TABLE = "Datasets with no unique matching table in Collibra get no draft"
_LEFT_OUT = "Checks that cannot be drafted. Write them yourself"
_UNUSABLE_NAME = "Soda Core would split the dataset's name at a slash. Correct the line `dataset:` in the draft"
_NO_PREFIX = "Soda Cloud reports no database or schema for the dataset. Complete the line `dataset:` in the draft"
_V3_SOURCE = "The data source is on Soda v3. Migrate it to v4 before you use the draft, because contracts need v4"
_NO_DIMENSIONS = "The drafted checks have no dimension"


@dataclass(frozen=True, slots=True)
class Contract:
    file_name: str
    text: str
    check_count: int
    # How many critical columns have only a comment that asks for a check.
    comment_count: int


@dataclass(frozen=True, slots=True)
class Contracts:
    drafts: list[Contract]
    # The datasets that have a table.
    dataset_count: int
    warnings: list[RunWarning]
    # What the user must write or correct in the drafts.
    problems: list[RunWarning]


def draft_contracts(config: Config, scope: Scope, cancel: CancelToken, progress: Progress = no_progress) -> Contracts:
    with closing(SodaClient(config, cancel, progress)) as soda, closing(CollibraClient(config, cancel)) as collibra:
        model = read_configured_metamodel(collibra, config)
        resolved = resolve_config(config, model)
        _require_columns(resolved, config)
        source = cloud_source(soda, config, scope)
        snapshot = source.read()
        if snapshot.incomplete_reason:
            raise SyncError(f"{snapshot.incomplete_reason}, so a draft could repeat an existing check. Run again.")
        selection = select(snapshot, scope, config)
        matches = match_to_tables(collibra, resolved, config, selection.datasets)
        tables, warnings = _matched_tables(selection.datasets, matches.tables)
        reader = CatalogReader(collibra, model, resolved, config.collibra.general.naming_delimiter)
        unique_tables = {table for _, table in tables}
        columns = reader.columns(unique_tables, matches.known_tables)
        published = read_published_checks(collibra, resolved, unique_tables, columns, source.scopes(), config)
        attribute, attribute_warnings = _read_dimension_attribute(soda, config)

    writer = ContractWriter(config.collibra.base_url, attribute)
    drafts, problems = [], []
    for dataset, table in tables:
        existing = checks_in_soda(selection.checks.get(dataset.id, ()), table, columns) | published[table.id]
        draft = draft_contract(columns.by_table[table.id], existing)
        problems += [RunWarning(_LEFT_OUT, f"{dataset.qualified_name}: {reason}") for reason in draft.left_out]
        if not draft.checks:
            continue
        if VARIABLE.search(contract_name(dataset)):
            problems.append(RunWarning(_LEFT_OUT, f"{dataset.qualified_name}: Soda would read its name as a variable"))
            continue
        dataset_warnings = list(_dataset_warnings(dataset))
        warnings += [RunWarning(each, dataset.qualified_name) for each in dataset_warnings]
        if any("/" in part for part in dataset_parts(dataset)):
            problems.append(RunWarning(_UNUSABLE_NAME, dataset.qualified_name))
            dataset_warnings.append(_UNUSABLE_NAME)
        count = sum(check.kind is not None for check in draft.checks)
        text = writer.text(dataset, table, draft, dataset_warnings)
        drafts.append(Contract(file_name(dataset), text, count, len(draft.checks) - count))
    warnings += [*map(RunWarning, config.warnings), *snapshot.warnings, *selection.warnings, *reader.warnings]
    warnings += attribute_warnings if drafts else []
    return Contracts(sorted(drafts, key=lambda each: (each.file_name, each.text)), len(tables), warnings, problems)


def _dataset_warnings(dataset: Dataset) -> Iterator[str]:
    if dataset.datasource_version == "3":
        yield _V3_SOURCE
    if len(dataset.path) < 2:
        yield _NO_PREFIX


def _read_dimension_attribute(soda: SodaClient, config: Config) -> tuple[DatasetAttribute | None, list[RunWarning]]:
    name, *_ = split_at_commas(config.soda.attributes.soda_dimension_attribute_name) or ("dimension",)
    try:
        attribute = named({each.name: each for each in read_check_attributes(soda)}, name)
    except ServiceError as error:
        return None, [RunWarning(f"{_NO_DIMENSIONS}, because Soda's check attributes cannot be read: {error}")]
    return attribute, [] if attribute else [RunWarning(f"{_NO_DIMENSIONS}: Soda has no check attribute {name}.")]


def _require_columns(resolved: ResolvedConfig, config: Config) -> None:
    require_types(resolved, config)
    needed = ("collibra.asset_types.column_asset_type", "critical_columns")
    if errors := [config.error_message(key, text) for key, text in resolved.errors.items() if key.startswith(needed)]:
        raise ConfigError(errors)


def _matched_tables(
    datasets: Iterable[Dataset], matches: Mapping[str, TableMatch]
) -> tuple[list[tuple[Dataset, CatalogAsset]], list[RunWarning]]:
    tables, warnings = [], []
    for dataset in datasets:
        match = matches.get(dataset.id)
        if match and match.table:
            tables.append((dataset, match.table))
        elif match and not match.is_mapped_to_none:
            warnings.append(RunWarning(_NO_TABLE, f"{dataset.qualified_name}: {why_no_table(match)}"))
    return tables, warnings
