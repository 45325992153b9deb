"""--init: finds the ids in a tenant, and writes a commented config. It changes nothing in either service."""

import math
import os
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

import yaml

from integration.collibra.client import CollibraClient
from integration.collibra.config_resolution import closest_relations, ids_named
from integration.collibra.metamodel import names_by_id, read_metamodel
from integration.collibra.model import Metamodel, RelationType
from integration.config import builtin_ids
from integration.config.builtin_attributes import BUILTIN_ATTRIBUTES, BuiltinAttribute
from integration.config.schema import CUSTOM_KEY, Config
from integration.errors import ConfigError
from integration.model import Dataset
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.source import CloudSource
from integration.sync.plan.selection import attribute_texts, is_marked
from integration.util.concurrency import CancelToken

_SODA_IN_EUROPE = "https://cloud.soda.io/api/v1"
_ASSET_TYPES = {
    "table_asset_type": builtin_ids.TABLE,
    "column_asset_type": builtin_ids.COLUMN,
    "soda_check_asset_type": builtin_ids.METRIC,
    "dimension_asset_type": builtin_ids.DIMENSION,
}


class Written(NamedTuple):
    message: str
    # Whether a sync can run on the config as it is.
    usable: bool


class _Tenant(NamedTuple):
    model: Metamodel
    # These two are names by id.
    rulebooks: dict[str, str]
    dimension_domains: dict[str, str]


def write_config(config: Config, given: str | None, cancel: CancelToken) -> Written:
    path = _free_path(given)
    draft = _Draft(config, _read_tenant(config, cancel), _soda_datasets(config, cancel))
    text = "\n".join(draft.lines()) + "\n"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None
    step = (
        f"Next, preview the first sync with: --config {shlex.quote(str(path))} --dry-run"
        if draft.usable
        else "A sync cannot run until the entries marked Required are in place."
    )
    return Written("\n\n".join([f"Wrote {path}. It holds no secret.", *draft.notes(), step]), draft.usable)


def _free_path(given: str | None) -> Path:
    if named := given or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip():
        if os.path.lexists(named):
            raise ConfigError(f"{named} exists, and --init overwrites no file. Name another with --config.")
        return Path(named)
    paths = (Path("config.yaml" if number == 1 else f"config-{number}.yaml") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _read_tenant(config: Config, cancel: CancelToken) -> _Tenant:
    with closing(CollibraClient(config, cancel)) as client:
        model = read_metamodel(client, builtin_ids.METRIC.id, [builtin_ids.DIMENSIONS_DOMAIN.id])
        if (metric := _find(model.asset_types, builtin_ids.METRIC)) not in ("", builtin_ids.METRIC.id):
            model = read_metamodel(client, metric, [builtin_ids.DIMENSIONS_DOMAIN.id])
        # Where the type Rulebook was renamed, the assignment tells which domains take checks.
        named = ids_named(names_by_id(client.rows("/domainTypes")), ["Rulebook"])
        types = named or sorted(model.assignment.domain_types if model.assignment else ())
        rulebooks = names_by_id(row for each in types for row in client.rows("/domains", {"typeId": each}))
        dimensions = {domain_id: domain.name for domain_id, domain in model.domains.items()}
        if not dimensions:
            dimensions = names_by_id(client.rows("/domains", {"name": builtin_ids.DIMENSIONS_DOMAIN.name}))
        return _Tenant(model, rulebooks, dimensions)


def _soda_datasets(config: Config, cancel: CancelToken) -> list[Dataset] | None:
    """None unless the environment says where Soda is: a key must not go to a region that we only guess."""
    soda = config.soda
    if not (soda.base_url and soda.api_key_id.get_secret_value() and soda.api_key_secret.get_secret_value()):
        return None
    with closing(SodaClient(config, cancel)) as client:
        return CloudSource(client).datasets()


class _Draft:
    """`usable` and `notes` are known once the lines have been read."""

    def __init__(self, config: Config, tenant: _Tenant, datasets: list[Dataset] | None) -> None:
        self.usable = True
        self._config = config
        self._model = tenant.model
        self._rulebooks = dict(sorted(tenant.rulebooks.items(), key=lambda pair: pair[1]))
        self._dimension_domains = tenant.dimension_domains
        self._datasets = datasets
        self._missing: list[str] = []
        self._choices: list[str] = []

    def notes(self) -> Iterator[str]:
        for title, notes in (("Choices to check", self._choices), ("Missing; ask your Collibra admin", self._missing)):
            if notes:
                yield "\n".join([f"{title}:", *(f"  - {_comment(note)}" for note in notes)])

    def lines(self) -> Iterator[str]:
        yield "# Written by --init. Every key is described in docs/configuration.md."
        yield "collibra:"
        yield f"  base_url: {_quoted(self._config.collibra.base_url)}"
        yield from (f"  {key}: ${{COLLIBRA_{key.upper()}}}" for key in self._sign_in_keys())
        yield from ("  general:", '    naming_delimiter: ">"')
        yield "    passing_fraction_scale: percent  # Collibra's dashboards read a percentage"
        yield from self._types()
        yield from self._domains()
        yield from self._soda()

    def _sign_in_keys(self) -> tuple[str, ...]:
        collibra = self._config.collibra
        if collibra.client_id:
            return "client_id", "client_secret"
        return ("token",) if collibra.token.get_secret_value() else ("username", "password")

    def _types(self) -> Iterator[str]:
        names = self._model.asset_types
        yield "  asset_types:"
        for key, usual in _ASSET_TYPES.items():
            required = usual in (builtin_ids.TABLE, builtin_ids.METRIC)
            yield self._entry(key, _find(names, usual), names, f'The asset type "{usual.name}".', required)
        yield "  attribute_types:  # An empty one is not written. Uncomment an optional one to fill it."
        yield from filter(None, (self._attribute(key, use) for key, use in BUILTIN_ATTRIBUTES.items()))
        yield "  relation_types:"
        yield self._subject_relation()
        yield self._dimension_relation()
        yield "  responsibilities:"
        if owner := _find(self._model.roles, builtin_ids.OWNER):
            self._choices.append(
                "A table's owners in Collibra replace its owners in Soda. An empty owner_role_id stops that."
            )
        yield self._entry("owner_role_id", owner, self._model.roles, 'The role "Owner".')

    def _attribute(self, key: str, use: BuiltinAttribute) -> str | None:
        decimals = use.needs_decimals
        types = (each for each in self._model.attribute_types.values() if not (decimals and each.integer))
        names = {each.id: each.name for each in types if each.kind in use.kinds}
        found = _find(names, use.default)
        if use.is_optional:
            return f"    # {self._entry(key, found, names, '').strip()}; optional" if found else None
        assignment = self._model.assignment
        if found and assignment and found not in assignment.characteristics:
            self._missing.append(f'"{names[found]}" in the assignment of the asset type "{builtin_ids.METRIC.name}".')
        kind = "decimal" if decimals else use.kinds[0]
        return self._entry(
            key, found, names, f'A {kind} attribute type "{use.default.name}", assigned to "{builtin_ids.METRIC.name}".'
        )

    def _subject_relation(self) -> str:
        model = self._model
        table, column, metric = (
            _find(model.asset_types, each) for each in (builtin_ids.TABLE, builtin_ids.COLUMN, builtin_ids.METRIC)
        )
        leading = [each for each in model.relation_types.values() if model.joins(each, table, metric)]
        # One type serves tables and columns. One that leads to any asset at all says nothing of checks.
        fitting = [
            each for each in leading if model.parents.get(each.target) and model.joins(each, column or table, metric)
        ]
        usual = [each for each in leading if each.id == builtin_ids.COMPLIES_TO.id]
        return self._relation("table_column_to_check_relation_type", usual or fitting, "tables and columns", "checks")

    def _dimension_relation(self) -> str:
        metric, dimension = (
            _find(self._model.asset_types, each) for each in (builtin_ids.METRIC, builtin_ids.DIMENSION)
        )
        # A relation to any governance asset fits a dimension too, but means something else.
        fitting = [each for each in closest_relations(self._model, metric, dimension) if each.target == dimension]
        ends = f'"{builtin_ids.METRIC.name}"', f'"{builtin_ids.DIMENSION.name}"'
        return self._relation("check_to_dq_dimension_relation_type", fitting, *ends)

    def _relation(self, key: str, fitting: list[RelationType], source: str, target: str) -> str:
        if len(fitting) > 1:
            self._choices.append(f"Several relation types fit {key}, so it is off: pick one in the file.")
            return "\n".join([f'    {key}: ""', *(f"    #   {_comment(f'{each.id} {each.name}')}" for each in fitting)])
        names = {each.id: each.name for each in fitting}
        return self._entry(key, next(iter(names), ""), names, f"A relation type from {source} to {target}.")

    def _domains(self) -> Iterator[str]:
        rulebooks = self._rulebooks
        likely = [each for word in ("soda", "quality") for each, name in rulebooks.items() if word in name.casefold()]
        default = next(iter(likely or rulebooks), "")
        if default:
            others = " The file lists the other rulebooks." if len(rulebooks) > 1 else ""
            self._choices.append(f'Checks go to the domain "{rulebooks[default]}".{others}')
        yield "  domains:"
        wanted = "A Rulebook domain for the checks, which the account can see and edit."
        yield self._entry("soda_collibra_default_domain", default, rulebooks, wanted, required=True)
        yield "    soda_collibra_domain_mapping:  # A dataset's `rulebook` attribute in Soda -> a domain"
        yield from self._mapping()
        names = self._dimension_domains
        wanted = "A domain of Data Quality Dimension assets that the account can see."
        yield self._entry("data_quality_dimensions_domain", _find(names, builtin_ids.DIMENSIONS_DOMAIN), names, wanted)

    def _mapping(self) -> Iterator[str]:
        """Every rulebook, commented out unless a dataset names it and no other has its name."""
        used = {text.casefold() for each in self._datasets or () for text in attribute_texts(each, "rulebook")}
        name_counts = Counter(name.strip().casefold() for name in self._rulebooks.values())
        for domain_id, name in self._rulebooks.items():
            folded = name.strip().casefold()
            mark = "" if folded in used and name_counts[folded] == 1 else "# "
            yield f"      {mark}{_quoted(name)}: {_quoted(domain_id)}"
        for name in sorted(each for each in used if name_counts[each] != 1):
            self._choices.append(
                f'No single rulebook is named "{name}": map it, or its datasets use the default domain.'
            )

    def _soda(self) -> Iterator[str]:
        url = self._config.soda.base_url
        if not url:
            self._choices.append("soda.base_url is Soda's EU region. In the US it is https://cloud.us.soda.io/api/v1.")
        # An empty listing may be a missing permission, and is no reason to sync all that appears later.
        filtered = not self._datasets or any(is_marked(each, "collibra_sync") for each in self._datasets)
        self._choices.append(
            "Only datasets whose attribute collibra_sync is set in Soda are synced."
            if filtered
            else "No dataset in Soda has the attribute collibra_sync, so the filter is off and all are synced."
        )
        yield from ("", "soda:", f"  base_url: {_quoted(url or _SODA_IN_EUROPE)}")
        yield from ("  api_key_id: ${SODA_API_KEY_ID}", "  api_key_secret: ${SODA_API_KEY_SECRET}", "  general:")
        yield f"    filter_datasets_to_sync_to_collibra: {str(filtered).lower()}  # true: only those with collibra_sync"
        yield from ("  attributes:", f"    {CUSTOM_KEY}:")
        names = {each.id: each.name for each in self._model.attribute_types.values()}
        wanted = f'The attribute type "{builtin_ids.DESCRIPTION.name}".'
        yield "  " + self._entry("description", _find(names, builtin_ids.DESCRIPTION), names, wanted)

    def _entry(self, key: str, found: str, names: Mapping[str, str], wanted: str, required: bool = False) -> str:
        if not found:
            self.usable &= not required
            self._missing.append(f"{'Required: ' if required else ''}{wanted} Then set {key}.")
            return f'    {key}: ""  # not found'
        return f"    {key}: {_quoted(found)}  # {_comment(names[found])}"


def _find(names: Mapping[str, str], usual: builtin_ids.BuiltinId) -> str:
    matches = [usual.id] if usual.id in names else ids_named(names, [usual.name])
    return matches[0] if len(matches) == 1 else ""


def _quoted(text: str) -> str:
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).rstrip("\n")


def _comment(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
