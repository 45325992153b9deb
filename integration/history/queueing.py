"""Queues a run's notices, in the transaction that records its intent."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import exists, func, select
from sqlalchemy.engine import Connection

from integration.history.database import execute_for_each, in_parts, next_id
from integration.history.notices import ENDINGS, Subscription
from integration.history.records import Transition
from integration.history.schema import checks, notices, receipts, subscriptions

# The kind of notice, and when the failure that it ends began.
_News = tuple[str, datetime | None]
_MAX_EARLINESS = timedelta(minutes=15)
_NAMES = (checks.c.id, checks.c.key, checks.c.dataset, checks.c.dataset_name)


class Queue:
    def __init__(
        self, connection: Connection, tenant: str, run: int, wanted: Sequence[Subscription], now: datetime
    ) -> None:
        self._connection = connection
        self._tenant = tenant
        self._run = run
        self._now = now
        self._new: set[int] = set()
        self._wanted = {self._register(each): each for each in wanted}
        query = select(subscriptions).where(subscriptions.c.tenant == tenant)
        self._stored = {row.id: row for row in connection.execute(query)}

    def add_transitions(self, transitions: Iterable[Transition]) -> None:
        """Another config's subscription that knows of a failure also gets the news, whichever run finds it."""
        for part in in_parts(transitions if self._stored else ()):
            by_key = {each.key: each for each in part}
            query = select(*_NAMES).where(checks.c.tenant == self._tenant, checks.c.key.in_(by_key))
            rows = {row.id: row for row in self._connection.execute(query)}
            query = select(notices.c.subscription_id, notices.c.check_id).where(notices.c.check_id.in_(rows))
            pairs = {(row.subscription_id, row.check_id) for row in self._connection.execute(query)}
            for number, subscription in self._wanted.items():
                pairs.update((number, row.id) for row in rows.values() if subscription.covers(*row[2:]))
            news: defaultdict[int, dict[int, _News]] = defaultdict(dict)
            for number, check in pairs:
                transition = by_key[rows[check].key]
                news[number][check] = transition.kind, transition.failed_since
            for number, found in news.items():
                self._put(number, found)

    def inherit(self, own_keys: Collection[str]) -> None:
        """Takes over what was not delivered before an entry changed, as when a wrong password was corrected."""
        channels = {each.channel for each in self._wanted.values()}
        query = select(*_NAMES, notices).join(notices, notices.c.check_id == checks.c.id)
        query = query.where(notices.c.is_settled.is_(False), notices.c.is_inherited.is_(False))
        for old in (each for number, each in self._stored.items() if number not in self._wanted):
            heirs = [number for number in self._wanted if self._replaces(number, old)]
            left = query.where(notices.c.subscription_id == old.id, notices.c.queued_at <= old.last_seen)
            # A routed notice is sent by whoever has its channel.
            left = left.where(notices.c.sequence.is_(None)) if old.channel in channels else left
            rows = [row for row in self._connection.execute(left) if row.key in own_keys] if heirs else []
            for number in heirs:
                covered = (row for row in rows if self._wanted[number].covers(row.dataset, row.dataset_name))
                self._put(number, {row.id: (row.kind, row.failed_since) for row in covered})
            for part in in_parts(row.id for row in rows):
                is_taken = (notices.c.subscription_id == old.id, notices.c.check_id.in_(part))
                self._connection.execute(notices.update().where(*is_taken).values(is_inherited=True))

    def add_open_failures(self, own_keys: Collection[str]) -> None:
        """A failure that was loaded gets a settled notice, from which its reminders follow."""
        for number, subscription in self._wanted.items():
            has_notice = exists().where(notices.c.check_id == checks.c.id, notices.c.subscription_id == number)
            query = select(*_NAMES, checks.c.run, checks.c.opened_at).where(checks.c.tenant == self._tenant)
            found = self._connection.execute(query.where(checks.c.opened_at.is_not(None), ~has_notice))
            rows = [row for row in found if row.key in own_keys and subscription.covers(row.dataset, row.dataset_name)]
            loaded = {"sequence": 0, "is_settled": True}
            values = [self._row(number, row.id, ("reminder", None), None) | loaded for row in rows]
            execute_for_each(self._connection, notices.insert(), values)
            # A run without this entry, such as one started by hand, has recorded these.
            first_seen = self._stored[number].first_seen
            earlier = (row for row in rows if row.run != self._run or row.opened_at < self._now.replace(microsecond=0))
            untold = (row for row in earlier if row.opened_at > first_seen)
            self._put(number, {row.id: ("failing", None) for row in untold})

    def add_reminders(self) -> None:
        """A channel has one reminder for each interval, with the failures whose last notice is at least that old."""
        for number, subscription in self._wanted.items():
            reminded = dict(self._stored[number].reminded_at)
            for interval in {each.remind_after for each in subscription.filters if each.remind_after}:
                if self._is_due(subscription.channel, interval) and self._remind(number, interval):
                    reminded[_label(interval)] = int(self._now.timestamp())
            self._connection.execute(
                subscriptions.update().where(subscriptions.c.id == number).values(reminded_at=reminded)
            )

    def _replaces(self, number: int, old: Any) -> bool:
        """A subscription does not replace one that was in use beside it, in this config or another."""
        if number not in self._wanted or old.id in self._wanted:
            return False
        return number in self._new or bool(old.last_seen < self._stored[number].first_seen)

    def _is_due(self, channel: str, interval: timedelta) -> bool:
        times = (row.reminded_at.get(_label(interval), 0) for row in self._stored.values() if row.channel == channel)
        return bool(max(times) <= self._cutoff(interval).timestamp())

    def _cutoff(self, interval: timedelta) -> datetime:
        """A scheduled run may get here a little earlier than the last one, which must not cost it a whole period."""
        return self._now - interval + min(interval / 50, _MAX_EARLINESS)

    def _remind(self, number: int, interval: timedelta) -> bool:
        query = select(*_NAMES).join(notices, notices.c.check_id == checks.c.id)
        # An address that lags must not hold up the reminders of those that have accepted the notice.
        furthest = select(func.max(receipts.c.delivered)).where(receipts.c.channel == self._wanted[number].channel)
        is_sent = notices.c.is_settled.is_(True) | (notices.c.sequence <= furthest.scalar_subquery())
        query = query.where(is_sent, notices.c.subscription_id == number)
        query = query.where(checks.c.opened_at.is_not(None), notices.c.queued_at <= self._cutoff(interval))
        interval_of = self._wanted[number].reminder_interval
        due = [row.id for row in self._connection.execute(query) if interval_of(*row[2:]) == interval]
        self._put(number, dict.fromkeys(due, ("reminder", None)))
        return bool(due)

    def _register(self, subscription: Subscription) -> int:
        identity = {"tenant": self._tenant, "channel": subscription.channel, "key": subscription.key}
        is_same = [subscriptions.c[name] == value for name, value in identity.items()]
        if number := self._connection.execute(select(subscriptions.c.id).where(*is_same)).scalar():
            self._connection.execute(subscriptions.update().where(*is_same).values(last_seen=self._now))
            return int(number)
        number, times = next_id(self._connection, subscriptions), {"first_seen": self._now, "last_seen": self._now}
        self._connection.execute(subscriptions.insert().values(id=number, reminded_at={}, **identity, **times))
        self._new.add(number)
        return number

    def _put(self, number: int, news: Mapping[int, _News]) -> None:
        for part in in_parts(news):
            is_chosen = (notices.c.subscription_id == number, notices.c.check_id.in_(part))
            earlier = {row.check_id: row for row in self._connection.execute(select(notices).where(*is_chosen))}
            rows = [self._row(number, check, news[check], earlier.get(check)) for check in part]
            rows = [row for row in rows if not _hides_ending(row["kind"], earlier.get(row["check_id"]))]
            self._add_earlier_hearers(number, rows)
            replaced = notices.c.check_id.in_([row["check_id"] for row in rows])
            self._connection.execute(notices.delete().where(is_chosen[0], replaced))
            execute_for_each(self._connection, notices.insert(), rows)

    def _add_earlier_hearers(self, number: int, rows: Iterable[dict[str, Any]]) -> None:
        """Role holders who heard of a failure before their entry changed hear its end too."""
        replaced = [old.id for old in self._stored.values() if self._replaces(number, old)]
        endings = {row["check_id"]: row for row in rows if row["kind"] in ENDINGS and row["failed_since"]}
        if not (replaced and endings and self._wanted[number].roles):
            return
        query = select(notices).where(notices.c.subscription_id.in_(replaced), notices.c.check_id.in_(endings))
        for old in self._connection.execute(query):
            row, subscription = endings[old.check_id], self._stored[old.subscription_id]
            if json.loads(subscription.key) and row["failed_since"] <= subscription.last_seen:
                row["heard"] = list(dict.fromkeys((*row["heard"], *old.heard)))

    def _row(self, number: int, check: int, news: _News, earlier: Any) -> dict[str, Any]:
        is_waiting = earlier is not None and not earlier.is_settled
        return {
            "check_id": check,
            "subscription_id": number,
            "run": self._run,
            "kind": news[0],
            "failed_since": news[1],
            "queued_at": earlier.queued_at if is_waiting else self._now,
            "sequence": None,
            "audiences": [],
            "heard": earlier.heard if earlier else [],
            "is_settled": False,
            # An heir gets later news itself, and must not take it over a second time.
            "is_inherited": is_waiting and earlier.is_inherited and number not in self._wanted,
        }


def _hides_ending(kind: str, earlier: Any) -> bool:
    """Whoever has not yet heard that a failure ended must hear that, and not only that the result is gone."""
    return kind == "lost" and earlier is not None and not earlier.is_settled and earlier.kind in ENDINGS


def _label(interval: timedelta) -> str:
    return str(int(interval.total_seconds()))
