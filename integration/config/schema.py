"""Every config key, with its default. docs/configuration.md describes each."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, SecretStr, create_model

from integration.config import builtin_ids
from integration.config.builtin_attributes import BUILTIN_ATTRIBUTES
from integration.config.fields import (
    CollibraUrl,
    Entries,
    Entry,
    Flag,
    Folded,
    Id,
    IdMap,
    Ids,
    Listed,
    Mapped,
    RequiredText,
    Secret,
    SodaUrl,
    Text,
    TextMap,
)
from integration.config.summary_attributes import SUMMARY_ATTRIBUTES
from integration.model import ScoreMode

CUSTOM_KEY = "custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"
_NO_SECRET = SecretStr("")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True, allow_inf_nan=False)


class CollibraGeneral(Section):
    naming_delimiter: str = ">"
    passing_fraction_scale: Annotated[Literal["fraction", "percent"] | None, Folded] = None
    score: Annotated[ScoreMode, Folded] = "rows"
    datasource_prefixes: TextMap = {}


class AssetTypes(Section):
    table_asset_type: Ids = (builtin_ids.TABLE.id,)
    column_asset_type: Ids = (builtin_ids.COLUMN.id,)
    soda_check_asset_type: Id = builtin_ids.METRIC.id
    dimension_asset_type: Id = builtin_ids.DIMENSION.id


_BUILTIN_KEYS: dict[str, Any] = dict.fromkeys(BUILTIN_ATTRIBUTES, (Id, ""))
_BuiltinAttributeTypes = create_model("_BuiltinAttributeTypes", __base__=Section, **_BUILTIN_KEYS)


class AttributeTypes(_BuiltinAttributeTypes):  # type: ignore[valid-type, misc]
    # Users' files have this misspelt key. It is accepted and ignored.
    collira_row_count_attribute: Any = None


_SUMMARY_KEYS: dict[str, Any] = dict.fromkeys(SUMMARY_ATTRIBUTES, (Id, ""))
TableSummary = create_model("TableSummary", __base__=Section, **_SUMMARY_KEYS)


class RelationTypes(Section):
    table_column_to_check_relation_type: Id = builtin_ids.COMPLIES_TO.id
    table_to_check_relation_type: Id = ""
    check_to_dq_dimension_relation_type: Id = ""


class Responsibilities(Section):
    owner_role_id: Id = ""


class Domains(Section):
    soda_collibra_default_domain: Id = ""
    soda_collibra_domain_mapping: IdMap = {}
    data_quality_dimensions_domain: Id = builtin_ids.DIMENSIONS_DOMAIN.id


class Collibra(Section):
    base_url: CollibraUrl = ""
    username: Text = ""
    password: Secret = _NO_SECRET
    client_id: Text = ""
    client_secret: Secret = _NO_SECRET
    token: Secret = _NO_SECRET
    previous_accounts: Annotated[tuple[Text, ...], Listed] = ()
    general: CollibraGeneral = CollibraGeneral()
    asset_types: AssetTypes = AssetTypes()
    attribute_types: AttributeTypes = AttributeTypes()
    relation_types: RelationTypes = RelationTypes()
    responsibilities: Responsibilities = Responsibilities()
    domains: Domains = Domains()


class SodaGeneral(Section):
    filter_datasets_to_sync_to_collibra: Flag = True
    soda_no_collibra_dataset_skip_checks: Flag = False
    include_datasources: Annotated[tuple[Text, ...], Listed] = ()
    exclude_datasources: Annotated[tuple[Text, ...], Listed] = ()
    sync_monitors: Flag = True
    derive_row_metrics: Flag = False


class SodaAttributes(Section):
    soda_collibra_sync_dataset_attribute: Text = "collibra_sync"
    soda_collibra_domain_dataset_attribute_name: Text = "rulebook"
    soda_dimension_attribute_name: Text = "dimension"
    custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id: IdMap = {
        "description": builtin_ids.DESCRIPTION.id
    }

    @property
    def custom(self) -> dict[str, str]:
        return self.custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id


class Soda(Section):
    base_url: SodaUrl = ""
    api_key_id: Secret = _NO_SECRET
    api_key_secret: Secret = _NO_SECRET
    general: SodaGeneral = SodaGeneral()
    attributes: SodaAttributes = SodaAttributes()


class Http(Section):
    max_workers: int = Field(default=8, ge=1, le=64)
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    retry_delay_seconds: float = Field(default=1, ge=0, le=600)
    rate_limit_wait_seconds: float = Field(default=300, ge=0, le=86400)
    ca_bundle: Text = ""


class Results(Section):
    stale_after_days: int | None = Field(default=None, ge=1, le=36500)


class Removal(Section):
    on_removed: Annotated[Literal["delete", "retire", "keep"], Folded] = "delete"
    on_excluded: Annotated[Literal["delete", "retire", "keep"], Folded] = "keep"
    max_assets: int = Field(default=250, ge=0)
    max_percent: float = Field(default=30, ge=0, le=100)
    percent_applies_above: int = Field(default=10, ge=0)
    retired_status_id: Id = builtin_ids.OBSOLETE.id
    active_status_id: Id = builtin_ids.ACCEPTED.id

    @property
    def retires(self) -> bool:
        return "retire" in (self.on_removed, self.on_excluded)


class Rejects(Section):
    location: Text = ""
    reject_type: Annotated[Literal["value", "percentage"], Folded] = "value"
    reject_value: float = Field(default=0, ge=0)


class Owners(Section):
    mode: Annotated[Literal["replace", "add"], Folded] = "replace"
    inherited: Flag = True
    all_datasets: Flag = False
    groups: Flag = False


class FailedRows(Section):
    location: Text = ""
    link_template: Text = ""
    disable_samples: Flag = False
    samples_limit: int = Field(default=100, ge=0)
    exclude_columns: Annotated[dict[str, Annotated[tuple[Text, ...], Listed]], Mapped] = {}
    retention_days: int | None = Field(default=None, ge=1, le=36500)
    host: Text = "127.0.0.1"
    port: int = Field(default=8742, ge=0, le=65535)
    token: Secret = _NO_SECRET
    max_body_mb: int = Field(default=32, ge=1, le=1024)


class Tuning(Section):
    """constants.py has the same names in upper case."""

    max_retries: int = Field(default=3, ge=0, le=100)
    batch_size: int = Field(default=50, ge=1)
    default_page_size: int = Field(default=1000, ge=10, le=1000)
    rate_limit_delay: float = Field(default=2, gt=0)
    cache_max_size: int = Field(default=128, ge=1)


class TableMappingEntry(Section):
    # An ignored key could make an entry match more datasets than it should.
    model_config = ConfigDict(extra="forbid")

    datasource: Text = "*"
    dataset: RequiredText
    table: RequiredText


class Config(Section):
    collibra: Collibra = Collibra()
    soda: Soda = Soda()
    http: Http = Http()
    results: Results = Results()
    removal: Removal = Removal()
    rejects: Rejects = Rejects()
    owners: Owners = Owners()
    table_mapping: Annotated[tuple[Annotated[TableMappingEntry, Entry], ...], Entries] = ()
    table_summary: TableSummary = TableSummary()  # type: ignore[valid-type]
    dataset_attributes: TextMap = {}
    failed_rows: FailedRows = FailedRows()
    tuning: Tuning = Tuning()
    environment_overrides: Flag = True

    _origin: str = PrivateAttr("config")
    _warnings: tuple[str, ...] = PrivateAttr(())

    def with_tuning(self, constants: Tuning) -> "Config":
        """Take from `constants` each tuning value that the config does not set."""
        tuning = constants.model_copy(update=self.tuning.model_dump(exclude_unset=True))
        return self.model_copy(update={"tuning": tuning})

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings

    def error_message(self, key: str, message: str) -> str:
        return error_message(self._origin, key, message)


def error_message(origin: str, key: str, message: str) -> str:
    return f"{origin}: {key}:\n  {message}"
