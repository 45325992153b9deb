"""Parses a POST from Soda's HTTP sampler, both in the documented format and as Soda Core 3 sends it."""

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
    """The body is not a valid sample. The message is logged, so it never quotes the body."""


def read_payload(body: bytes | bytearray, limit: int) -> Sample:
    """Return the sample, truncated to `limit` rows."""
    payload = _parse_json(body)
    check = _text_field(payload, "check_name")
    if check is None:
        raise BadPayload("It has no check_name.")
    origin = Origin(
        check=check,
        dataset=_text_field(payload, "dataset"),
        datasource=_text_field(payload, "datasource"),
        scan_definition=_text_field(payload, "scan_definition"),
        scan_time=_scan_time(payload),
    )
    rows = payload.get("rows")
    if not isinstance(rows, list):
        raise BadPayload("Its rows are missing, or are not a list.")
    count = max(as_count(payload.get("count")) or 0, len(rows))
    columns, values = _table(_schema(payload), rows[:limit])
    return Sample(origin=origin, columns=columns, rows=values, count=count)


def _parse_json(body: bytes | bytearray) -> Json:
    try:
        document = json.loads(body)
        if isinstance(document, str):  # Soda Core 3 encodes it twice.
            document = json.loads(document)
    except ValueError:
        raise BadPayload("It is not JSON.") from None
    if not isinstance(document, dict):
        raise BadPayload("It is not a JSON object.")
    return document


def _text_field(payload: Json, field: str) -> str | None:
    value = payload.get(field)
    if value is not None and (not isinstance(value, str) or len(value) > _MAX_NAME_LENGTH):
        raise BadPayload(f"Its {field} is not text of at most {_MAX_NAME_LENGTH:,} characters.")
    return as_text(value)


def _scan_time(payload: Json) -> datetime | None:
    text = _text_field(payload, "scan_time")
    if text is None:
        return None
    scan_time = as_moment(text)
    # Retention is based on this time, so a sample dated in the future would be kept too long.
    if scan_time is None or not _EARLIEST <= scan_time <= clock.now() + timedelta(days=1):
        raise BadPayload("Its scan_time is not an ISO 8601 time between 1970 and a day from now.")
    return scan_time


def _schema(payload: Json) -> list[str]:
    schema = payload.get("schema") or []
    if not isinstance(schema, list) or not all(isinstance(as_map(each).get("name"), str) for each in schema):
        raise BadPayload("Its schema is not a list of objects that each have a name.")
    return [each["name"] for each in schema]


def _table(columns: list[str], rows: list[Any]) -> tuple[list[str], list[list[Any]]]:
    rows_are_objects = all(isinstance(row, dict) for row in rows)
    if rows_are_objects:
        columns = list(dict.fromkeys(chain(columns, *rows)))
    # A row of the wrong length could shift an excluded column's value into a column that is stored.
    elif not all(isinstance(row, list) and len(row) == len(columns) for row in rows):
        raise BadPayload("Its rows are neither all objects, nor all lists with a value for each column of the schema.")
    if len(columns) > _MAX_COLUMNS:
        raise BadPayload(f"It has more than {_MAX_COLUMNS:,} columns.")
    if rows_are_objects:
        rows = [[row.get(column) for column in columns] for row in rows]
    return columns, rows
