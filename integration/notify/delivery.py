"""Empties one channel's outbox: routes its notices, sends each address one digest, and marks what was accepted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from random import Random

from integration.collibra.downstream import Users
from integration.collibra.model import CatalogAsset
from integration.config import Config
from integration.errors import SyncError
from integration.history.database import Database
from integration.history.notices import ENDINGS, Notice, Receipt, Subscription
from integration.history.outbox import Outbox
from integration.notify.attempts import attempt_all
from integration.notify.causes import Failure
from integration.notify.channels import Channel
from integration.notify.digest import Digest
from integration.notify.downstream import Downstream
from integration.notify.holders import RoleHolders
from integration.notify.recipients import Mailing, OwnRecipients, concerns, route, subject_of
from integration.notify.result import Notifications
from integration.util import clock
from integration.util.concurrency import CancelToken
from integration.util.warnings import RunWarning

GIVE_UP_AFTER = timedelta(days=7)
_MAX_RETRY_AFTER = timedelta(hours=1)
_NOBODY = "Checks about which nobody is told, because their table has no role holder. Add ?to= to the URL under notify"
_NO_USERS = "Digests do not say what uses the failing tables, because it could not be read"
_GIVEN_UP = f"Messages that were given up, because their recipient has refused all for {GIVE_UP_AFTER.days} days"


@dataclass(frozen=True, kw_only=True)
class Delivery:
    channel: Channel
    own: OwnRecipients
    holders: RoleHolders
    downstream: Downstream
    config: Config
    cancel: CancelToken
    send: Callable[[str, Digest], Failure | None]
    # Whether a downstream subscription whose lookup fails is left to `remainder`, instead of being reported.
    can_postpone: bool = True
    # The addresses that have had their attempts in this run, without success.
    failed_addresses: set[str] = field(default_factory=set)
    _postponed: list[Subscription] = field(default_factory=list, init=False)
    _failures: list[str] = field(default_factory=list, init=False)
    _warnings: list[RunWarning] = field(default_factory=list, init=False)

    def remainder(self, downstream: Downstream) -> "Delivery | None":
        """The delivery for the subscriptions that this one has postponed, if there are any."""
        if not self._postponed:
            return None
        channel = replace(self.channel, subscriptions=tuple(self._postponed))
        return replace(self, channel=channel, downstream=downstream, can_postpone=False)

    def preview(self, notices: Sequence[Notice]) -> Notifications:
        routed: list[Notice] = []
        for subscription in self.channel.subscriptions:
            covered = [each for each in notices if subscription.covers(each.state.dataset, each.state.dataset_name)]
            found = self._route_or_report(subscription, covered)
            routed += (replace(each, sequence=1) for each in found)
        return self._result(Mailing(routed, {}).waiting(), oldest=None)

    def deliver(self, database: Database, knows_open_failures: bool) -> Notifications:
        outbox, keys = Outbox(database, self.channel.id), [each.key for each in self.channel.subscriptions]
        if outbox.oldest_waiting(keys) is None:
            return Notifications()
        addressed: Sequence[str] = ()
        with database.exclusive(self.channel.id, self.cancel) as is_held:
            if is_held:
                addressed = self._route_and_send(outbox, knows_open_failures)
            else:
                self._failures.append(f"{self.channel.name} was not notified. Another process is still sending to it.")
            return self._result(addressed, outbox.oldest_waiting(keys) if self._failures else None)

    def _route_and_send(self, outbox: Outbox, knows_open_failures: bool) -> list[str]:
        for subscription in self.channel.subscriptions:
            if notices := outbox.unrouted(subscription.key):
                outbox.save_routes(self._route_or_report(subscription, notices))
        return self._send_routed(outbox, outbox.open_failures() if knows_open_failures else None)

    def _route_or_report(self, subscription: Subscription, notices: Sequence[Notice]) -> list[Notice]:
        try:
            return self._route(subscription, notices)
        except SyncError as error:
            if subscription.is_downstream and self.can_postpone:
                self._postponed.append(subscription)
            else:
                people = "downstream role holders" if subscription.is_downstream else "role holders"
                self._failures.append(f"The {people} of {self.channel.name} could not be read: {error}")
            return []

    def _route(self, subscription: Subscription, notices: Sequence[Notice]) -> list[Notice]:
        states = [each.state for each in notices if each.state.table_id and concerns(subscription, each)]
        if subscription.is_downstream:
            found = self.downstream.audiences(subscription.roles, states)
            return list(route(notices, subscription, self.own, lambda state: found.get(subject_of(state), ())))
        tables = {CatalogAsset(each.table_id, each.table_name, each.domain_id) for each in states}
        holders = self.holders.read(subscription.roles, tables)
        routed = list(route(notices, subscription, self.own, lambda state: holders.get(state.table_id, ())))
        untold = (each.state for each in routed if not each.audiences and each.kind not in ENDINGS)
        self._warnings.extend(RunWarning(_NOBODY, f"{each.dataset}: {each.check}") for each in untold)
        return routed

    def _users(self, notices: Iterable[Notice]) -> Users | None:
        """None if they cannot be read."""
        try:
            return self.downstream.users(each.state for each in notices if each.state.failing_since)
        except SyncError as error:
            self._warnings.append(RunWarning(_NO_USERS, str(error)))
            return None

    def _send_routed(self, outbox: Outbox, open_failures: int | None) -> list[str]:
        mailing, now = Mailing(outbox.routed(), outbox.receipts()), clock.now()
        waiting = [each for each in mailing.waiting() if each not in self.failed_addresses]

        def send(address: str) -> Failure | None:
            # The channel's count is not that of one role holder.
            count = None if any(each.roles for each in self.channel.subscriptions) else open_failures
            return self.send(address, Digest(mailing.news_for(address), self.config.collibra.base_url, count, users))

        def save(address: str, receipt: Receipt) -> None:
            if receipt != mailing.receipts[address]:
                outbox.save_receipt(address, receipt)
                mailing.receipts[address] = receipt

        failures = {
            address: Failure(f"The service asked to wait until {until:%H:%M:%S} UTC")
            for address in waiting
            if (until := mailing.receipts[address].not_before) and until > now
        }
        # Addresses that fail must not hold up the same others in every run. Those that were refused come last.
        due = sorted(set(waiting) - failures.keys())
        Random(now.timestamp()).shuffle(due)
        due.sort(key=lambda each: bool(mailing.receipts[each].refused_since))
        users = self._users(mailing.notices_for(due))
        failures |= attempt_all(
            due, send, lambda each: save(each, Receipt(mailing.last_sequence(each))), self.config.http, self.cancel
        )
        self.failed_addresses.update(failures)
        for address, failure in sorted(failures.items()):
            last, name = mailing.last_sequence(address), self.channel.name_of(address)
            save(address, after_failure(mailing.receipts[address], failure, last, clock.now()))
            if mailing.receipts[address].delivered == last:
                # The config names the URL's own recipients, so the run has not done what it was asked to.
                case = f"{name}: {failure.cause}"
                self._warnings.append(RunWarning(_GIVEN_UP, case, needs_attention=address.isdecimal()))
            else:
                self._failures.append(f"{name} was not notified. {failure.cause}.")
        outbox.settle(mailing.settled(), clock.now())
        return waiting

    def _result(self, addresses: Iterable[str], oldest: datetime | None) -> Notifications:
        names = tuple(map(self.channel.name_of, addresses))
        return Notifications(names, tuple(dict.fromkeys(self._failures)), oldest, tuple(self._warnings))


def after_failure(receipt: Receipt, failure: Failure, last_sequence: int, now: datetime) -> Receipt:
    """Only a refusal leads to giving up. A server that is down is waited for without a limit."""
    if failure.retry_after:
        wait = timedelta(seconds=min(failure.retry_after, _MAX_RETRY_AFTER.total_seconds()))
        return replace(receipt, not_before=now + wait)
    if not failure.is_refusal:
        return receipt
    since = receipt.refused_since or now
    return Receipt(last_sequence if now - since >= GIVE_UP_AFTER else receipt.delivered, since)
