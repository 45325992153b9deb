"""The config's `collibra` and `soda` sections."""

from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from integration import builtin_ids
from integration.attributes.checks import BUILTIN_ATTRIBUTES
from integration.config.fields import (
    NO_SECRET,
    AnyCase,
    CollibraUrl,
    Flag,
    Id,
    IdMap,
    Ids,
    Secret,
    Section,
    SodaUrl,
    Text,
    TextMap,
    Texts,
)
from integration.model import ScoreMode


class CollibraGeneral(Section):
    naming_delimiter: str = Field(
        default=">", description="The separator between the segments of a full name in Collibra."
    )
    passing_fraction_scale: Annotated[Literal["fraction", "percent"] | None, AnyCase] = Field(
        default=None,
        description="The scale of the passing fraction: by default percent for the built-in type, else a fraction.",
    )
    score: Annotated[ScoreMode, AnyCase] = Field(
        default="rows_or_result",
        description="Whether a check's score comes from its rows, its rows or else its result, or its result.",
    )
    datasource_prefixes: TextMap = Field(
        default={}, description="Maps a Soda data source to the prefix of its tables' full names in Collibra."
    )


class AssetTypes(Section):
    table_asset_type: Ids = Field(
        default=(builtin_ids.TABLE.id,), description="The id or name of the asset type of tables, or a list of them."
    )
    column_asset_type: Ids = Field(
        default=(builtin_ids.COLUMN.id,), description="The id or name of the asset type of columns, or a list of them."
    )
    soda_check_asset_type: Id = Field(
        default=builtin_ids.METRIC.id,
        description="The id or name of the asset type of the assets that represent checks.",
    )
    dimension_asset_type: Id = Field(
        default=builtin_ids.DIMENSION.id, description="The id or name of the asset type of data quality dimensions."
    )


_ATTRIBUTE_FIELDS: dict[str, Any] = {
    key: (
        Id,
        Field(default="", description=f"The id or name of the attribute type for a check's {attribute.default.name}."),
    )
    for key, attribute in BUILTIN_ATTRIBUTES.items()
}
AttributeTypes: Any = create_model(
    "AttributeTypes",
    __base__=Section,
    __module__=__name__,
    **_ATTRIBUTE_FIELDS,
    collira_row_count_attribute=(
        Any,
        Field(default=None, description="Accepted with this spelling for compatibility, and ignored."),
    ),
)


class RelationTypes(Section):
    table_column_to_check_relation_type: Id = Field(
        default=builtin_ids.COMPLIES_TO.id,
        description="The id or name of the relation type that links a check and its column.",
    )
    table_to_check_relation_type: Id = Field(
        default="",
        description="The id or name of the relation type that links a check and its table, by default as for columns.",
    )
    check_to_dq_dimension_relation_type: Id = Field(
        default="", description="The id or name of the relation type that links a check and a dimension."
    )


class Responsibilities(Section):
    owner_role_id: Id = Field(
        default="", description="The id or name of the role whose holders become dataset owners in Soda."
    )


class Domains(Section):
    soda_collibra_default_domain: Id = Field(
        default="",
        description="The id or name of the domain for the checks of datasets that the mapping does not cover.",
    )
    soda_collibra_domain_mapping: IdMap = Field(
        default={}, description="Maps the value of a dataset's domain attribute to the id or name of a domain."
    )
    data_quality_dimensions_domain: Id = Field(
        default=builtin_ids.DIMENSIONS_DOMAIN.id, description="The id or name of the domain that holds the dimensions."
    )


class Collibra(Section):
    base_url: CollibraUrl = Field(default="", description="The URL of Collibra, with or without /rest/2.0.")
    username: Text = Field(default="", description="The user name for Basic authentication.")
    password: Secret = Field(default=NO_SECRET, description="The password for Basic authentication.")
    client_id: Text = Field(default="", description="The client id for OAuth client credentials.")
    client_secret: Secret = Field(default=NO_SECRET, description="The client secret for OAuth client credentials.")
    token: Secret = Field(default=NO_SECRET, description="A bearer token that is valid for the whole run.")
    previous_accounts: Texts = Field(
        default=(), description="The names or ids of users whose custom attributes and relations the sync also manages."
    )
    general: CollibraGeneral = Field(
        default=CollibraGeneral(), description="How tables are named and scores are written."
    )
    asset_types: AssetTypes = Field(default=AssetTypes(), description="The asset types that the sync uses.")
    attribute_types: AttributeTypes = Field(
        default=AttributeTypes(), description="The attributes of a check's asset, each disabled until its key is set."
    )
    relation_types: RelationTypes = Field(
        default=RelationTypes(), description="The relation types that link a check to other assets."
    )
    responsibilities: Responsibilities = Field(
        default=Responsibilities(), description="The Collibra role that gives a dataset its owners."
    )
    domains: Domains = Field(
        default=Domains(),
        description="The domains of checks and dimensions. A name can be qualified as Community>Domain.",
    )


class SodaGeneral(Section):
    filter_datasets_to_sync_to_collibra: Flag = Field(
        default=True,
        description="Whether to sync only datasets whose sync attribute is set, and is not false, no, off or 0.",
    )
    soda_no_collibra_dataset_skip_checks: Flag = Field(
        default=False, description="Whether to skip a dataset that has no unique matching table in Collibra."
    )
    include_datasources: Texts = Field(
        default=(), description="Globs for the data sources to sync, or an empty list to sync all of them."
    )
    exclude_datasources: Texts = Field(
        default=(), description="Globs for the data sources to leave out, even if they are included."
    )
    sync_monitors: Flag = Field(default=True, description="Whether to sync metric monitors as well as checks.")
    derive_row_metrics: Flag = Field(default=True, description="Whether to derive row counts for Soda v3 checks.")


class SodaAttributes(Section):
    soda_collibra_sync_dataset_attribute: Text = Field(
        default="collibra_sync", description="The dataset attribute that marks a dataset to be synced."
    )
    soda_collibra_domain_dataset_attribute_name: Text = Field(
        default="rulebook", description="The dataset attribute that the domain mapping reads."
    )
    soda_dimension_attribute_name: Text = Field(
        default="dimension",
        description="The check attribute that names a check's dimensions, or an empty value to disable dimensions.",
    )
    custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id: IdMap = Field(
        default={"description": builtin_ids.DESCRIPTION.id},
        description="Maps a check attribute in Soda to the id or name of an attribute type in Collibra.",
    )

    sync_monitors: Any = Field(default=None, description="Ignored here, as by Soda's script. Set it under general.")

    @property
    def custom(self) -> dict[str, str]:
        return self.custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id


class Soda(Section):
    base_url: SodaUrl = Field(default="", description="The URL of the Soda Cloud API for your region.")
    api_key_id: Secret = Field(default=NO_SECRET, description="The id of the Soda Cloud API key.")
    api_key_secret: Secret = Field(default=NO_SECRET, description="The secret of the Soda Cloud API key.")
    general: SodaGeneral = Field(default=SodaGeneral(), description="Which datasets and checks are synced.")
    attributes: SodaAttributes = Field(default=SodaAttributes(), description="The Soda attributes that the sync reads.")
