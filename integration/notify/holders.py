"""Reads from Collibra who holds the roles of a `notify` entry."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, partial

from integration import builtin_ids
from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Group, Metamodel, Person
from integration.collibra.read.metamodel import names_by_id
from integration.collibra.read.owners import read_owners
from integration.collibra.resolve.references import find_reference
from integration.config import Config
from integration.config.schema import Owners
from integration.errors import ClientError, ConfigError
from integration.history.notices import Audience
from integration.util.concurrency import Once

_TABLE = "the table"


class RoleHolders:
    def __init__(self, collibra: CollibraClient, config: Config) -> None:
        self._collibra = collibra
        # The `owners` section is about the write-back to Soda. Inherited roles always count here.
        self._config = config.model_copy(update={"owners": Owners(inherited=True)})
        # By the role as the config gives it, its id and name. Raises ConfigError for an unknown role.
        self.roles = Once(lambda: _find_roles(self._role_names(), config))
        is_needed = any(entry.roles for entry in config.notify)
        self._role_names = Once(lambda: names_by_id(collibra.rows("/roles", {})) if is_needed else {})

    def read(
        self, roles: Iterable[str], assets: Collection[CatalogAsset], place: str = _TABLE
    ) -> dict[str, list[Audience]]:
        """By asset id, an audience for each person and group that can be reached."""
        return self._read((self.roles()[each] for each in roles if assets), assets, place)

    def owners(self, tables: Collection[CatalogAsset]) -> dict[str, list[Audience]]:
        """By the role that the write-back uses, or else the built-in one."""
        model = Metamodel(roles=self._role_names())
        role = find_reference(model, "role", self._config.collibra.responsibilities.owner_role_id).id
        role = role or model.find(builtin_ids.OWNER, model.roles)
        return self._read([(role, model.roles[role])] if role else [], tables, _TABLE)

    def _read(
        self, roles: Iterable[tuple[str, str]], assets: Collection[CatalogAsset], place: str
    ) -> dict[str, list[Audience]]:
        found: defaultdict[str, list[Audience]] = defaultdict(list)
        audience_of = cache(partial(_audience, place=place))
        for role_id, name in roles:
            for asset, holders in self._holders(role_id, assets).items():
                found[asset] += (each for holder in holders if (each := audience_of(name, holder)).addresses)
        return dict(found)

    def _holders(self, role: str, assets: Collection[CatalogAsset]) -> Mapping[str, Collection[Person | Group]]:
        """The history may name a domain that has been deleted, which must not hold up every other message."""
        try:
            return read_owners(self._collibra, self._config, role, assets)
        except ClientError as error:
            if error.status != 404:
                raise
        gone = set(filter(self._is_gone, {each.domain for each in assets}))
        direct = self._config.model_copy(update={"owners": Owners(inherited=False)})
        return {
            **read_owners(self._collibra, direct, role, [each for each in assets if each.domain in gone]),
            **read_owners(self._collibra, self._config, role, [each for each in assets if each.domain not in gone]),
        }

    def _is_gone(self, domain: str) -> bool:
        try:
            self._collibra.get(f"/domains/{domain}/breadcrumb")
        except ClientError as error:
            if error.status != 404:
                raise
            return True
        return False


def _audience(role: str, holder: Person | Group, place: str) -> Audience:
    return role_audience(role, holder.members if isinstance(holder, Group) else (holder,), place)


def role_audience(role: str, people: Iterable[Person], place: str = _TABLE) -> Audience:
    # An address of digits would be taken for a position in the URL.
    addresses = {each.email.lower() for each in people if each.email and not each.email.isdecimal()}
    return Audience(f"you hold the role {role} for {place} in Collibra", tuple(sorted(addresses)))


def _find_roles(names: Mapping[str, str], config: Config) -> dict[str, tuple[str, str]]:
    keys = {role: f"notify.{index}.roles" for index, entry in enumerate(config.notify) for role in entry.roles}
    found = {role: find_reference(Metamodel(roles=names), "role", role) for role in keys}
    if errors := [config.error_message(keys[role], each.error) for role, each in found.items() if each.error]:
        raise ConfigError(errors)
    return {role: (each.id, names.get(each.id, role)) for role, each in found.items()}
