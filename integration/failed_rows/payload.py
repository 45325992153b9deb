"""The body of a POST from Soda's HTTP sampler, as its docs describe it and as Soda Core 3 really sends it."""

import json
from datetime import UTC, datetime, timedelta
from itertools import chain
from typing import Any

from integration.failed_rows.sample import Origin, Sample
from integration.util import clock
from integration.util.json_values import Json, as_count, as_map, as_moment, as_text

_MAX_COLUMNS = 10_000
_MAX_NAME_LENGTH = 10_000
_EARLIEST = datetime(1970, 1, 1, tzinfo=UTC)


class BadPayload(ValueError):
    """The body is not a sample. The message quotes nothing of it, since it is logged."""


def read_payload(body: bytes, limit: int) -> Sample:
    """The sample, with no more than `limit` of its rows."""
    payload = _document(body)
    check = _name(payload, "check_name")
    if check is None:
        raise BadPayload("It has no check_name.")
    origin = Origin(
        check,
        dataset=_name(payload, "dataset"),
        datasource=_name(payload, "datasource"),
        scan_definition=_name(payload, "scan_definition"),
        scan_time=_scan_time(payload),
    )
    rows = payload.get("rows")
    if not isinstance(rows, list):
        raise BadPayload("Its rows are missing, or are not a list.")
    count = max(as_count(payload.get("count")) or 0, len(rows))
    return Sample(origin, *_table(_schema(payload), rows[:limit]), count)


def _document(body: bytes) -> Json:
    try:
        document = json.loads(body)
        if isinstance(document, str):  # Soda Core 3 encodes it twice.
            document = json.loads(document)
    except ValueError:
        raise BadPayload("It is not JSON.") from None
    if not isinstance(document, dict):
        raise BadPayload("It is not a JSON object.")
    return document


def _name(payload: Json, field: str) -> str | None:
    value = payload.get(field)
    if value is not None and (not isinstance(value, str) or len(value) > _MAX_NAME_LENGTH):
        raise BadPayload(f"Its {field} is not text of at most {_MAX_NAME_LENGTH:,} characters.")
    return as_text(value)


def _scan_time(payload: Json) -> datetime | None:
    if (text := _name(payload, "scan_time")) is None:
        return None
    moment = as_moment(text)
    # Retention goes by this time, so a sample from the future would outlive it.
    if moment is None or not _EARLIEST <= moment <= clock.now() + timedelta(days=1):
        raise BadPayload("Its scan_time is not an ISO 8601 time between 1970 and a day from now.")
    return moment


def _schema(payload: Json) -> list[str]:
    schema = payload.get("schema") or []
    if not isinstance(schema, list) or not all(isinstance(as_map(each).get("name"), str) for each in schema):
        raise BadPayload("Its schema is not a list of objects that each have a name.")
    return [each["name"] for each in schema]


def _table(columns: list[str], rows: list[Any]) -> tuple[list[str], list[list[Any]]]:
    keyed = all(isinstance(row, dict) for row in rows)
    if keyed:
        columns = list(dict.fromkeys(chain(columns, *rows)))
    # A row of another length would put an excluded column's value under a name that is kept.
    elif not all(isinstance(row, list) and len(row) == len(columns) for row in rows):
        raise BadPayload("Its rows are neither all objects, nor all lists with a value for each column of the schema.")
    if len(columns) > _MAX_COLUMNS:
        raise BadPayload(f"It has more than {_MAX_COLUMNS:,} columns.")
    return columns, [[row.get(column) for column in columns] for row in rows] if keyed else rows
