"""The ids that a config stands for in one tenant."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from integration.collibra.downstream import DownstreamPath
from integration.collibra.model import ExistingAsset, Metamodel, RelationType, RelationUse
from integration.collibra.resolve.attribute_relations import AttributeRelation
from integration.collibra.resolve.critical_criteria import CriticalCriteria
from integration.collibra.resolve.relation_uses import FormerUse
from integration.collibra.values import AttributeType
from integration.config.schema import Config

DEFAULT_DOMAIN_KEY = "collibra.domains.soda_collibra_default_domain"


@dataclass
class ResolvedConfig:
    """The valid ids of a config. An empty id, or an absent entry, means that its feature is disabled."""

    account_id: str = ""
    account_name: str = ""
    # The separator between the segments of a full name.
    delimiter: str = ">"
    check_type: str = ""
    table_types: tuple[str, ...] = ()
    column_types: tuple[str, ...] = ()
    column_relation: RelationUse | None = None
    table_relation: RelationUse | None = None
    # The relation to dimensions, then the entries of check_relations.
    attribute_relations: list[AttributeRelation] = field(default_factory=list)
    # The type whose assets are converted to the check type, and the relations that are replaced by the above.
    former_check_type: str = ""
    former_relations: tuple[FormerUse, ...] = ()
    critical_criteria: CriticalCriteria | None = None
    downstream_paths: tuple[DownstreamPath, ...] = ()
    owner_role: str = ""
    retired_status: str = ""
    active_status: str = ""
    # Whether the passing fraction is written as a percentage.
    uses_percent: bool = True
    # The built-in attributes by config key, and the custom ones by Soda's attribute name.
    attributes: dict[str, AttributeType] = field(default_factory=dict)
    custom: dict[str, AttributeType] = field(default_factory=dict)
    # The ids of the tenant's types that are meant for a built-in attribute, whether or not they are configured.
    builtin_types: set[str] = field(default_factory=set)
    # By the key under table_summary.
    table_summary: dict[str, AttributeType] = field(default_factory=dict)
    # By the Soda dataset attribute that each fills: an attribute type of the table, or one of TABLE_METADATA_FIELDS.
    table_metadata: dict[str, AttributeType | str] = field(default_factory=dict)
    # Pairs of an asset type and an attribute or relation type that is assigned to it in none of the domains concerned.
    unassigned: set[tuple[str, str]] = field(default_factory=set)
    # The configured domains for checks that exist.
    domains: set[str] = field(default_factory=set)
    # Their ids, by the text that the config has for each.
    domain_ids: dict[str, str] = field(default_factory=dict)
    # The names of the domains, statuses and asset types, by id.
    names: dict[str, str] = field(default_factory=dict)
    # These three are by config key.
    found: dict[str, str] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    warnings: dict[str, str] = field(default_factory=dict)

    def has_retired_status(self, asset: ExistingAsset) -> bool:
        return bool(asset.status) and asset.status == self.retired_status

    def attribute_type_ids(self) -> set[str]:
        return {each.id for each in (*self.attributes.values(), *self.custom.values())}

    def subject_uses(self, with_former: bool = False) -> list[RelationUse]:
        """The distinct relations that link a check to its column or table, or did so under an earlier config."""
        former = [each.use for each in self.former_relations if each.kind == "subject"] if with_former else ()
        return list(dict.fromkeys(filter(None, (self.column_relation, self.table_relation, *former))))

    def relation_uses(self) -> list[RelationUse]:
        return list(dict.fromkeys([*self.subject_uses(), *(each.use for each in self.attribute_relations)]))


def domain_keys(config: Config) -> dict[str, str]:
    """The domains for checks as the config gives them, by config key."""
    domains = config.collibra.domains
    mapped = domains.soda_collibra_domain_mapping.items()
    keys = {f"collibra.domains.soda_collibra_domain_mapping.{name}": domain for name, domain in mapped}
    default = domains.soda_collibra_default_domain
    return {DEFAULT_DOMAIN_KEY: default, **keys} if default else keys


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
