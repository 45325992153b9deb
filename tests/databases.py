"""Empty databases for the history, and a look at their rows that does not use the tool's code."""

import os
import uuid
from contextlib import contextmanager

import pytest
from sqlalchemy import create_engine, inspect, text
from sqlalchemy.engine import make_url
from sqlalchemy.pool import NullPool


@contextmanager
def connect(url):
    url = make_url(url.replace("postgresql://", "postgresql+psycopg2://"))
    with create_engine(url, future=True, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        yield connection


def execute(url, statement):
    with connect(url) as connection:
        result = connection.execute(text(statement))
        return [tuple(row) for row in result] if result.returns_rows else None


def all_rows(url):
    """By table, without the prefix of its name."""
    with connect(url) as connection:
        tables = inspect(connection).get_table_names()
    return {
        name.removeprefix("soda_collibra_"): sorted(execute(url, f"SELECT * FROM {name}"), key=repr) for name in tables
    }


@contextmanager
def new_database(kind, folder):
    if kind == "sqlite":
        yield f"sqlite:///{folder / 'history.db'}"
        return
    server = os.environ.get("TEST_POSTGRES_URL") or pytest.skip("TEST_POSTGRES_URL is not set")
    name = f"test_{uuid.uuid4().hex}"
    execute(server, f"CREATE DATABASE {name}")
    yield make_url(server).set(database=name).render_as_string(hide_password=False)
    execute(server, f"DROP DATABASE {name} WITH (FORCE)")
