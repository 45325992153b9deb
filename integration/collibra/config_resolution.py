"""Resolves every configured id against the tenant's metamodel, and disables the features whose ids are invalid."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from integration.collibra.attribute_values import AttributeType
from integration.collibra.model import Metamodel, RelationType
from integration.config import builtin_ids
from integration.config.builtin_attributes import BUILTIN_ATTRIBUTES
from integration.config.schema import CUSTOM_KEY, Config

DEFAULT_DOMAIN_KEY = "collibra.domains.soda_collibra_default_domain"
TABLE_METADATA_FIELDS = ("domain", "community", "status")


@dataclass
class ResolvedConfig:
    """The valid ids of a config. An empty id, or an absent entry, means that its feature is disabled."""

    account_id: str = ""
    account_name: str = ""
    check_type: str = ""
    table_type: str = ""
    column_type: str = ""
    dimension_type: str = ""
    dimension_domain: str = ""
    subject_relation: str = ""
    dimension_relation: str = ""
    owner_role: str = ""
    retired_status: str = ""
    active_status: str = ""
    # The built-in attributes by config key, and the custom ones by Soda's attribute name.
    attributes: dict[str, AttributeType] = field(default_factory=dict)
    custom: dict[str, AttributeType] = field(default_factory=dict)
    # By the Soda dataset attribute that each fills: an attribute type of the table, or one of TABLE_METADATA_FIELDS.
    table_metadata: dict[str, AttributeType | str] = field(default_factory=dict)
    # The configured domains for checks that exist.
    domains: set[str] = field(default_factory=set)
    # The names of the domains and statuses, by id.
    names: dict[str, str] = field(default_factory=dict)
    # These three are by config key.
    found: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)


def domain_keys(config: Config) -> dict[str, str]:
    """The domains for checks, by config key."""
    domains = config.collibra.domains
    mapped = domains.soda_collibra_domain_mapping.items()
    keys = {f"collibra.domains.soda_collibra_domain_mapping.{name}": domain_id for name, domain_id in mapped}
    default = domains.soda_collibra_default_domain
    return {DEFAULT_DOMAIN_KEY: default, **keys} if default else keys


def resolve_config(config: Config, metamodel: Metamodel, retires: bool) -> ResolvedConfig:
    """`retires` says whether the run needs the retired and active statuses."""
    return _Resolver(config, metamodel).check(retires)


class _Resolver:
    def __init__(self, config: Config, metamodel: Metamodel) -> None:
        self._config = config
        self._model = metamodel
        self._used_by: dict[str, str] = {}
        self._domain_names = {domain_id: domain.name for domain_id, domain in metamodel.domains.items()}
        self._resolved = ResolvedConfig(
            account_id=metamodel.account_id,
            account_name=metamodel.account_name,
            names={**self._domain_names, **metamodel.statuses},
        )

    def check(self, retires: bool) -> ResolvedConfig:
        self._check_asset_types()
        self._check_attribute_types()
        self._check_subject_relation()
        self._check_dimensions()
        self._check_domains()
        self._check_table_metadata()
        role = self._config.collibra.responsibilities.owner_role_id
        key = "collibra.responsibilities.owner_role_id"
        self._resolved.owner_role = self._known(key, role, "role", self._model.roles, builtin_ids.OWNER.name)
        if retires:
            self._resolved.retired_status = self._status("retired_status_id", builtin_ids.OBSOLETE)
            self._resolved.active_status = self._status("active_status_id", builtin_ids.ACCEPTED)
        return self._resolved

    def _known(self, key: str, given: str, what: str, names: Mapping[str, str], default: str = "") -> str:
        if given in names:
            self._resolved.found[key] = names[given]
            return given
        if given:
            self._resolved.errors[key] = f"Collibra has no {what} {given}.{_suggestion(names, default, given)}"
        return ""

    def _disable(self, key: str, message: str) -> None:
        self._resolved.found.pop(key, None)
        self._resolved.errors[key] = message

    def _status(self, name: str, default: builtin_ids.BuiltinId) -> str:
        given = getattr(self._config.removal, name)
        return self._known(f"removal.{name}", given, "status", self._model.statuses, default.name)

    def _asset_type(self, name: str, default: builtin_ids.BuiltinId) -> str:
        key, given = f"collibra.asset_types.{name}", getattr(self._config.collibra.asset_types, name)
        names = self._model.asset_types
        misprint = default is builtin_ids.COLUMN and given == builtin_ids.MISPRINTED_COLUMN.id and given in names
        if misprint and "column" not in names[given].casefold():
            self._disable(key, f'{given} is "{names[given]}", not a column type.{_suggestion(names, default.name)}')
            return ""
        return self._known(key, given, "asset type", names, default.name)

    def _check_asset_types(self) -> None:
        resolved = self._resolved
        resolved.table_type = self._asset_type("table_asset_type", builtin_ids.TABLE)
        resolved.column_type = self._asset_type("column_asset_type", builtin_ids.COLUMN)
        resolved.check_type = self._asset_type("soda_check_asset_type", builtin_ids.METRIC)
        others = filter(None, (resolved.table_type, resolved.column_type))
        if resolved.check_type and any(self._model.is_a(other, resolved.check_type) for other in others):
            hint = _suggestion(self._model.asset_types, builtin_ids.METRIC.name)
            self._disable("collibra.asset_types.soda_check_asset_type", f"This type holds tables or columns.{hint}")
            resolved.check_type = ""

    def _check_attribute_types(self) -> None:
        for name, builtin in BUILTIN_ATTRIBUTES.items():
            key = f"collibra.attribute_types.{name}"
            given = getattr(self._config.collibra.attribute_types, name)
            attribute = self._attribute_type(key, given, builtin.default.name, builtin.kinds, builtin.needs_decimals)
            if attribute:
                self._resolved.attributes[name] = attribute
        for name, given in self._config.soda.attributes.custom.items():
            if attribute := self._attribute_type(f"soda.attributes.{CUSTOM_KEY}.{name}", given, name.replace("_", " ")):
                self._resolved.custom[name] = attribute

    def _attribute_type(
        self, key: str, given: str, default: str, kinds: tuple[str, ...] = (), decimals: bool = False
    ) -> AttributeType | None:
        names = {each.id: each.name for each in self._model.attribute_types.values()}
        if not self._known(key, given, "attribute type", names, default):
            return None
        attribute, hint = self._model.attribute_types[given], _suggestion(names, default, but=given)
        if kinds and attribute.kind not in kinds:
            self._disable(key, f'"{attribute.name}" is a {attribute.kind} type, not {" or ".join(kinds)}.{hint}')
        elif decimals and attribute.integer:
            self._disable(key, f'"{attribute.name}" takes whole numbers only, and this value has decimals.{hint}')
        elif self._used_by.setdefault(given, key) != key:
            self._disable(key, f'"{attribute.name}" is already filled by {self._used_by[given]}.{hint}')
        else:
            self._warn_if_unassigned(key, attribute)
            return attribute
        return None

    def _warn_if_unassigned(self, key: str, attribute: AttributeType) -> None:
        assignment, check_type = self._model.assignment, self._model.asset_types.get(self._resolved.check_type)
        if assignment and attribute.id not in assignment.characteristics:
            self._resolved.warnings[key] = (
                f'"{attribute.name}" is not assigned to the asset type "{check_type}", so its values may be hidden'
                " or refused. Ask your Collibra admin to add it to that type's assignment."
            )

    def _relation_type(self, name: str, source: str, target: str) -> RelationType | None:
        key, given = f"collibra.relation_types.{name}", getattr(self._config.collibra.relation_types, name)
        model = self._model
        relation = model.relation_types.get(given)
        if not given or not source or not target:
            return None
        if relation and model.joins(relation, source, target):
            self._resolved.found[key] = relation.name
            return relation
        ends = f"from {model.asset_types[source]} to {model.asset_types[target]}"
        error = f'"{relation.name}" does not lead {ends}.' if relation else f"Collibra has no relation type {given}."
        candidates = closest_relations(model, source, target)
        hint = f' "{candidates[0].name}" is {candidates[0].id}.' if len(candidates) == 1 else f" It needs one {ends}."
        self._disable(key, error + hint)
        return None

    def _check_subject_relation(self) -> None:
        resolved = self._resolved
        relation = self._relation_type("table_column_to_check_relation_type", resolved.table_type, resolved.check_type)
        resolved.subject_relation = relation.id if relation else ""
        if relation and resolved.column_type and not self._model.is_a(resolved.column_type, relation.source):
            self._disable("collibra.asset_types.column_asset_type", f'"{relation.name}" cannot start at this type.')
            resolved.column_type = ""

    def _check_dimensions(self) -> None:
        resolved, collibra = self._resolved, self._config.collibra
        if not collibra.relation_types.check_to_dq_dimension_relation_type:
            return
        resolved.dimension_type = self._asset_type("dimension_asset_type", builtin_ids.DIMENSION)
        key, given = "collibra.domains.data_quality_dimensions_domain", collibra.domains.data_quality_dimensions_domain
        resolved.dimension_domain = self._known(key, given, "domain", self._domain_names)
        relation = self._relation_type(
            "check_to_dq_dimension_relation_type", resolved.check_type, resolved.dimension_type
        )
        if relation and resolved.dimension_domain and self._config.soda.attributes.soda_dimension_attribute_name:
            resolved.dimension_relation = relation.id

    def _check_domains(self) -> None:
        assignment = self._model.assignment
        for key, given in domain_keys(self._config).items():
            if not self._known(key, given, "domain", self._domain_names):
                self._resolved.errors[key] += " --init lists the Rulebook domains that the account can see."
                continue
            self._resolved.domains.add(given)
            domain_type = self._model.domains[given].type
            if assignment and assignment.domain_types and domain_type not in assignment.domain_types:
                self._resolved.warnings[key] = (
                    f'"{self._domain_names[given]}" may not take checks. Use a Rulebook domain.'
                )

    def _check_table_metadata(self) -> None:
        names = {each.id: each.name for each in self._model.attribute_types.values()}
        for source, target in self._config.dataset_attributes.items():
            if source.lower() in TABLE_METADATA_FIELDS:
                self._resolved.table_metadata[target] = source.lower()
            elif self._known(f"dataset_attributes.{source}", source.lower(), "attribute type", names, target):
                self._resolved.table_metadata[target] = self._model.attribute_types[source.lower()]


def closest_relations(model: Metamodel, source: str, target: str) -> list[RelationType]:
    """The relation types that lead from one asset type to another, and name the most of the two ends exactly."""
    candidates = [each for each in model.relation_types.values() if model.joins(each, source, target)]

    def exactness(relation: RelationType) -> int:
        return (relation.source == source) + (relation.target == target)

    best = max(map(exactness, candidates), default=0)
    return [each for each in candidates if exactness(each) == best]


def ids_named(names: Mapping[str, str], wanted: Iterable[str]) -> list[str]:
    folded = {name.casefold() for name in wanted}
    return [each for each, name in names.items() if name.casefold() in folded]


def _suggestion(names: Mapping[str, str], *wanted: str, but: str = "") -> str:
    matches = ids_named(names, wanted)
    return f' "{names[matches[0]]}" is {matches[0]}.' if len(matches) == 1 and matches[0] != but else ""
