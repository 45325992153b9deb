"""A sample of failed rows, and the `_reason` file that identifies its check."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from integration.util.json_values import as_count, as_map, as_moment, as_text

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Origin:
    """What Soda reports about the check that produced a sample. It sends no check id."""

    check: str
    dataset: str | None = None
    datasource: str | None = None
    column: str | None = None
    scan_definition: str | None = None
    scan_time: datetime | None = None


@dataclass(frozen=True)
class Sample:
    origin: Origin
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]] = field(repr=False)
    # The number of rows that Soda's sample query returned, not the number that failed.
    count: int


@dataclass(frozen=True)
class Reason:
    origin: Origin
    stored_at: datetime
    rows_sampled: int
    rows_stored: int
    columns_excluded: int

    @property
    def moment(self) -> datetime:
        return self.origin.scan_time or self.stored_at

    def encode(self) -> bytes:
        record = {"version": FORMAT_VERSION, **vars(self.origin), **vars(self)}
        del record["origin"]
        return json.dumps(record, default=datetime.isoformat).encode() + b"\n"

    @classmethod
    def decode(cls, content: bytes) -> "Reason | None":
        """Return None for a corrupt file, or one of another format version."""
        try:
            record = as_map(json.loads(content))
        except (ValueError, RecursionError):
            return None
        check = as_text(record.get("check"))
        stored_at = as_moment(record.get("stored_at"))
        rows_sampled = as_count(record.get("rows_sampled"))
        rows_stored = as_count(record.get("rows_stored"))
        if record.get("version") != FORMAT_VERSION or not (check and stored_at and rows_sampled and rows_stored):
            return None
        origin = Origin(
            check=check,
            dataset=as_text(record.get("dataset")),
            datasource=as_text(record.get("datasource")),
            column=as_text(record.get("column")),
            scan_definition=as_text(record.get("scan_definition")),
            scan_time=as_moment(record.get("scan_time")),
        )
        return cls(
            origin=origin,
            stored_at=stored_at,
            rows_sampled=rows_sampled,
            rows_stored=rows_stored,
            columns_excluded=as_count(record.get("columns_excluded")) or 0,
        )
