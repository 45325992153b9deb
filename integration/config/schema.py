"""Every config key, with its default. The `collibra` and `soda` sections are in service_sections.py."""

from collections.abc import Callable
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)

from integration import builtin_ids
from integration.config.fields import (
    NO_SECRET,
    AnyCase,
    Entry,
    Flag,
    Id,
    Ids,
    Integer,
    ListOnly,
    Number,
    OptionalInteger,
    RequiredId,
    RequiredText,
    Secret,
    Section,
    Text,
    TextMap,
    TextOrFlag,
    Texts,
    TextsMap,
)
from integration.config.notify_urls import check_password, is_mail_url, split_urls
from integration.config.service_sections import Collibra as Collibra
from integration.config.service_sections import Soda
from integration.config.variables import VARIABLE
from integration.util.durations import parse_duration

CUSTOM_KEY = "custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"


class Http(Section):
    max_workers: Integer = Field(default=8, ge=1, le=64, description="The number of concurrent requests per service.")
    timeout_seconds: Number = Field(default=60, gt=0, le=3600, description="The timeout of a request, in seconds.")
    retry_delay_seconds: Number = Field(
        default=1,
        ge=0,
        le=600,
        description="The initial backoff in seconds after an error, which doubles with each retry.",
    )
    rate_limit_wait_seconds: Number = Field(
        default=300,
        ge=0,
        le=86400,
        description="The maximum total wait in seconds for one request after 429 responses.",
    )
    ca_bundle: Text = Field(
        default="", description="A PEM file of CA certificates to trust in addition to the defaults."
    )


class Results(Section):
    stale_after_days: Integer = Field(
        default=35,
        ge=1,
        le=36500,
        description="The number of days after a check's last run when a pass is cleared and a failure is marked stale.",
    )


class HistorySettings(Section):
    url: Secret = Field(
        default=NO_SECRET,
        description="The SQLAlchemy URL of an SQLite or PostgreSQL database, or none. By default, a local file.",
    )


class RemovalSettings(Section):
    on_removed: Annotated[Literal["delete", "retire", "keep"], AnyCase] = Field(
        default="retire", description="What happens to the asset of a deleted check."
    )
    on_excluded: Annotated[Literal["delete", "retire", "keep"], AnyCase] = Field(
        default="retire", description="What happens to the asset of a check that a filter excludes."
    )
    max_assets: Integer = Field(
        default=250, ge=0, description="All removals are held if more assets than this would be removed."
    )
    max_percent: Number = Field(
        default=30,
        ge=0,
        le=100,
        description="All removals are held if more than this percentage of the active assets would be removed.",
    )
    percent_applies_above: Integer = Field(
        default=10, ge=0, description="The max_percent limit applies only if more assets than this would be removed."
    )
    retired_status_id: Id = Field(
        default=builtin_ids.OBSOLETE.id, description="The id or name of the status of a retired asset."
    )
    active_status_id: Id = Field(
        default=builtin_ids.CANDIDATE.id,
        description="The id or name of the status that a retired asset gets when its check returns.",
    )


class Rejects(Section):
    location: Text = Field(default="", description="The directory or bucket URL in which to store rejected records.")
    reject_type: Annotated[Literal["value", "percentage"], AnyCase] = Field(
        default="value", description="Whether reject_value is a count or a percentage."
    )
    reject_value: Number = Field(default=0, ge=0, description="How many rejected records still allow exit code 0.")


class Owners(Section):
    mode: Annotated[Literal["replace", "add"], AnyCase] = Field(
        default="add", description="Whether the owners from Collibra replace those in Soda or are added to them."
    )
    inherited: Flag = Field(
        default=True, description="Whether to use inherited owners as well as those set on the table itself."
    )
    all_datasets: Flag = Field(
        default=False, description="Whether to also write owners and dataset attributes to datasets without checks."
    )
    groups: Flag = Field(
        default=False,
        description="Whether to map a Collibra group to the Soda group of the same name, or else to its members.",
    )
    max_changes: Integer = Field(
        default=20, ge=0, description="All changes of owners are held if more datasets than this would change."
    )


class TableMappingEntry(Entry):
    datasource: Text = Field(default="*", description="A glob on the name of the data source.")
    dataset: RequiredText = Field(description="A glob on the qualified name of the dataset, in any letter case.")
    table: RequiredText = Field(
        description="The table's asset id, its full name with optional {name}, {schema} and {database}, or none."
    )


class CheckRelationEntry(Entry):
    attribute: RequiredText = Field(description="The check attribute in Soda that names the assets to link.")
    relation_type: RequiredId = Field(
        description="The id or name of the relation type that links the check and those assets."
    )
    domain: Id = Field(default="", description="The id or name of the domain in which to look for those assets.")


def _duration_or_never(text: str) -> str:
    if text.lower() == "never":
        return "never"
    if parse_duration(text) > timedelta(days=3650):
        raise ValueError("This is over ten years. Write never")
    return text


def _flag_or_types(value: object, validate: Callable[[object], object]) -> object:
    """Pydantic would report an error for each member of the union, under that member's internal name."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError("This should be true, false, or a list of relation types") from None


class NotifyEntry(Entry):
    url: Secret = Field(description="One or more Apprise URLs. They are secret, so give them as a variable.")
    datasets: Texts = Field(
        default=(), description="Globs on the names or qualified names of the datasets to report on."
    )
    roles: Ids = Field(
        default=(), description="The ids or names of the roles whose holders get an e-mail about their own tables."
    )

    downstream: Flag = Field(
        default=False, description="Whether the holders of the roles on assets that use a failing table are told too."
    )
    remind_after: Annotated[Text, AfterValidator(_duration_or_never)] = Field(
        default="7d", description="How often open failures are repeated in a reminder, such as 1d, or never."
    )

    @property
    def reminder_interval(self) -> timedelta | None:
        return None if self.remind_after == "never" else parse_duration(self.remind_after)

    @model_validator(mode="after")
    def _check_urls(self) -> Self:
        if self.downstream and not self.roles:
            raise ValueError("An entry with downstream needs roles")
        # --validate leaves an unset variable in place.
        for url in (each for each in split_urls(self.url.get_secret_value()) if not VARIABLE.match(each)):
            check_password(url)
            if self.roles and not is_mail_url(url):
                raise ValueError("An entry with roles needs an e-mail URL, which starts with mailtos:// or mailto://")
        return self


class CriticalColumns(Section):
    relation_type: Id = Field(
        default="", description="A column is critical if it has a relation of this type, given by id or name."
    )
    asset_type: Id = Field(
        default="",
        description="The id or name of the asset type that the other end of that relation must have or inherit from.",
    )
    attribute_type: Id = Field(
        default="",
        description="A column is critical if its attribute of this type (an id or name) has the given value.",
    )
    value: TextOrFlag = Field(
        default="", description="The value of that attribute: text in any letter case, a number, true or false."
    )
    tag: Text = Field(default="", description="A column is critical if it has this tag, in the same letter case.")

    @property
    def is_set(self) -> bool:
        return bool(self.relation_type or self.attribute_type or self.tag)


class TableSummary(Section):
    status_attribute: Id = Field(
        default="",
        description="The id or name of the attribute type for the status: Failing, Warning, Incomplete or Passing.",
    )
    score_attribute: Id = Field(
        default="",
        description="The id or name of the attribute type for the mean score of a table's checks, in percent.",
    )
    result_attribute: Id = Field(
        default="",
        description="The id or name of the attribute type for whether all of a table's checks have a current pass.",
    )
    failing_checks_attribute: Id = Field(
        default="", description="The id or name of the attribute type for how many of a table's checks warn or fail."
    )
    checks_without_result_attribute: Id = Field(
        default="",
        description="The id or name of the attribute type for how many checks have no result or a stale pass.",
    )
    total_checks_attribute: Id = Field(
        default="", description="The id or name of the attribute type for how many checks a table has."
    )
    last_run_attribute: Id = Field(
        default="", description="The id or name of the attribute type for the latest run date of a table's checks."
    )


class FailedRows(Section):
    location: Text = Field(default="", description="The directory or bucket URL in which to store samples.")
    link_template: Text = Field(
        default="", description="A template that turns a sample's path into a URL in your storage's console."
    )
    disable_samples: Flag = Field(default=False, description="Whether to store no samples at all.")
    samples_limit: Integer = Field(
        default=100, ge=0, description="The number of rows to keep from each sample, where 0 stores nothing."
    )
    exclude_columns: TextsMap = Field(
        default={}, description="Maps a dataset pattern to the patterns of columns that are never stored."
    )
    retention_days: OptionalInteger = Field(
        default=None, ge=1, le=36500, description="The number of days after which a sample is removed."
    )
    host: Text = Field(default="127.0.0.1", description="The address that --receive-samples listens on.")
    port: Integer = Field(default=8742, ge=0, le=65535, description="The port that --receive-samples listens on.")
    token: Secret = Field(default=NO_SECRET, description="The token that clients must send to the receiver.")
    max_body_mb: Integer = Field(
        default=32, ge=1, le=1024, description="The maximum size of a request to the receiver, in megabytes."
    )


class Tuning(Section):
    """constants.py has the same names in upper case."""

    max_retries: Integer = Field(
        default=3,
        ge=0,
        le=100,
        description="The number of retries after a server error, a connection error or an inconsistent listing.",
    )
    batch_size: Integer = Field(default=50, ge=1, description="The number of checks per bulk request.")
    default_page_size: Integer = Field(default=1000, ge=10, le=1000, description="The page size for pagination.")
    rate_limit_delay: Number = Field(
        default=2, gt=0, description="The initial backoff in seconds after a 429 response without Retry-After."
    )
    cache_max_size: Integer = Field(default=128, ge=1, description="The number of entries in each lookup cache.")


class Config(Section):
    collibra: Collibra = Field(
        default=Collibra(),
        description="The connection, types and domains. A key for an id also takes a public id, or a name in any case.",
    )
    soda: Soda = Field(default=Soda(), description="The connection to Soda Cloud, and what to read from Soda.")
    http: Http = Field(default=Http(), description="The concurrency, timeouts and certificates of requests.")
    results: Results = Field(default=Results(), description="When a check's result is stale.")
    history: HistorySettings = Field(default=HistorySettings(), description="Where the history is recorded.")
    removal: RemovalSettings = Field(
        default=RemovalSettings(), description="What happens to assets whose checks are no longer synced."
    )
    rejects: Rejects = Field(default=Rejects(), description="Where rejected records are stored, and their tolerance.")
    owners: Owners = Field(default=Owners(), description="How owners are written back to Soda.")
    table_mapping: Annotated[tuple[TableMappingEntry, ...], ListOnly] = Field(
        default=(), description="Entries that map datasets to tables, ahead of matching by name."
    )
    check_relations: Annotated[tuple[CheckRelationEntry, ...], ListOnly] = Field(
        default=(), description="Entries that link checks to other assets, such as business rules."
    )
    critical_columns: CriticalColumns = Field(
        default=CriticalColumns(), description="Which columns are critical when coverage is measured."
    )
    table_summary: TableSummary = Field(
        default=TableSummary(),
        description="The attributes that summarise a table's checks, each disabled until its key is set.",
    )
    dataset_attributes: TextMap = Field(
        default={},
        description="Maps a table's attribute type (id or name), domain, community or status to a Soda attribute.",
    )
    downstream: Annotated[Flag | Ids, Field(union_mode="left_to_right"), WrapValidator(_flag_or_types)] = Field(
        default=True,
        description="Whether to look up what uses a failing table, or further relation types to follow for that.",
    )
    notify: Annotated[tuple[NotifyEntry, ...], ListOnly] = Field(
        default=(), description="Entries that say who is told when a check fails, recovers or loses its result."
    )
    csv_separator: Annotated[Literal["comma", "semicolon", ",", ";"], AnyCase] = Field(
        default="comma", description="The separator in CSV reports. With semicolons, numbers have a decimal comma."
    )
    failed_rows: FailedRows = Field(default=FailedRows(), description="How failed-row samples are received and stored.")
    tuning: Tuning = Field(default=Tuning(), description="The retries, and the sizes of batches, pages and caches.")
    environment_overrides: Flag = Field(
        default=True, description="Whether environment variables such as COLLIBRA_PASSWORD override the config's keys."
    )
    strict: Flag = Field(default=True, description="Whether an unknown or repeated key is an error, not a warning.")

    _origin: str = "config"
    _warnings: tuple[str, ...] = ()

    @property
    def csv_uses_semicolons(self) -> bool:
        return self.csv_separator in ("semicolon", ";")

    @field_validator("notify")
    @classmethod
    def _downstream_is_on(cls, entries: tuple[NotifyEntry, ...], others: ValidationInfo) -> tuple[NotifyEntry, ...]:
        if others.data.get("downstream") is False and any(entry.downstream for entry in entries):
            raise ValueError("An entry has downstream: true, so the top-level downstream must not be false")
        return entries

    def with_origin(self, origin: str, warnings: list[str]) -> Self:
        config = self.model_copy()
        config._origin = origin
        config._warnings = tuple(warnings)
        return config

    def with_tuning(self, constants: Tuning) -> Self:
        """Take from `constants` each tuning value that the config does not set."""
        tuning = constants.model_copy(update=self.tuning.model_dump(exclude_unset=True))
        return self.model_copy(update={"tuning": tuning})

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._warnings

    def is_chosen(self, key: str) -> bool:
        """Whether the user chose the value of a dotted key. A default or one of Soda's placeholders is no choice."""
        value: object = self
        while key and isinstance(value, Section):
            name, _, key = key.partition(".")
            if name not in value.model_fields_set:
                return False
            value = getattr(value, name)
        if isinstance(value, dict):
            value = value.get(key)
        return not all(
            each in builtin_ids.SODA_PLACEHOLDERS for each in (value if isinstance(value, tuple) else [value])
        )

    def error_message(self, key: str, message: str) -> str:
        return error_message(self._origin, key, message)


def error_message(origin: str, key: str, message: str) -> str:
    return f"{origin}: {key}:\n  {message}"
