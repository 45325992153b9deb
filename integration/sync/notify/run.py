"""Checks the `notify` entries, and sends each recipient one digest of a run's transitions."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from integration.collibra.client import CollibraClient
from integration.collibra.model import CatalogAsset, Metamodel
from integration.collibra.read.metamodel import names_by_id
from integration.collibra.read.owners import read_owners
from integration.collibra.resolve.references import find_reference
from integration.config import Config
from integration.config.schema import Owners
from integration.errors import ConfigError, SyncError
from integration.history.records import Transition
from integration.sync.notify.digest import Line, Message, digest
from integration.sync.notify.recipients import Holders, Recipient, is_selected, route

_TEST_MESSAGE = Message("Test message from soda-collibra-sync", (Line("Notifications reach this address."),))


@dataclass(frozen=True)
class Notifications:
    # Everyone for whom there was a message, whether or not it was sent. No name holds a secret.
    recipients: tuple[str, ...] = ()
    # A sentence for each delivery that failed.
    failures: tuple[str, ...] = ()


def check_notify(collibra: CollibraClient, config: Config) -> None:
    """Raise ConfigError if an entry cannot work. Call this before writing, because a digest is never sent later."""
    if config.notify:
        _check_urls(config)
        _role_ids(collibra, config)


def notify(
    transitions: Collection[Transition], collibra: CollibraClient, config: Config, dry_run: bool
) -> Notifications:
    """A failure is returned, not raised."""
    holders: Holders = {}
    failures: tuple[str, ...] = ()
    try:
        holders = _read_holders(transitions, collibra, config)
    except SyncError as error:
        failures = (f"No role holder was notified, because they could not be read: {error}",)
    routed = route(transitions, config.notify, holders)
    if routed and not dry_run:
        failures += _send({each: digest(found, config.collibra.base_url) for each, found in routed.items()}, config)
    return Notifications(tuple(each.name for each in routed), failures)


def send_test_messages(config: Config) -> Notifications:
    """An entry with roles sends to the URL's own recipient, which by default is the sender."""
    if not config.notify:
        raise ConfigError(config.error_message("notify", "This is missing. Add an entry with a url."))
    _check_urls(config)
    messages = {Recipient(entry.url, entry=index): _TEST_MESSAGE for index, entry in enumerate(config.notify)}
    return Notifications(tuple(each.name for each in messages), _send(messages, config))


def _delivery(config: Config) -> ModuleType:
    try:
        return import_module("integration.sync.notify.delivery")
    except ImportError:
        message = "This needs Apprise. Install soda-collibra-sync[notify], or build the image with EXTRAS=notify."
        raise ConfigError(config.error_message("notify", message)) from None


def _send(messages: Mapping[Recipient, Message], config: Config) -> tuple[str, ...]:
    return tuple(_delivery(config).send(messages))


def _check_urls(config: Config) -> None:
    is_valid = _delivery(config).is_valid
    message = "Apprise does not accept this URL. Compare it with the service's format in Apprise's documentation."
    if invalid := [index for index, entry in enumerate(config.notify) if not is_valid(entry.url)]:
        raise ConfigError(config.error_message(f"notify.{index}.url", message) for index in invalid)


def _role_ids(collibra: CollibraClient, config: Config) -> dict[str, str]:
    """By the role as the config gives it."""
    keys = {role: f"notify.{index}.roles" for index, entry in enumerate(config.notify) for role in entry.roles}
    if not keys:
        return {}
    model = Metamodel(roles=names_by_id(collibra.rows("/roles", {})))
    found = {role: find_reference(model, "role", role) for role in keys}
    if errors := [config.error_message(keys[role], each.error) for role, each in found.items() if each.error]:
        raise ConfigError(errors)
    return {role: each.id for role, each in found.items()}


def _read_holders(transitions: Collection[Transition], collibra: CollibraClient, config: Config) -> Holders:
    entries = [entry for entry in config.notify if entry.roles]
    selected = (each for each in transitions if each.table_id and any(is_selected(each, entry) for entry in entries))
    tables = {CatalogAsset(each.table_id, each.table_name, each.domain_id) for each in selected}
    if not tables:
        return {}
    # The `owners` section is about the write-back to Soda. Inherited roles always count here.
    inheriting = config.model_copy(update={"owners": Owners(inherited=True)})
    return {role: read_owners(collibra, inheriting, id_, tables) for role, id_ in _role_ids(collibra, config).items()}
