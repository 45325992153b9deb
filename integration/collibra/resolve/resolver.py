"""Resolves every configured reference against the tenant's metamodel, and disables the features of invalid ones."""

from collections import Counter
from collections.abc import Iterable, Mapping

from integration import builtin_ids
from integration.attributes.checks import BUILTIN_ATTRIBUTES, FRACTION
from integration.attributes.tables import SUMMARY_ATTRIBUTES
from integration.collibra.downstream import downstream_paths
from integration.collibra.model import Metamodel, RelationEnd, RelationUse
from integration.collibra.resolve.attribute_relations import AttributeRelation, resolve_check_relations
from integration.collibra.resolve.config import ResolvedConfig, closest_relations, domain_keys, ids_named
from integration.collibra.resolve.critical_criteria import found_names, resolve_criteria
from integration.collibra.resolve.references import ResourceKind, find_reference, names_of
from integration.collibra.resolve.relation_uses import former_uses, use_between
from integration.collibra.resolve.unassigned import unassigned_types
from integration.collibra.values import AttributeType
from integration.config.fields import is_uuid
from integration.config.schema import CUSTOM_KEY, Config
from integration.errors import InvalidSettingError

TABLE_METADATA_FIELDS = ("domain", "community", "status")
_CONVERTIBLE = {builtin_ids.METRIC.id: builtin_ids.RULE.id, builtin_ids.RULE.id: builtin_ids.METRIC.id}
_DIMENSION_KEY = "collibra.relation_types.check_to_dq_dimension_relation_type"
_MAX_SUGGESTIONS = 3


def resolve_config(config: Config, metamodel: Metamodel) -> ResolvedConfig:
    return _Resolver(config, metamodel).check()


class _Resolver:
    def __init__(self, config: Config, metamodel: Metamodel) -> None:
        self._config = config
        self._model = metamodel
        self._used_by: dict[str, str] = {}
        self._domain_names = names_of(metamodel, "domain")
        self._resolved = ResolvedConfig(
            account_id=metamodel.account_id,
            account_name=metamodel.account_name,
            delimiter=config.collibra.general.naming_delimiter,
            names={
                **self._domain_names,
                **metamodel.statuses,
                **metamodel.asset_types,
                **names_of(metamodel, "relation type"),
            },
        )

    def check(self) -> ResolvedConfig:
        self._check_asset_types()
        self._check_attribute_types()
        self._check_subject_relations()
        self._drop_unlinkable_types()
        self._check_dimensions()
        self._check_other_relations()
        self._check_conversion()
        self._check_table_summary()
        self._check_critical_columns()
        self._check_domains()
        self._check_table_metadata()
        self._check_downstream()
        self._resolved.unassigned = set(unassigned_types(self._resolved, self._model))
        role = self._config.collibra.responsibilities.owner_role_id
        key = "collibra.responsibilities.owner_role_id"
        self._resolved.owner_role = self._known(key, role, "role", builtin_ids.OWNER.name)
        self._resolved.retired_status = self._status("retired_status_id", builtin_ids.OBSOLETE)
        self._resolved.active_status = self._status("active_status_id", builtin_ids.CANDIDATE)
        return self._resolved

    def _known(self, key: str, given: str, kind: ResourceKind, default: str = "") -> str:
        """The id that `given` refers to, or an empty one."""
        if not given:
            return ""
        found, names = find_reference(self._model, kind, given), names_of(self._model, kind)
        if found.id:
            self._resolved.found[key] = names[found.id]
        else:
            self._resolved.errors[key] = found.error + ("" if found.candidates else _suggestion(names, default))
        return found.id

    def _disable(self, key: str, message: str) -> None:
        self._resolved.found.pop(key, None)
        self._resolved.errors[key] = message

    def _status(self, name: str, default: builtin_ids.BuiltinId) -> str:
        given = getattr(self._config.removal, name)
        if not self._model.statuses and is_uuid(given):
            return str(given)  # The account may not list statuses, but it may still set one.
        return self._known(f"removal.{name}", given, "status", default.name)

    def _asset_types(self, name: str, given: Iterable[str], default: builtin_ids.BuiltinId) -> tuple[str, ...]:
        """One invalid type makes the whole key invalid."""
        asset_types = tuple(dict.fromkeys(self._asset_type(name, each, default) for each in given))
        if not asset_types or not all(asset_types):
            self._resolved.found.pop(f"collibra.asset_types.{name}", None)
            return ()
        self._resolved.found[f"collibra.asset_types.{name}"] = self._type_names(asset_types)
        return asset_types

    def _type_names(self, asset_types: Iterable[str]) -> str:
        return ", ".join(self._model.asset_types[each] for each in asset_types)

    def _asset_type(self, name: str, given: str, default: builtin_ids.BuiltinId) -> str:
        key = f"collibra.asset_types.{name}"
        names = self._model.asset_types
        misprint = default is builtin_ids.COLUMN and given == builtin_ids.MISPRINTED_COLUMN.id and given in names
        if misprint and "column" not in names[given].casefold():
            self._disable(key, f'{given} is "{names[given]}", not a column type.{_suggestion(names, default.name)}')
            return ""
        return self._known(key, given, "asset type", default.name)

    def _check_asset_types(self) -> None:
        resolved, given = self._resolved, self._config.collibra.asset_types
        if not given.table_asset_type:
            hint = _suggestion(self._model.asset_types, builtin_ids.TABLE.name)
            self._disable("collibra.asset_types.table_asset_type", f"Give at least one asset type.{hint}")
        resolved.table_types = self._asset_types("table_asset_type", given.table_asset_type, builtin_ids.TABLE)
        resolved.column_types = self._asset_types("column_asset_type", given.column_asset_type, builtin_ids.COLUMN)
        resolved.check_type = self._asset_type("soda_check_asset_type", given.soda_check_asset_type, builtin_ids.METRIC)
        others = resolved.table_types + resolved.column_types
        if resolved.check_type and any(self._model.is_a(other, resolved.check_type) for other in others):
            hint = _suggestion(self._model.asset_types, builtin_ids.METRIC.name)
            self._disable("collibra.asset_types.soda_check_asset_type", f"This type holds tables or columns.{hint}")
            resolved.check_type = ""

    def _check_attribute_types(self) -> None:
        for name, builtin in BUILTIN_ATTRIBUTES.items():
            self._resolved.builtin_types.add(self._model.find_attribute_type(builtin.default))
            key = f"collibra.attribute_types.{name}"
            given = getattr(self._config.collibra.attribute_types, name)
            attribute = self._attribute_type(key, given, builtin.default.name, builtin.kinds, builtin.needs_decimals)
            if attribute:
                self._resolved.attributes[name] = attribute
                self._warn_if_unassigned(key, attribute)
        self._resolved.uses_percent = self._uses_percent()
        for name, given in self._config.soda.attributes.custom.items():
            key = f"soda.attributes.{CUSTOM_KEY}.{name}"
            if attribute := self._attribute_type(key, given, name.replace("_", " ")):
                self._resolved.custom[name] = attribute
                self._warn_if_unassigned(key, attribute)

    def _uses_percent(self) -> bool:
        """Collibra shows its built-in Passing Fraction as a percentage."""
        scale, fraction = self._config.collibra.general.passing_fraction_scale, self._resolved.attributes.get(FRACTION)
        if scale or fraction is None:
            return scale != "fraction"
        builtin = builtin_ids.PASSING_FRACTION
        return fraction.id == builtin.id or self._model.public_ids.get(fraction.id) == builtin.public_id

    def _attribute_type(
        self, key: str, given: str, default: str, kinds: tuple[str, ...] = (), decimals: bool = False
    ) -> AttributeType | None:
        type_id = self._known(key, given, "attribute type", default)
        if not type_id:
            return None
        attribute = self._model.attribute_types[type_id]
        hint = _suggestion(names_of(self._model, "attribute type"), default, but=type_id)
        if kinds and attribute.kind not in kinds:
            self._disable(key, f'"{attribute.name}" is a {attribute.kind} type, not {" or ".join(kinds)}.{hint}')
        elif decimals and attribute.integer:
            self._disable(key, f'"{attribute.name}" takes whole numbers only, and this value has decimals.{hint}')
        elif self._used_by.setdefault(type_id, key) != key:
            self._disable(key, f'"{attribute.name}" is already filled by {self._used_by[type_id]}.{hint}')
        else:
            return attribute
        return None

    def _warn_if_unassigned(self, key: str, attribute: AttributeType) -> None:
        model = self._model
        by_domain = model.domain_assignments
        lacking = [domain for domain, each in by_domain.items() if each and not model.assigns(each, attribute.id)]
        if not lacking:
            return
        check_type, where = model.asset_types.get(self._resolved.check_type), ""
        if len(lacking) < len(by_domain):
            where = " in " + ", ".join(f'"{self._domain_names[domain]}"' for domain in lacking)
        self._resolved.warnings[key] = (
            f'"{attribute.name}" is not assigned to the asset type "{check_type}"{where}, so its values may be hidden'
            " or refused. Ask your Collibra admin to follow the list that --test-collibra prints."
        )

    def _relation_use(self, name: str, given: str, other_type: str, preferred_end: RelationEnd) -> RelationUse | None:
        key, model, check_type = f"collibra.relation_types.{name}", self._model, self._resolved.check_type
        if not given or not check_type or not other_type:
            return None
        found = find_reference(model, "relation type", given)
        relation = model.relation_types.get(found.id)
        if relation and (use := use_between(model, relation, check_type, other_type, preferred_end)):
            self._resolved.found[key] = relation.name
            return use
        if len(found.candidates) > 1:
            self._disable(key, found.error)
            return None
        ends = f"{model.asset_types[other_type]} and {model.asset_types[check_type]}"
        error = f'"{relation.name}" does not link {ends}.' if relation else found.error
        if preferred_end == "source":
            candidates = closest_relations(model, check_type, other_type)
        else:
            candidates = closest_relations(model, other_type, check_type)
        hints = [f'"{each.name}" is {each.id}.' for each in candidates[:_MAX_SUGGESTIONS]]
        self._disable(key, " ".join([error, *(hints or [f"It needs one between {ends}."])]))
        return None

    def _subject_use(self, name: str, given: str, asset_types: tuple[str, ...]) -> RelationUse | None:
        """The use for the first of the types that the relation type fits."""
        if not asset_types:
            return None
        relation_type = find_reference(self._model, "relation type", given).id
        fitting = (each for each in asset_types if self._use_for(relation_type, each, "target"))
        return self._relation_use(name, given, next(fitting, asset_types[0]), "target")

    def _use_for(self, relation_type: str, asset_type: str, preferred_end: RelationEnd) -> RelationUse | None:
        relation = self._model.relation_types.get(relation_type)
        if relation is None:
            return None
        return use_between(self._model, relation, self._resolved.check_type, asset_type, preferred_end)

    def _drop_unlinkable_types(self) -> None:
        """Collibra would refuse a relation to such a type on every run, so its assets are not matched."""
        resolved = self._resolved
        resolved.table_types = self._linkable(
            "table_asset_type", resolved.table_types, resolved.table_relation, "are not linked"
        )
        resolved.column_types = self._linkable(
            "column_asset_type", resolved.column_types, resolved.column_relation, "are linked to the table or file"
        )

    def _linkable(
        self, name: str, asset_types: tuple[str, ...], use: RelationUse | None, effect: str
    ) -> tuple[str, ...]:
        if use is None:
            return asset_types
        linkable = tuple(each for each in asset_types if self._use_for(use.type, each, use.own_end) == use)
        if others := [each for each in asset_types if each not in linkable]:
            self._resolved.warnings[f"collibra.asset_types.{name}"] = (
                f'"{self._model.relation_types[use.type].name}" cannot link a check to {self._type_names(others)},'
                f" so checks on such assets {effect}. Use a relation type that fits every listed type."
            )
        return linkable

    def _check_subject_relations(self) -> None:
        resolved, settings = self._resolved, self._config.collibra.relation_types
        shared_key, table_key = "table_column_to_check_relation_type", "table_to_check_relation_type"
        shared = settings.table_column_to_check_relation_type
        resolved.column_relation = self._subject_use(shared_key, shared, resolved.column_types)
        if settings.table_to_check_relation_type or resolved.column_relation:
            given = settings.table_to_check_relation_type or shared
            resolved.table_relation = self._subject_use(table_key, given, resolved.table_types)
            return
        # One key serves both uses, so it is valid if it serves at least the tables.
        column_error = resolved.errors.pop(f"collibra.relation_types.{shared_key}", None)
        resolved.table_relation = self._subject_use(shared_key, shared, resolved.table_types)
        if resolved.table_relation and column_error:
            self._disable("collibra.asset_types.column_asset_type", column_error)

    def _check_dimensions(self) -> None:
        resolved, collibra = self._resolved, self._config.collibra
        given = collibra.relation_types.check_to_dq_dimension_relation_type
        if not given:
            return
        asset_type = self._asset_type(
            "dimension_asset_type", collibra.asset_types.dimension_asset_type, builtin_ids.DIMENSION
        )
        key, domain = "collibra.domains.data_quality_dimensions_domain", collibra.domains.data_quality_dimensions_domain
        domain = self._known(key, domain, "domain")
        use = self._relation_use("check_to_dq_dimension_relation_type", given, asset_type, "source")
        attribute = self._config.soda.attributes.soda_dimension_attribute_name
        if use and domain and attribute:
            relation = AttributeRelation(_DIMENSION_KEY, "dimension", attribute, use, asset_type, domain)
            resolved.attribute_relations.append(relation)

    def _check_other_relations(self) -> None:
        resolved, config = self._resolved, self._config
        if not resolved.check_type:
            return
        valid, errors = resolve_check_relations(
            config.check_relations, self._model, resolved.check_type, resolved.subject_uses()
        )
        resolved.errors.update(errors)
        valid = resolved.attribute_relations + valid
        # An entry would remove the relations of an invalid one with the same type.
        configured = [entry.relation_type for entry in config.check_relations]
        if config.soda.attributes.soda_dimension_attribute_name:
            configured.append(config.collibra.relation_types.check_to_dq_dimension_relation_type)
        invalid = Counter(
            each for given in configured for each in find_reference(self._model, "relation type", given).candidates
        )
        invalid -= Counter(each.use.type for each in valid)
        resolved.attribute_relations = [each for each in valid if each.use.type not in invalid]
        for each in valid:
            resolved.found[each.key] = self._model.relation_types[each.use.type].name
            if each.use.type in invalid:
                self._disable(each.key, "Another setting with this relation type is invalid. Correct that one.")

    def _check_conversion(self) -> None:
        resolved = self._resolved
        other_type = _CONVERTIBLE.get(resolved.check_type, "")
        if other_type in self._model.asset_types:
            resolved.former_check_type = other_type
        subject_types = resolved.table_types + resolved.column_types
        dimension_type = find_reference(
            self._model, "asset type", self._config.collibra.asset_types.dimension_asset_type
        ).id
        uses = former_uses(self._model, resolved.check_type, other_type, subject_types, dimension_type)
        resolved.former_relations = tuple(former for former in uses if former.use not in resolved.relation_uses())

    def _check_table_summary(self) -> None:
        # These values go on tables, so they may have the same types as those on checks.
        self._used_by = {}
        for name, summary in SUMMARY_ATTRIBUTES.items():
            key, given = f"table_summary.{name}", getattr(self._config.table_summary, name)
            attribute = self._attribute_type(key, given, "", summary.kinds, summary.needs_decimals)
            if attribute and summary.needs and self._resolved.attributes.keys().isdisjoint(summary.needs):
                self._disable(
                    key,
                    f"This is computed from collibra.attribute_types.{summary.needs[-1]}, which must also be valid.",
                )
            elif attribute:
                self._resolved.table_summary[name] = attribute

    def _check_critical_columns(self) -> None:
        resolved, settings = self._resolved, self._config.critical_columns
        if not settings.is_set:
            return
        if resolved.column_relation is None:
            self._disable("critical_columns", "Coverage needs links from checks to columns, and those are off.")
            return
        try:
            resolved.critical_criteria = resolve_criteria(settings, self._model, resolved.column_types)
            resolved.found.update(found_names(resolved.critical_criteria, self._model))
        except InvalidSettingError as error:
            resolved.errors[error.key] = str(error)

    def _check_downstream(self) -> None:
        resolved, given = self._resolved, self._config.downstream
        if given is False:
            return
        found = (self._known("downstream", each, "relation type") for each in (() if given is True else given))
        others = [self._model.relation_types[each] for each in found if each]
        resolved.downstream_paths = downstream_paths(self._model, resolved.table_types, resolved.column_types, others)
        followed = {path.steps[0].type for path in resolved.downstream_paths}
        if unfit := [each.name for each in others if each.id not in followed]:
            self._disable("downstream", f'"{unfit[0]}" has neither tables nor columns at one of its ends.')

    def _check_domains(self) -> None:
        for key, given in domain_keys(self._config).items():
            domain = self._known(key, given, "domain")
            if not domain:
                self._resolved.errors[key] += " --init lists the Rulebook domains that the account can see."
                continue
            self._resolved.domains.add(domain)
            self._resolved.domain_ids[given] = domain
            assignment, domain_type = self._model.domain_assignments.get(domain), self._model.domains[domain].type
            if assignment and assignment.domain_types and domain_type not in assignment.domain_types:
                self._resolved.warnings[key] = (
                    f'"{self._domain_names[domain]}" may not take checks. Use a Rulebook domain.'
                )

    def _check_table_metadata(self) -> None:
        for source, target in self._config.dataset_attributes.items():
            if source.lower() in TABLE_METADATA_FIELDS:
                self._resolved.table_metadata[target] = source.lower()
            elif type_id := self._known(f"dataset_attributes.{source}", source.lower(), "attribute type", target):
                self._resolved.table_metadata[target] = self._model.attribute_types[type_id]


def _suggestion(names: Mapping[str, str], wanted: str, but: str = "") -> str:
    matches = ids_named(names, [wanted])
    return f' "{names[matches[0]]}" is {matches[0]}.' if len(matches) == 1 and matches[0] != but else ""
