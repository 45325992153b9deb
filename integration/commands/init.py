"""--init: finds the ids in a tenant, and writes a commented config. It changes nothing in either service."""

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import NamedTuple

from integration import stock
from integration.collibra import uses
from integration.collibra.client import CollibraClient
from integration.collibra.metamodel import Metamodel, names_by_id, read_metamodel
from integration.collibra.setup import closest_relations, ids_named
from integration.config import Config
from integration.context import Context
from integration.errors import ConfigError
from integration.model import Dataset
from integration.soda.client import SodaClient
from integration.soda.cloud import CloudSource
from integration.sync.selection import attribute_texts, is_marked

_SODA_IN_EUROPE = "https://cloud.soda.io/api/v1"
_CUSTOM_KEY = "custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id"


class Written(NamedTuple):
    message: str
    # Whether a sync can run on the config as it is.
    usable: bool


def write_config(context: Context, given: str | None) -> Written:
    path = _free_path(given)
    with closing(CollibraClient(context)) as client:
        model = read_metamodel(client, stock.METRIC.id, [stock.DIMENSIONS_DOMAIN.id])
        domain_types = ids_named(names_by_id(client.rows("/domainTypes")), ["Rulebook"])
        rulebooks = names_by_id(row for each in domain_types for row in client.rows("/domains", {"typeId": each}))
    draft = _Draft(context.config, model, rulebooks, _soda_datasets(context))
    text = "\n".join(draft.lines()) + "\n"
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Name another file with --config.") from None
    notes = [f"\n{title}:\n" + "\n".join(f"  - {note}" for note in found) for title, found in draft.notes() if found]
    step = f"\nNext, preview the first sync with: --config {shlex.quote(str(path))} --dry-run"
    return Written("\n".join([f"Wrote {path}. It holds no secret.", *notes, step]), draft.usable)


def _free_path(given: str | None) -> Path:
    if named := given or os.environ.get("SODA_COLLIBRA_CONFIG", "").strip():
        if Path(named).exists():
            raise ConfigError(f"{named} exists, and --init overwrites no file. Name another with --config.")
        return Path(named)
    paths = (Path("config.yaml" if number == 1 else f"config-{number}.yaml") for number in count(1))
    return next(path for path in paths if not path.exists())


def _soda_datasets(context: Context) -> list[Dataset] | None:
    """None unless the environment says where Soda is: a key must not go to a region that we only guess."""
    soda = context.config.soda
    if not (soda.base_url and soda.api_key_id.get_secret_value() and soda.api_key_secret.get_secret_value()):
        return None
    with closing(SodaClient(context)) as client:
        return CloudSource(client, context).datasets()


class _Draft:
    def __init__(
        self, config: Config, model: Metamodel, rulebooks: dict[str, str], datasets: list[Dataset] | None
    ) -> None:
        self.usable = True
        self._config = config
        self._model = model
        self._rulebooks = dict(sorted(rulebooks.items(), key=lambda pair: pair[1]))
        self._datasets = datasets
        self._attribute_names = {each.id: each.name for each in model.attribute_types.values()}
        self._missing: list[str] = []
        self._choices: list[str] = []

    def notes(self) -> list[tuple[str, list[str]]]:
        return [("Choices to check", self._choices), ("Missing; ask your Collibra admin", self._missing)]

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
        model = self._model
        yield "  asset_types:"
        found = {}
        for key, usual in (
            ("table_asset_type", stock.TABLE),
            ("column_asset_type", stock.COLUMN),
            ("soda_check_asset_type", stock.METRIC),
            ("dimension_asset_type", stock.DIMENSION),
        ):
            found[usual] = _find(model.asset_types, usual)
            yield self._entry(key, found[usual], model.asset_types, f'The asset type "{usual.name}".')
        self.usable &= bool(found[stock.TABLE] and found[stock.METRIC])
        yield "  attribute_types:"
        yield from filter(None, (self._attribute(key, use) for key, use in uses.USES.items()))
        yield "  relation_types:"
        yield self._relation("table_column_to_check_relation_type", found[stock.TABLE], found[stock.METRIC])
        yield self._relation("check_to_dq_dimension_relation_type", found[stock.METRIC], found[stock.DIMENSION])
        yield "  responsibilities:"
        yield self._entry("owner_role_id", _find(model.roles, stock.OWNER), model.roles, 'The role "Owner".')

    def _attribute(self, key: str, use: uses.Use) -> str | None:
        types = self._model.attribute_types
        names = {each.id: each.name for each in types.values() if each.kind in use.kinds}
        found = _find(names, stock.Stock(use.stock_id, use.name))
        if not use.owned:
            return f"    # {self._entry(key, found, names, '').strip()}; optional" if found else None
        assignment = self._model.assignment
        if found and assignment and found not in assignment.characteristics:
            self._missing.append(f'"{names[found]}" in the assignment of the asset type "{stock.METRIC.name}".')
        wanted = f'A {use.kinds[0]} attribute type "{use.name}", assigned to "{stock.METRIC.name}".'
        return self._entry(key, found, names, wanted)

    def _relation(self, key: str, source: str, target: str) -> str:
        model = self._model
        names = {each.id: each.name for each in model.relation_types.values()}
        fitting = closest_relations(model, source, target)
        if key.startswith("table") and stock.COMPLIES_TO.id in names:
            fitting = [model.relation_types[stock.COMPLIES_TO.id]]
        elif key.startswith("check"):
            # A relation to any governance asset fits a dimension too, but means something else.
            fitting = [each for each in fitting if each.target == target]
        if len(fitting) > 1:
            self._choices.append(f"Several relation types fit {key}, so it is off: pick one in the file.")
            return "\n".join([f'    {key}: ""', *(f"    #   {_comment(f'{each.id} {each.name}')}" for each in fitting)])
        ends = " to ".join(f'"{model.asset_types.get(end, "?")}"' for end in (source, target))
        return self._entry(key, fitting[0].id if fitting else "", names, f"A relation type from {ends}.")

    def _domains(self) -> Iterator[str]:
        rulebooks = self._rulebooks
        likely = [each for word in ("soda", "quality") for each, name in rulebooks.items() if word in name.casefold()]
        default = next(iter(likely or rulebooks), "")
        if len(rulebooks) > 1:
            self._choices.append(f'Checks go to the domain "{rulebooks[default]}". The file lists the other rulebooks.')
        self.usable &= bool(default)
        yield "  domains:"
        yield self._entry("soda_collibra_default_domain", default, rulebooks, "A Rulebook domain for the checks.")
        yield "    soda_collibra_domain_mapping:  # A dataset's `rulebook` attribute in Soda -> a domain"
        used = {text.casefold() for each in self._datasets or () for text in attribute_texts(each, "rulebook")}
        for domain_id, name in rulebooks.items():
            plain = name.casefold() in used and list(rulebooks.values()).count(name) == 1
            yield f"      {'' if plain else '# '}{_quoted(name)}: {_quoted(domain_id)}"
        names = names_by_id(self._model.domains.values())
        wanted = "A domain of Data Quality Dimension assets that the account can see."
        yield self._entry("data_quality_dimensions_domain", _find(names, stock.DIMENSIONS_DOMAIN), names, wanted)

    def _soda(self) -> Iterator[str]:
        url = self._config.soda.base_url
        if not url:
            self._choices.append("soda.base_url is Soda's EU region. In the US it is https://cloud.us.soda.io/api/v1.")
        filtered = self._datasets is None or any(is_marked(each, "collibra_sync") for each in self._datasets)
        self._choices.append(
            "Only datasets whose attribute collibra_sync is set in Soda are synced."
            if filtered
            else "No dataset in Soda has the attribute collibra_sync, so the filter is off and all are synced."
        )
        yield from ("", "soda:", f"  base_url: {_quoted(url or _SODA_IN_EUROPE)}")
        yield from ("  api_key_id: ${SODA_API_KEY_ID}", "  api_key_secret: ${SODA_API_KEY_SECRET}", "  general:")
        yield f"    filter_datasets_to_sync_to_collibra: {json.dumps(filtered)}  # true: only those with collibra_sync"
        yield from ("  attributes:", f"    {_CUSTOM_KEY}:")
        names = self._attribute_names
        yield "  " + self._entry("description", _find(names, stock.DESCRIPTION), names, '"Description".')

    def _entry(self, key: str, found: str, names: Mapping[str, str], wanted: str) -> str:
        if not found:
            self._missing.append(f"{wanted} Then set {key}.")
            return f'    {key}: ""  # not found'
        return f"    {key}: {_quoted(found)}  # {_comment(names[found])}"


def _find(names: Mapping[str, str], usual: stock.Stock) -> str:
    matches = [usual.id] if usual.id in names else ids_named(names, [usual.name])
    return matches[0] if len(matches) == 1 else ""


def _quoted(text: str) -> str:
    return json.dumps(_comment(text), ensure_ascii=False)


def _comment(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
