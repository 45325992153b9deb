"""The history's tables. They are a stored format: docs/stored-formats.md describes them."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, Table, Text, TypeDecorator

from integration.history.records import STATE_FIELDS

VERSION = 1

metadata = MetaData()


class Time(TypeDecorator[datetime]):
    """Seconds since 1970, which every database stores and compares in the same way."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, _dialect: object) -> int | None:
        return None if value is None else int(value.timestamp())

    def process_result_value(self, value: int | None, _dialect: object) -> datetime | None:
        return None if value is None else datetime.fromtimestamp(value, UTC)


class Name(TypeDecorator[str]):
    """Users' text, without the NUL characters and lone surrogates that a database refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, _dialect: object) -> str | None:
        return value if not value or value.isprintable() else value.encode(errors="replace").decode().replace("\0", "?")


class Document(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, _dialect: object) -> str:
        return json.dumps(value)

    def process_result_value(self, value: str | None, _dialect: object) -> Any:
        return value and json.loads(value)


def _table(name: str, *columns: Any) -> Table:
    return Table(f"soda_collibra_{name}", metadata, *columns)


def _id() -> Column[int]:
    # A writer holds the lock and numbers its rows itself, so ids follow the order of the commits.
    return Column("id", Integer, primary_key=True, autoincrement=False)


# One row. Every writer first updates it, which takes the lock in both kinds of database.
schema_version = _table("schema_version", Column("version", Integer, nullable=False))

runs = _table(
    "runs",
    _id(),
    Column("run_id", Text, nullable=False, unique=True),
    # The URL of Collibra.
    Column("tenant", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("started", Time, nullable=False),
    # Whether it read its source without being narrowed.
    Column("is_full", Boolean, nullable=False),
    # A checksum of the config's filters, which tells deployments that sync different datasets apart.
    Column("filters", BigInteger, nullable=False),
    # This stays empty if the run is killed.
    Column("outcome", Text),
)

_STATE_TYPES = {
    "failing_since": Time,
    "last_run": Time,
    # The id of a row in owner_lists.
    "owners": Text,
    "failed_rows": BigInteger,
    "loaded_rows": BigInteger,
}

# The latest state of each check.
checks = _table(
    "checks",
    *(Column(name, _STATE_TYPES.get(name, Name)) for name in STATE_FIELDS),
    _id(),
    Column("tenant", Text, nullable=False),
    # The run that recorded its last change of state, and the start of the run that last changed this row.
    Column("run", Integer, nullable=False),
    Column("seen_at", Time, nullable=False),
    # When the open failure was first recorded.
    Column("opened_at", Time),
    Column("fingerprint", BigInteger, nullable=False),
    Index("soda_collibra_checks_by_key", "tenant", "key", unique=True),
    Index("soda_collibra_checks_by_asset", "tenant", "asset_id"),
)

# A list is stored once, because a group of a thousand can own thousands of checks.
owner_lists = _table("owner_lists", Column("id", Text, primary_key=True), Column("owners", Document, nullable=False))

changes = _table(
    "changes",
    _id(),
    Column("check_id", Integer, nullable=False),
    Column("run", Integer, nullable=False),
    Column("recorded_at", Time, nullable=False),
    Column("last_run", Time),
    Column("failing_since", Time),
    Column("status", Name, nullable=False),
    Column("event", Text, nullable=False),
    Column("transition", Text),
    Column("failed_rows", BigInteger),
    # For a failure that ends, how long it was open.
    Column("open_seconds", BigInteger),
)

dataset_updates = _table(
    "dataset_updates",
    Column("run", Integer, primary_key=True, autoincrement=False),
    Column("dataset_id", Name, primary_key=True),
    Column("is_confirmed", Boolean, primary_key=True),
    # As in the JSON report.
    Column("entry", Document, nullable=False),
)

added_owners = _table(
    "added_owners",
    Column("tenant", Text, primary_key=True),
    Column("dataset_id", Name, primary_key=True),
    Column("owner_id", Name, primary_key=True),
)

subscriptions = _table(
    "subscriptions",
    _id(),
    Column("tenant", Text, nullable=False),
    # A salted hash of the URL, which is never stored.
    Column("channel", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("first_seen", Time, nullable=False),
    Column("last_seen", Time, nullable=False),
    # By the interval in seconds, when the last reminder was queued.
    Column("reminded_at", Document, nullable=False),
)

# history/notices.py describes the life of a row.
notices = _table(
    "notices",
    Column("check_id", Integer, primary_key=True, autoincrement=False),
    Column("subscription_id", Integer, primary_key=True, autoincrement=False),
    Column("run", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("failed_since", Time),
    # Once the notice is settled, this is when that happened.
    Column("queued_at", Time, nullable=False),
    Column("sequence", Integer),
    # Lists of the ids of audiences.
    Column("audiences", Document, nullable=False),
    Column("heard", Document, nullable=False),
    Column("is_settled", Boolean, nullable=False),
    # Whether a subscription that replaced this one has taken the notice over.
    Column("is_inherited", Boolean, nullable=False),
    Index("soda_collibra_notices_by_subscription", "is_settled", "subscription_id"),
)

audiences = _table(
    "audiences",
    Column("id", Text, primary_key=True),
    Column("audience", Document, nullable=False),
)

receipts = _table(
    "receipts",
    Column("channel", Text, primary_key=True),
    Column("address", Name, primary_key=True),
    Column("delivered", Integer, nullable=False),
    Column("refused_since", Time),
    Column("not_before", Time),
)
