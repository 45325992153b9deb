"""Checks the `notify` entries, and delivers what is waiting on each of their channels."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

from integration.collibra.client import CollibraClient
from integration.config import Config
from integration.config.variables import VARIABLE
from integration.errors import ConfigError
from integration.history.access import History
from integration.history.notices import Notice
from integration.history.records import Transition
from integration.notify.attempts import attempt_all
from integration.notify.channels import Channel, channels_of, subscriptions_of
from integration.notify.digest import Line, Message
from integration.notify.downstream import Downstream, QuickDownstream, Resolve
from integration.notify.holders import RoleHolders
from integration.notify.recipients import OwnRecipients
from integration.notify.result import Notifications
from integration.util import clock
from integration.util.concurrency import CancelToken, Once, Tasks
from integration.util.warnings import RunWarning

if TYPE_CHECKING:
    from integration.notify.delivery import Delivery

_TEST_MESSAGE = Message("Test message from soda-collibra-sync", (Line("Notifications reach this address."),))
_INVALID_URL = "Apprise does not accept this URL. Compare it with the service's format in Apprise's documentation."
_NO_HISTORY = RunWarning(
    "There is no usable history, so a notification that this run cannot deliver is lost, and no reminder is sent."
    " Set history.url or SODA_COLLIBRA_HISTORY_URL to a database."
)


class Notifier:
    """The methods import the outbox when they first need it, for the reason that history/access.py gives."""

    def __init__(self, collibra: CollibraClient, config: Config, cancel: CancelToken, resolve: Resolve) -> None:
        self._collibra = collibra
        self._resolve = resolve
        self._config = config
        self._cancel = cancel
        self._holders = RoleHolders(collibra, config)

    def check(self) -> None:
        """Raises ConfigError if an entry cannot work."""
        if self._config.notify:
            _checked(channels_of(self._config), self._config)
            self._holders.roles()

    def preview(self, transitions: Sequence[Transition], history: History) -> Notifications:
        notices = [Notice.of(each, clock.now()) for each in transitions]
        return self._on_each_channel(lambda each: each.preview(notices)) + _kept_in(history)

    def deliver(self, history: History) -> Notifications:
        def from_history(delivery: "Delivery") -> Notifications:
            unknown = Notifications(failures=(f"The messages for {delivery.channel.name} could not be looked up.",))
            return history.attempt(partial(delivery.deliver, knows_open_failures=True), unknown)

        return self._on_each_channel(from_history) + Notifications(are_kept=True)

    def deliver_once(
        self, transitions: Sequence[Transition], history: History, has_no_open_failure: bool
    ) -> Notifications:
        """For a run whose transitions the history does not have."""
        from integration.history.outbox import temporary_database

        if not transitions:
            return _kept_in(history)
        database = temporary_database(history.tenant, transitions, subscriptions_of(self._config), clock.now())
        return self._on_each_channel(lambda each: each.deliver(database, has_no_open_failure)) + _kept_in(history)

    def _on_each_channel(self, act: Callable[["Delivery"], Notifications]) -> Notifications:
        from integration.notify.delivery import Delivery

        config, clients, quick_cancel = self._config, ExitStack(), CancelToken(self._cancel)
        quick_client = Once(lambda: clients.enter_context(self._collibra.without_retries(quick_cancel)))
        quick = QuickDownstream(quick_client, config, self._resolve, quick_cancel)
        deliveries = [
            Delivery(
                channel=channel,
                own=own,
                holders=self._holders,
                downstream=quick,
                config=config,
                cancel=self._cancel,
                send=partial(_sending(config).send, channel.url, http=config.http),
            )
            for channel, own in _checked(channels_of(config), config)
        ]
        # A channel that is slow must not hold up the others.
        tasks = Tasks(config.http.max_workers, CancelToken())
        with clients:
            results = tasks.map(act, deliveries)
        # A lookup with retries can take minutes, so it starts only when every channel has sent what it could.
        with_retries = Downstream(lambda: self._collibra, config, self._resolve)
        results += tasks.map(act, filter(None, (each.remainder(with_retries) for each in deliveries)))
        return sum(results, Notifications())


def check_visible_urls(config: Config) -> None:
    """For --validate, which needs neither the variables nor the extra."""
    visible = [each for each in channels_of(config) if not VARIABLE.search(each.url.get_secret_value())]
    if find_spec("apprise"):
        _checked(visible, config)


def send_test_messages(config: Config, cancel: CancelToken) -> Notifications:
    """An entry with roles sends to the URL's own recipient, which by default is the sender."""
    if not config.notify:
        raise ConfigError(config.error_message("notify", "This is missing. Add an entry with a url."))
    result = Notifications()
    for channel, own in _checked(channels_of(config), config):
        send = partial(_sending(config).send, channel.url, content=_TEST_MESSAGE, http=config.http)
        failures = attempt_all(own.addresses, send, lambda _address: None, config.http, cancel)
        lines = (f"{channel.name_of(address)} was not notified. {each.cause}." for address, each in failures.items())
        result += Notifications(tuple(map(channel.name_of, own.addresses)), tuple(lines))
    return result


def _kept_in(history: History) -> Notifications:
    return Notifications(warnings=(_NO_HISTORY,) if history.is_off else ())


def _sending(config: Config) -> ModuleType:
    try:
        return import_module("integration.notify.sending")
    except ImportError:
        message = "This needs Apprise. Install soda-collibra-sync[notify], or build the image with EXTRAS=notify."
        raise ConfigError(config.error_message("notify", message)) from None


def _checked(channels: Iterable[Channel], config: Config) -> list[tuple[Channel, OwnRecipients]]:
    found = [(each, _sending(config).own_recipients(each.url)) for each in channels]
    if invalid := sorted({channel.entry for channel, own in found if own is None}):
        raise ConfigError(config.error_message(f"notify.{index}.url", _INVALID_URL) for index in invalid)
    return found
