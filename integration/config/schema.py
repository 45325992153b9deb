"""Every config key, with its default. docs/configuration.md describes each."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from msgspec import defstruct, field
from msgspec.structs import replace

from integration.config import builtin_ids
from integration.config.builtin_attributes import BUILTIN_ATTRIBUTES
from integration.config.conversion import integer, number, one_of, to_text
from integration.config.entries import CheckRelationEntry as CheckRelationEntry
from integration.config.entries import CheckRelations, TableMapping
from integration.config.entries import TableMappingEntry as TableMappingEntry
from integration.config.fields import (
    CollibraUrl,
    Flag,
    Id,
    IdMap,
    Ids,
    Secret,
    SecretText,
    SodaUrl,
    Text,
    TextMap,
    TextOrFlag,
    Texts,
    TextsMap,
)
from integration.config.section import Section
from integration.config.summary_attributes import SUMMARY_ATTRIBUTES
from integration.model import ScoreMode

CUSTOM_KEY = "custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"
_NO_SECRET = SecretText("")


class CollibraGeneral(Section, frozen=True, kw_only=True):
    naming_delimiter: Annotated[str, to_text] = ">"
    passing_fraction_scale: Annotated[Literal["fraction", "percent"] | None, one_of("fraction", "percent")] = None
    score: Annotated[ScoreMode, one_of(*get_args(ScoreMode))] = "rows"
    datasource_prefixes: TextMap = field(default_factory=dict)


class AssetTypes(Section, frozen=True, kw_only=True):
    table_asset_type: Ids = (builtin_ids.TABLE.id,)
    column_asset_type: Ids = (builtin_ids.COLUMN.id,)
    soda_check_asset_type: Id = builtin_ids.METRIC.id
    dimension_asset_type: Id = builtin_ids.DIMENSION.id


def _id_fields(names: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    return [(name, Id, "") for name in names]


# Users' files have this misspelt key. It is accepted and ignored.
_MISSPELT_FIELD: tuple[str, Any, Any] = ("collira_row_count_attribute", Annotated[Any, lambda value: value], None)
AttributeTypes: Any = defstruct(
    "AttributeTypes",
    [*_id_fields(BUILTIN_ATTRIBUTES), _MISSPELT_FIELD],
    bases=(Section,),
    module=__name__,
    kw_only=True,
)
TableSummary: Any = defstruct(
    "TableSummary", _id_fields(SUMMARY_ATTRIBUTES), bases=(Section,), module=__name__, kw_only=True
)


class RelationTypes(Section, frozen=True, kw_only=True):
    table_column_to_check_relation_type: Id = builtin_ids.COMPLIES_TO.id
    table_to_check_relation_type: Id = ""
    check_to_dq_dimension_relation_type: Id = ""


class Responsibilities(Section, frozen=True, kw_only=True):
    owner_role_id: Id = ""


class Domains(Section, frozen=True, kw_only=True):
    soda_collibra_default_domain: Id = ""
    soda_collibra_domain_mapping: IdMap = field(default_factory=dict)
    data_quality_dimensions_domain: Id = builtin_ids.DIMENSIONS_DOMAIN.id


class Collibra(Section, frozen=True, kw_only=True):
    base_url: CollibraUrl = ""
    username: Text = ""
    password: Secret = _NO_SECRET
    client_id: Text = ""
    client_secret: Secret = _NO_SECRET
    token: Secret = _NO_SECRET
    previous_accounts: Texts = ()
    general: CollibraGeneral = CollibraGeneral()
    asset_types: AssetTypes = AssetTypes()
    attribute_types: AttributeTypes = AttributeTypes()
    relation_types: RelationTypes = RelationTypes()
    responsibilities: Responsibilities = Responsibilities()
    domains: Domains = Domains()


class SodaGeneral(Section, frozen=True, kw_only=True):
    filter_datasets_to_sync_to_collibra: Flag = True
    soda_no_collibra_dataset_skip_checks: Flag = False
    include_datasources: Texts = ()
    exclude_datasources: Texts = ()
    sync_monitors: Flag = True
    derive_row_metrics: Flag = False


class SodaAttributes(Section, frozen=True, kw_only=True):
    soda_collibra_sync_dataset_attribute: Text = "collibra_sync"
    soda_collibra_domain_dataset_attribute_name: Text = "rulebook"
    soda_dimension_attribute_name: Text = "dimension"
    custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id: IdMap = field(
        default_factory=lambda: {"description": builtin_ids.DESCRIPTION.id}
    )

    @property
    def custom(self) -> dict[str, str]:
        return self.custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id


class Soda(Section, frozen=True, kw_only=True):
    base_url: SodaUrl = ""
    api_key_id: Secret = _NO_SECRET
    api_key_secret: Secret = _NO_SECRET
    general: SodaGeneral = SodaGeneral()
    attributes: SodaAttributes = SodaAttributes()


class Http(Section, frozen=True, kw_only=True):
    max_workers: Annotated[int, integer(minimum=1, maximum=64)] = 8
    timeout_seconds: Annotated[float, number(maximum=3600, allow_zero=False)] = 60
    retry_delay_seconds: Annotated[float, number(maximum=600)] = 1
    rate_limit_wait_seconds: Annotated[float, number(maximum=86400)] = 300
    ca_bundle: Text = ""


class Results(Section, frozen=True, kw_only=True):
    stale_after_days: Annotated[int | None, integer(minimum=1, maximum=36500)] = None


class Removal(Section, frozen=True, kw_only=True):
    on_removed: Annotated[Literal["delete", "retire", "keep"], one_of("delete", "retire", "keep")] = "delete"
    on_excluded: Annotated[Literal["delete", "retire", "keep"], one_of("delete", "retire", "keep")] = "keep"
    max_assets: Annotated[int, integer(minimum=0)] = 250
    max_percent: Annotated[float, number(maximum=100)] = 30
    percent_applies_above: Annotated[int, integer(minimum=0)] = 10
    retired_status_id: Id = builtin_ids.OBSOLETE.id
    active_status_id: Id = builtin_ids.ACCEPTED.id

    @property
    def retires(self) -> bool:
        return "retire" in (self.on_removed, self.on_excluded)


class Rejects(Section, frozen=True, kw_only=True):
    location: Text = ""
    reject_type: Annotated[Literal["value", "percentage"], one_of("value", "percentage")] = "value"
    reject_value: Annotated[float, number()] = 0


class Owners(Section, frozen=True, kw_only=True):
    mode: Annotated[Literal["replace", "add"], one_of("replace", "add")] = "replace"
    inherited: Flag = True
    all_datasets: Flag = False
    groups: Flag = False


class FailedRows(Section, frozen=True, kw_only=True):
    location: Text = ""
    link_template: Text = ""
    disable_samples: Flag = False
    samples_limit: Annotated[int, integer(minimum=0)] = 100
    exclude_columns: TextsMap = field(default_factory=dict)
    retention_days: Annotated[int | None, integer(minimum=1, maximum=36500)] = None
    host: Text = "127.0.0.1"
    port: Annotated[int, integer(minimum=0, maximum=65535)] = 8742
    token: Secret = _NO_SECRET
    max_body_mb: Annotated[int, integer(minimum=1, maximum=1024)] = 32


class Tuning(Section, frozen=True, kw_only=True):
    """constants.py has the same names in upper case."""

    max_retries: Annotated[int, integer(minimum=0, maximum=100)] = 3
    batch_size: Annotated[int, integer(minimum=1)] = 50
    default_page_size: Annotated[int, integer(minimum=10, maximum=1000)] = 1000
    rate_limit_delay: Annotated[float, number(allow_zero=False)] = 2
    cache_max_size: Annotated[int, integer(minimum=1)] = 128


class CriticalColumns(Section, frozen=True, kw_only=True):
    relation_type: Id = ""
    asset_type: Id = ""
    attribute_type: Id = ""
    value: TextOrFlag = ""
    tag: Text = ""

    @property
    def is_set(self) -> bool:
        return bool(self.relation_type or self.attribute_type or self.tag)


class Config(Section, frozen=True, kw_only=True):
    collibra: Collibra = Collibra()
    soda: Soda = Soda()
    http: Http = Http()
    results: Results = Results()
    removal: Removal = Removal()
    rejects: Rejects = Rejects()
    owners: Owners = Owners()
    table_mapping: TableMapping = ()
    check_relations: CheckRelations = ()
    critical_columns: CriticalColumns = CriticalColumns()
    table_summary: TableSummary = TableSummary()
    dataset_attributes: TextMap = field(default_factory=dict)
    failed_rows: FailedRows = FailedRows()
    tuning: Tuning = Tuning()
    environment_overrides: Flag = True

    _origin: str = "config"
    _warnings: tuple[str, ...] = ()
    _tuning_keys: tuple[str, ...] = ()

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        return replace(super().from_mapping(values), _tuning_keys=tuple(values.get("tuning", ())))

    def with_origin(self, origin: str, warnings: list[str]) -> "Config":
        return replace(self, _origin=origin, _warnings=tuple(warnings))

    def with_tuning(self, constants: Tuning) -> "Config":
        """Take from `constants` each tuning value that the config does not set."""
        given = {name: getattr(self.tuning, name) for name in self._tuning_keys}
        return replace(self, tuning=replace(constants, **given))

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings

    def error_message(self, key: str, message: str) -> str:
        return error_message(self._origin, key, message)


def error_message(origin: str, key: str, message: str) -> str:
    return f"{origin}: {key}:\n  {message}"
