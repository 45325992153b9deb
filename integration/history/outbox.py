"""Reads one channel's notices, and records how far each has come. Change them only while holding the channel's lock."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, func, select
from sqlalchemy.engine import Connection

from integration.history.database import Database, execute_for_each, in_parts
from integration.history.notices import Audience, Notice, Receipt, Subscription
from integration.history.queueing import Queue
from integration.history.recording import insert_checks, state_of
from integration.history.records import STATE_FIELDS, CheckState, Transition
from integration.history.schema import audiences, checks, notices, receipts, subscriptions

_STATE = tuple(checks.c[name] for name in STATE_FIELDS)
# A run may have queued newer news in a row since it was read.
_IS_UNCHANGED = tuple(notices.c[name] == bindparam(f"read_{name}") for name in ("check_id", "subscription_id", "run"))


def temporary_database(
    tenant: str, transitions: Sequence[Transition], wanted: Sequence[Subscription], now: datetime
) -> Database:
    """The outbox of a run without a history, which ends with the run."""
    database, fixed = Database.in_memory(), {"tenant": tenant, "run": 0, "seen_at": now, "fingerprint": 0}
    with database.write() as connection:
        states: dict[str, CheckState] = {each.key: each for each in transitions}
        for part in in_parts(enumerate(states.values(), 1)):
            rows = [each.values() | fixed | {"id": n, "opened_at": each.failing_since} for n, each in part]
            insert_checks(connection, rows)
        Queue(connection, tenant, 0, wanted, now).add_transitions(transitions)
    return database


class Outbox:
    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel
        self._ids = select(subscriptions.c.id).where(subscriptions.c.channel == channel)
        self._is_waiting = (notices.c.is_settled.is_(False), notices.c.subscription_id.in_(self._ids))

    def oldest_waiting(self, keys: Collection[str]) -> datetime | None:
        """Only a config that has a subscription can route its notices, so those of others may wait for good."""
        is_own = notices.c.subscription_id.in_(self._ids.where(subscriptions.c.key.in_(keys)))
        query = select(func.min(notices.c.queued_at)).where(*self._is_waiting, is_own | notices.c.sequence.is_not(None))
        with self._database.read() as connection:
            return connection.execute(query).scalar()

    def unrouted(self, key: str) -> list[Notice]:
        is_own = notices.c.subscription_id.in_(self._ids.where(subscriptions.c.key == key))
        return self._read(is_own, notices.c.sequence.is_(None))

    def routed(self) -> list[Notice]:
        return self._read(notices.c.sequence.is_not(None))

    def save_routes(self, routed: Sequence[Notice]) -> None:
        if not routed:
            return
        used = {each.id: each for notice in routed for each in (*notice.audiences, *notice.heard)}
        with self._database.write() as connection:
            for part in in_parts(used):
                stored = set(connection.execute(select(audiences.c.id).where(audiences.c.id.in_(part))).scalars())
                rows = [{"id": each, "audience": asdict(used[each])} for each in part if each not in stored]
                execute_for_each(connection, audiences.insert(), rows)
            statement = notices.update().where(*_IS_UNCHANGED).values(sequence=self._next_sequence(connection))
            rows = [_as_read(each) | {"audiences": _ids(each.audiences), "heard": _ids(each.heard)} for each in routed]
            execute_for_each(connection, statement, rows)

    def receipts(self) -> dict[str, Receipt]:
        with self._database.read() as connection:
            rows = connection.execute(select(receipts).where(receipts.c.channel == self._channel))
            return {row.address: Receipt(row.delivered, row.refused_since, row.not_before) for row in rows}

    def save_receipt(self, address: str, receipt: Receipt) -> None:
        with self._database.write() as connection:
            is_row = (receipts.c.channel == self._channel, receipts.c.address == address)
            connection.execute(receipts.delete().where(*is_row))
            connection.execute(receipts.insert().values(channel=self._channel, address=address, **asdict(receipt)))

    def settle(self, delivered: Iterable[Notice], now: datetime) -> None:
        """A settled notice is kept only while its failure is open."""
        delivered = list(delivered)
        with self._database.write() as connection:
            statement = notices.update().where(*_IS_UNCHANGED, notices.c.sequence.is_not(None))
            statement = statement.values(is_settled=True, queued_at=now)
            execute_for_each(connection, statement, [_as_read(each) for each in delivered])
            for part in in_parts({each.check_id for each in delivered}):
                closed = select(checks.c.id).where(checks.c.id.in_(part), checks.c.opened_at.is_(None))
                connection.execute(notices.delete().where(notices.c.is_settled, notices.c.check_id.in_(closed)))

    def open_failures(self) -> int:
        query = select(func.count(checks.c.id.distinct())).join(notices, notices.c.check_id == checks.c.id)
        query = query.where(checks.c.opened_at.is_not(None), notices.c.subscription_id.in_(self._ids))
        with self._database.read() as connection:
            return int(connection.execute(query).scalar_one())

    def _read(self, *conditions: Any) -> list[Notice]:
        query = select(*_STATE, notices).join(notices, notices.c.check_id == checks.c.id)
        with self._database.read() as connection:
            rows = connection.execute(query.where(*self._is_waiting, *conditions)).all()
            found = _read_audiences(connection, {each for row in rows for each in (*row.audiences, *row.heard)})
        return [_notice(row, found) for row in rows]

    def _next_sequence(self, connection: Connection) -> int:
        routed = select(func.max(notices.c.sequence)).where(*self._is_waiting)
        delivered = select(func.max(receipts.c.delivered)).where(receipts.c.channel == self._channel)
        return 1 + max(int(connection.execute(each).scalar() or 0) for each in (routed, delivered))


def _read_audiences(connection: Connection, ids: Iterable[str]) -> dict[str, Audience]:
    queries = (select(audiences).where(audiences.c.id.in_(part)) for part in in_parts(ids))
    rows = (row for query in queries for row in connection.execute(query))
    return {
        key: Audience(
            **fields | {"addresses": tuple(fields["addresses"]), "assets": tuple(map(tuple, fields["assets"]))}
        )
        for key, fields in rows
    }


def _notice(row: Any, found: Mapping[str, Audience]) -> Notice:
    names = ("kind", "failed_since", "queued_at", "subscription_id", "check_id", "run", "sequence")
    return Notice(
        state=state_of(row),
        audiences=tuple(found[each] for each in row.audiences),
        heard=tuple(found[each] for each in row.heard),
        **{name: getattr(row, name) for name in names},
    )


def _as_read(notice: Notice) -> dict[str, Any]:
    return {"read_check_id": notice.check_id, "read_subscription_id": notice.subscription_id, "read_run": notice.run}


def _ids(found: Iterable[Audience]) -> list[str]:
    return [each.id for each in found]
