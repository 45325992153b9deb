"""Reads both services and drafts the contracts. It writes nothing."""

from collections.abc import Iterable, Mapping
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
from integration.commands.drafts.text import ContractWriter, dataset_parts, file_name
from integration.config import Config
from integration.errors import ConfigError, SyncError
from integration.model import Dataset
from integration.soda.cloud.client import SodaClient
from integration.sync.match.selection import select, split_at_commas
from integration.sync.match.tables import TableMatch
from integration.sync.options import Options
from integration.sync.plan.checks.relations import why_no_table
from integration.sync.read.inputs import read_tables
from integration.sync.resolve import require_types
from integration.util.concurrency import CancelToken
from integration.util.progress import Progress, no_progress
from integration.util.warnings import RunWarning

_NO_TABLE = "Datasets with no unique matching table in Collibra get no draft"
_LEFT_OUT = "Checks that cannot be drafted. Write them yourself"
_UNUSABLE_NAME = "Datasets whose name Soda Core would split at a slash. Correct the line `dataset:` in their drafts"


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


def draft_contracts(
    config: Config, options: Options, cancel: CancelToken, progress: Progress = no_progress
) -> Contracts:
    with closing(SodaClient(config, cancel, progress)) as soda, closing(CollibraClient(config, cancel)) as collibra:
        model = read_configured_metamodel(collibra, config, retires=False)
        resolved = resolve_config(config, model, retires=False)
        _require_columns(resolved, config)
        source = cloud_source(soda, config, options)
        snapshot = source.read()
        if snapshot.incomplete_reason:
            raise SyncError(f"{snapshot.incomplete_reason}, so a draft could repeat an existing check. Run again.")
        selection = select(snapshot, source.capabilities, config, options)
        matches = read_tables(collibra, resolved, config, selection.datasets)
        tables, warnings = _matched_tables(selection.datasets, matches.tables)
        reader = CatalogReader(collibra, model, resolved, config.collibra.general.naming_delimiter)
        columns = reader.columns({table for _, table in tables}, matches.known_tables)
        published = read_published_checks(collibra, resolved, columns, source.scopes(), config)

    dimension, *_ = split_at_commas(config.soda.attributes.soda_dimension_attribute_name) or ("dimension",)
    writer = ContractWriter(config.collibra.base_url, dimension)
    drafts, problems = [], []
    for dataset, table in tables:
        existing = checks_in_soda(selection.checks.get(dataset.id, ())) | published[table.id]
        draft = draft_contract(columns[table.id], existing)
        problems += [RunWarning(_LEFT_OUT, f"{dataset.qualified_name}: {reason}") for reason in draft.left_out]
        if not draft.checks:
            continue
        if VARIABLE.search("/".join(dataset_parts(dataset))):
            problems.append(RunWarning(_LEFT_OUT, f"{dataset.qualified_name}: Soda would read its name as a variable"))
            continue
        if any("/" in part for part in dataset_parts(dataset)):
            problems.append(RunWarning(_UNUSABLE_NAME, dataset.qualified_name))
        count = sum(check.kind is not None for check in draft.checks)
        text = writer.text(dataset, table, draft)
        drafts.append(Contract(file_name(dataset), text, count, len(draft.checks) - count))
    warnings += [*map(RunWarning, config.warnings), *snapshot.warnings, *selection.warnings, *reader.warnings]
    return Contracts(sorted(drafts, key=lambda each: (each.file_name, each.text)), len(tables), warnings, problems)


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
